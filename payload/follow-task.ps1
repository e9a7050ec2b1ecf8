#include task
# Sends the task's output from an offset on, until the task has ended or the time is up. Replies with how it stands.

function Send-Output($Task, [long] $Offset) {
    $path = Get-TaskFile $Task 'output.log'
    if (-not (Test-File $path)) { return $Offset }
    $reader = [IO.BinaryReader]::new((Open-File $path))
    try {
        $reader.BaseStream.Position = $Offset
        while (($bytes = $reader.ReadBytes(256KB)).Length -gt 0) { Send-Message piece ([Convert]::ToBase64String($bytes)) }
        $reader.BaseStream.Position
    } finally {
        $reader.Dispose()
    }
}

$task = Read-Task
if ($task.id -ne $Request.id) { throw "the record of its task has gone from $TasksFolder" }
$offset = $Request.offset
$waited = [Diagnostics.Stopwatch]::StartNew()
while ((Test-TaskRunning $task) -and $waited.Elapsed.TotalSeconds -lt $Request.seconds) {
    $offset = Send-Output $task $offset
    Start-Sleep -Milliseconds 250
}
$progress = Get-TaskProgress $task
# The last words are on their way until cmd.exe has ended.
if ($progress.state -eq 'ended') { $null = Get-SchedulerResult }
$null = Send-Output $task $offset
$progress
