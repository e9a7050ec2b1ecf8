#include programs
#include services

function Set-Definition($Definition) {
    if ($Definition.defenderExclusion -and (Get-Process -Name MsMpEng -ErrorAction SilentlyContinue)) {
        Add-MpPreference -ExclusionProcess $Definition.defenderExclusion
    }
    $record = Get-ServiceRecord $Definition.name
    if (-not $record) {
        $null = New-Service -Name $Definition.name -BinaryPathName $Definition.command -StartupType Automatic
    } elseif ($record.PathName -cne $Definition.command) {
        $code = ($record | Invoke-CimMethod -MethodName Change -Arguments @{ PathName = $Definition.command }).ReturnValue
        if ($code) { throw "cannot change the command of $($Definition.name): Win32_Service.Change gave $code" }
    }
    Set-Service -Name $Definition.name -StartupType Automatic
    if ($Definition.description) { Set-Service -Name $Definition.name -Description $Definition.description }
    if ($Definition.dependencies) { Invoke-ServiceControl @('config', $Definition.name, 'depend=', ($Definition.dependencies -join '/')) }
    if ($Definition.recovers) {
        Invoke-ServiceControl @('failure', $Definition.name, 'reset=', '300', 'actions=', 'restart/10/restart/30/restart/60/restart/120')
    }
}

function Invoke-ServiceControl([string[]] $Arguments) {
    $code = (Invoke-Program sc.exe $Arguments).code
    if ($code) { throw "sc.exe $($Arguments[0]) $($Arguments[1]) failed: Windows error $code" }
}
