#include files
#include work-folder
#include programs
#include boot
# Reads all that a plan needs to know about the host, and changes nothing.

$LargestTextFile = 4MB

function Get-FileFact($Wanted) {
    $fact = @{ path = $Wanted.path; sha256 = Get-Sha256 $Wanted.path }
    $native = Get-NativePath $Wanted.path
    if ($Wanted.readIfDifferent -and $fact.sha256 -ne $Wanted.sha256 -and [IO.FileInfo]::new($native).Length -le $LargestTextFile) {
        $fact.content = [Convert]::ToBase64String([IO.File]::ReadAllBytes($native))
    }
    $fact
}

function Get-ServiceFact($Record) {
    $service = Get-Service -Name ([WildcardPattern]::Escape($Record.Name)) -ErrorAction SilentlyContinue
    @{
        name         = $Record.Name
        state        = "$($Record.State)"
        command      = "$($Record.PathName)"
        description  = "$($Record.Description)"
        startMode    = "$($Record.StartMode)"
        exitCode     = [long] $Record.ExitCode
        dependencies = @($service.ServicesDependedOn | Where-Object { $_ } | ForEach-Object { $_.Name })
    }
}

function Get-MachineVariable([string[]] $Names) {
    $variables = @{}
    if (-not $Names) { return $variables }
    $stored = Get-ItemProperty -LiteralPath 'HKLM:\SYSTEM\CurrentControlSet\Control\Session Manager\Environment'
    foreach ($name in $Names) { $variables[$name] = "$($stored.$name)" }
    $variables
}

$system = Get-CimInstance -ClassName Win32_ComputerSystem
$administrator = "$((Invoke-Program whoami.exe @('/groups')).output)" -match 'S-1-5-32-544\b'
$containersFeature = $false
if ($administrator -and $Request.checkFeature) {
    $containersFeature = "$((Get-WindowsOptionalFeature -Online -FeatureName Containers).State)" -eq 'Enabled'
}

@{
    hostname          = "$($system.DNSHostName)"
    domain            = if ($system.PartOfDomain) { "$($system.Domain)" } else { '' }
    build             = [int] (Get-CimInstance -ClassName Win32_OperatingSystem).BuildNumber
    bootTime          = Get-BootTime
    administrator     = $administrator
    containersFeature = $containersFeature
    freeBytes         = [long] (Get-CimInstance -ClassName Win32_LogicalDisk -Filter "DeviceID='C:'").FreeSpace
    files             = @($Request.files | Where-Object { Test-File $_.path } | ForEach-Object { Get-FileFact $_ })
    missingFolders    = @($Request.folders | Where-Object { -not (Test-Path -LiteralPath $_ -PathType Container) })
    listedFiles       = @($Request.listFolders | ForEach-Object { Get-FileBelow $_ })
    services          = @(Get-CimInstance -ClassName Win32_Service |
            Where-Object { $Request.services -contains $_.Name -or $_.Description -like 'OpenShift managed*' } |
            ForEach-Object { Get-ServiceFact $_ })
    environment       = Get-MachineVariable $Request.variables
    staged            = @(Get-FileBelow $StagedFolder | ForEach-Object { @{ path = $_; sha256 = Get-Sha256 $_ } })
    unfinishedSwap    = Test-Path -LiteralPath $JournalFolder
}
