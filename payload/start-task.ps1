#include exclusive
#include task
# Starts a script as SYSTEM, in a scheduled task. Asked again for the same task, it does not start it twice.

function Write-Script([string] $Path, [string] $Text) {
    # Without the mark, Windows PowerShell reads a script in the host's code page.
    Invoke-Patiently "cannot write $Path" { [IO.File]::WriteAllText((Get-NativePath $Path), $Text, [Text.UTF8Encoding]::new($true)) }
}

function Remove-EarlierTask {
    Remove-SchedulerEntry
    foreach ($folder in Get-ChildItem -LiteralPath $TasksFolder -Directory -Force) {
        if ($folder.Name -eq $Request.task.id) { continue }
        # A program that a script left running still has its output open.
        Remove-Item -LiteralPath "$TasksFolder\$($folder.Name)" -Recurse -Force -ErrorAction SilentlyContinue
    }
}

function Start-Task($Task) {
    $runner, $output = 'run.ps1', 'output.log' | ForEach-Object { Get-TaskFile $Task $_ }
    New-Folder "$TasksFolder\$($Task.id)"
    Write-Script $runner $Request.runner
    Write-Script (Get-TaskFile $Task 'script.ps1') $Request.script
    Write-Task $Task
    Remove-EarlierTask
    # cmd.exe redirects, because PowerShell's own redirection turns what a program writes to stderr into errors.
    $command = "/d /c powershell.exe -NoProfile -NonInteractive -ExecutionPolicy Bypass -File $runner >$output 2>&1"
    $definition = @{
        Action    = New-ScheduledTaskAction -Execute "$env:SystemRoot\System32\cmd.exe" -Argument $command
        Principal = New-ScheduledTaskPrincipal -UserId $SystemSid -LogonType ServiceAccount -RunLevel Highest
        # By default a task gets a low priority, and is ended after three days.
        Settings  = New-ScheduledTaskSettingsSet -Priority 4 -ExecutionTimeLimit ([TimeSpan]::Zero) -MultipleInstances Parallel -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries
    }
    $null = Register-ScheduledTask -TaskName $TaskName @definition
    Start-ScheduledTask -TaskName $TaskName
}

function Wait-Started($Task, [int] $Seconds) {
    $waited = [Diagnostics.Stopwatch]::StartNew()
    while (-not (Test-File (Get-TaskFile $Task 'pid'))) {
        $isOnItsWay = (Get-ScheduledTask -TaskName $TaskName -ErrorAction SilentlyContinue).State -in 'Running', 'Queued'
        if ($waited.Elapsed.TotalSeconds -ge $(if ($isOnItsWay) { 300 } else { $Seconds })) { break }
        Start-Sleep -Milliseconds 250
    }
    Test-File (Get-TaskFile $Task 'pid')
}

Invoke-Exclusively {
    Protect-WorkFolder $TasksFolder
    $task, $earlier = $Request.task, (Read-Task)
    # An earlier try may have been cut off just as the scheduler took it.
    if ($earlier -and (Wait-Started $earlier 0) -and $earlier.id -eq $task.id) { return @{} }
    if ($earlier -and (Test-TaskRunning $earlier)) { throw "$($earlier.title) is still running" }
    $task | Add-Member -NotePropertyMembers @{ bootTime = Get-BootTime; bootId = Get-BootId }
    Start-Task $task
    if (Wait-Started $task 15) { return @{} }
    $output = Get-TaskFile $task 'output.log'
    $said = if (Test-File $output) { Read-Text $output }
    $result = Get-SchedulerResult
    Remove-SchedulerEntry
    throw ('the scheduled task did not start, with the result 0x{0:X}. {1}' -f $result, $said)
}
