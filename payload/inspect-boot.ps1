#include task
# Whether the host is about to go down, or is still coming up, after its last task.

$ShutdownAsked, $ShutdownAborted = 1074, 1075

# Windows logs the request when it is made, however long its delay.
function Test-GoingDown([datetime] $Since) {
    $filter = @{ LogName = 'System'; Id = $ShutdownAsked, $ShutdownAborted; StartTime = $Since }
    $last = Get-WinEvent -FilterHashtable $filter -ErrorAction SilentlyContinue |
        Where-Object { $_.ProviderName -eq 'User32' } | Select-Object -First 1
    [bool] ($last -and $last.Id -eq $ShutdownAsked)
}

$system = Get-CimInstance -ClassName Win32_OperatingSystem
$task = Read-Task
$hasRun = $task -and $task.kind -ne 'download' -and (Test-File (Get-TaskFile $task 'pid'))
$hasRebooted = $hasRun -and (Test-BootedSince $task)
$since = if ($hasRun -and -not $hasRebooted) { [IO.File]::GetLastWriteTime((Get-NativePath (Get-TaskFile $task 'pid'))) } else { $system.LastBootUpTime }
@{
    bootTime     = Get-BootTime
    bootId       = Get-BootId
    upMs         = [long] ($system.LocalDateTime - $system.LastBootUpTime).TotalMilliseconds
    hasRebooted  = [bool] $hasRebooted
    isGoingDown  = Test-GoingDown $since
    # sshd and the kubelet start while Windows is still installing. This volatile key comes with the logon screen, after that.
    isStartingUp = -not (Test-Path -LiteralPath 'HKLM:\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\AutoLogonChecked')
}
