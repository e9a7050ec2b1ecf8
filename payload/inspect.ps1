#include files
#include work-folder
#include programs
#include boot
#include certificates
#include probe
# Reads all that a plan needs to know about the host, and changes nothing.

$LargestTextFile = 4MB
$RebootKeys = 'Component Based Servicing\RebootPending', 'WindowsUpdate\Auto Update\RebootRequired'

# A packed file is checked when it is unpacked, so its size is enough here.
function Get-StagedFact([string] $Path) {
    @{ path = $Path; size = [IO.FileInfo]::new((Get-NativePath $Path)).Length; sha256 = if ($Path -like '*.gz') { '' } else { Get-Sha256 $Path } }
}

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
    staged            = @(Get-FileBelow $StagedFolder | ForEach-Object { Get-StagedFact $_ })
    rebootPending     = [bool] ($RebootKeys | Where-Object { Test-Path -LiteralPath "HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion\$_" })
    certificates      = @($Request.certificates | Where-Object { Test-File $_ } | ForEach-Object { Get-CertificateFact $_ })
    addresses         = @(if ($Request.addresses) { Get-NetIPAddress -AddressFamily IPv4 | ForEach-Object { "$($_.IPAddress)" } })
    probe             = if ($Request.probe) { Get-Probe $Request.probe } else { $null }
    now               = ([DateTimeOffset] (Get-CimInstance -ClassName Win32_OperatingSystem).LocalDateTime).ToUnixTimeMilliseconds()
    unfinishedSwap    = Test-Path -LiteralPath $JournalFolder
}
