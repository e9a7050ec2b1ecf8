#include programs

# Windows' own error codes, which sc.exe gives as its exit code. Its text is localised.
$FileInUse = 32
$ServiceAlreadyRunning = 1056
$ServiceDidNotAnswer = 1053
$ServiceProcessEnded = 1067
$NoSuchService = 1060
$MarkedForDeletion = 1072

function Get-ServiceRecord([string] $Name) {
    Get-CimInstance -ClassName Win32_Service -Filter "Name='$($Name -replace "[\\']", '\$0')'"
}

function Get-ServiceStatus([string] $Name) {
    $service = Get-Service -Name ([WildcardPattern]::Escape($Name)) -ErrorAction SilentlyContinue
    if ($service) { "$($service.Status)" } else { 'Missing' }
}

function Wait-Until([scriptblock] $Condition, [int] $Seconds) {
    $deadline = (Get-Date).AddSeconds($Seconds)
    while (-not (& $Condition)) {
        if ((Get-Date) -gt $deadline) { return $false }
        Start-Sleep -Milliseconds 25
    }
    $true
}

# kube-log-runner is shared by several services, and runs the real program as a second process.
# containerd's children are pods, and are not the service's own.
function Get-ServiceProcessId($Record) {
    $programs = @([regex]::Matches("$($Record.PathName)", '(?i)C:\\k\\[^\s"]+\.exe') |
            ForEach-Object { $_.Value -replace '\\+', '\' } |
            Where-Object { $_ -notlike '*\kube-log-runner.exe' })
    Get-CimInstance -ClassName Win32_Process |
        Where-Object { $programs -contains $_.ExecutablePath } |
        ForEach-Object { $_.ProcessId }
    if ($Record.ProcessId) { $Record.ProcessId }
}

function Get-LiveProcessId($Ids) {
    $Ids | Where-Object { Get-Process -Id $_ -ErrorAction SilentlyContinue }
}

# Gives true if the service would not stop and its processes had to be ended.
function Stop-ServiceAndProcess([string] $Name, [int] $Seconds) {
    $ended = $false
    # Ending a process makes Windows start it again if the service has recovery actions, so look again.
    foreach ($attempt in 1..3) {
        $record = Get-ServiceRecord $Name
        if (-not $record) { return $ended }
        $ids = @(Get-ServiceProcessId $record | Select-Object -Unique)
        $stopped = Wait-Until -Seconds $Seconds {
            if ((Get-ServiceStatus $Name) -eq 'Running') {
                $code = (Invoke-Program sc.exe @('stop', $Name)).code
                if ($code -eq 1051) { throw "cannot stop ${Name}: a running service depends on it (Windows error 1051)" }
            }
            (Get-ServiceStatus $Name) -in 'Stopped', 'Missing' -and -not (Get-LiveProcessId $ids)
        }
        if ($stopped) { return $ended }
        # Asked again, because Windows soon gives a dead process's id to another.
        Get-ServiceProcessId (Get-ServiceRecord $Name) | Where-Object { $ids -contains $_ } | ForEach-Object { Stop-Process -Id $_ -Force -ErrorAction SilentlyContinue }
        $ended = $true
    }
    throw "service $Name did not stop, even when its process was ended"
}

# Gives Windows' error code, which is 0 once the service runs.
function Start-ServiceAndWait([string] $Name, [int] $Seconds) {
    # A scanner may hold a program that has just been put in place.
    $start = @{}
    $null = Wait-Until -Seconds 30 {
        $start.code = (Invoke-Program sc.exe @('start', $Name)).code
        $start.code -ne $FileInUse
    }
    $code = $start.code
    if ($code -notin 0, $ServiceAlreadyRunning) { return $code }
    $null = Wait-Until -Seconds $Seconds { (Get-ServiceStatus $Name) -ne 'StartPending' }
    switch (Get-ServiceStatus $Name) {
        'Running' { return 0 }
        'StartPending' { return $ServiceDidNotAnswer }
    }
    $code = (Get-ServiceRecord $Name).ExitCode
    if ($code) { [int] $code } else { $ServiceProcessEnded }
}

function Remove-StoppedService([string] $Name) {
    $code = (Invoke-Program sc.exe @('delete', $Name)).code
    if ($code -notin 0, $NoSuchService, $MarkedForDeletion) { throw "cannot remove service ${Name}: Windows error $code" }
    if (-not (Wait-Until -Seconds 30 { (Get-ServiceStatus $Name) -eq 'Missing' })) {
        throw "service $Name is marked for deletion, but another program has it open (Windows error 1072)"
    }
}
