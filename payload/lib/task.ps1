#include files
#include boot
#include work-folder
# Long work runs as a scheduled task, so that it outlives the SSH session. A host has one at a time, and keeps the last.

$TaskName = 'oc-windows'
$TasksFolder = 'C:\k\oc-windows-task'
$TaskRecord = "$TasksFolder\task.json"
$SchedulerSaysRunning = 0x41301

function Read-Task {
    Assert-OwnWorkFolder $TasksFolder
    if (Test-File $TaskRecord) { Read-Text $TaskRecord | ConvertFrom-Json }
}

function Write-Task($Task) {
    Write-Text "$TaskRecord.new" (ConvertTo-Json -InputObject $Task)
    if (-not (Test-File $TaskRecord)) { return Move-File "$TaskRecord.new" $TaskRecord }
    Invoke-Patiently "cannot write $TaskRecord" {
        [IO.File]::Replace((Get-NativePath "$TaskRecord.new"), (Get-NativePath $TaskRecord), [NullString]::Value)
    }
}

function Get-TaskFile($Task, [string] $Name) {
    "$TasksFolder\$($Task.id)\$Name"
}

# The scheduler knows only of cmd.exe, which can be ended while PowerShell goes on. So the runner holds a file.
function Test-TaskRunning($Task) {
    if (-not (Test-File (Get-TaskFile $Task 'pid'))) { return $false }
    try {
        [IO.File]::Open((Get-NativePath (Get-TaskFile $Task 'lock')), 'Open', 'Read', 'ReadWrite').Dispose()
        $false
    } catch [IO.IOException] {
        $true
    }
}

function Get-SchedulerResult {
    foreach ($try in 1..40) {
        $result = (Get-ScheduledTaskInfo -TaskName $TaskName -ErrorAction SilentlyContinue).LastTaskResult
        if ($result -ne $SchedulerSaysRunning) { return $result }
        Start-Sleep -Milliseconds 250
    }
}

function Get-TaskProgress($Task) {
    $pidFile, $exitFile, $reportFile = 'pid', 'exit', 'report.json' | ForEach-Object { Get-TaskFile $Task $_ }
    if (-not (Test-File $pidFile)) { return @{ state = 'unstarted' } }
    if (Test-TaskRunning $Task) { return @{ state = 'running'; pid = [int] (Read-Text $pidFile) } }
    $code = if (Test-File $exitFile) { Read-Text $exitFile }
    # A script that throws, or ends its process, takes the runner with it.
    if (-not $code -and -not (Test-BootedSince $Task)) { $code = Get-SchedulerResult }
    if ("$code" -eq '') { return @{ state = 'cut' } }
    @{ state = 'ended'; code = [long] $code; report = if (Test-File $reportFile) { Read-Text $reportFile } else { $null } }
}

function Remove-SchedulerEntry {
    Unregister-ScheduledTask -TaskName $TaskName -Confirm:$false -ErrorAction SilentlyContinue
}
