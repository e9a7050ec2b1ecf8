#include exclusive
#include task
# Removes the scheduled task and its script, which may hold secrets. The record and the output stay.

Invoke-Exclusively {
    $task = Read-Task
    if (-not $task -or (Test-TaskRunning $task)) { return @{} }
    $progress = Get-TaskProgress $task
    # The scheduler's result goes with its entry.
    if ($progress.state -eq 'ended') { Write-Text (Get-TaskFile $task 'exit') "$($progress.code)" }
    Remove-SchedulerEntry
    Remove-Path (Get-TaskFile $task 'script.ps1')
    if ($Request.checkedAt) {
        $task.checkedAt = $Request.checkedAt
        Write-Task $task
    }
    @{}
}
