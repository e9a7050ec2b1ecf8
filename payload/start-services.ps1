#include exclusive
#include services
# Starts services in the order given, first defining the one in `define`. Gives those that did not start.

function Set-Definition($Definition) {
    $record = Get-ServiceRecord $Definition.name
    if (-not $record) {
        $null = New-Service -Name $Definition.name -BinaryPathName $Definition.command -StartupType Automatic
    } elseif ($record.PathName -cne $Definition.command) {
        $code = ($record | Invoke-CimMethod -MethodName Change -Arguments @{ PathName = $Definition.command }).ReturnValue
        if ($code) { throw "cannot change the command of $($Definition.name): Win32_Service.Change gave $code" }
    }
    Set-Service -Name $Definition.name -StartupType Automatic -Description $Definition.description
    $recovery = @('failure', $Definition.name, 'reset=', '300', 'actions=', 'restart/10/restart/30/restart/60/restart/120')
    $code = (Invoke-Program sc.exe $recovery).code
    if ($code) { throw "cannot set the recovery actions of $($Definition.name): Windows error $code" }
}

Invoke-Exclusively {
    if ($Request.define) { Set-Definition $Request.define }
    $failed = @(foreach ($name in $Request.start) {
            $code = Start-ServiceAndWait $name $Request.seconds
            if ($code) {
                @{ name = $name; code = $code }
                if (-not $Request.keepGoing) { break }
            }
        })
    @{ failed = $failed }
}
