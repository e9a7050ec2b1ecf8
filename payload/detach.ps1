#include files
# Runs another script in a process that outlives the SSH session, and passes on its output. sshd may end a session's
# processes with it, and one that WMI creates is not among them. A Defender rule can forbid that.

Wait-Readable $Request.script
$line = "C:\Windows\System32\cmd.exe /d /c $($Request.command) >$($Request.log) 2>&1"
$created = try { Invoke-CimMethod -ClassName Win32_Process -MethodName Create -Arguments @{ CommandLine = $line } } catch { $null }
if (-not $created -or $created.ReturnValue) { return @{ detached = $false } }

$reader = [IO.StreamReader]::new((Open-File $Request.log))
try {
    do {
        Start-Sleep -Milliseconds 100
        # Windows soon gives a dead process's id to another.
        $isRunning = (Get-Process -Id $created.ProcessId -ErrorAction SilentlyContinue).ProcessName -eq 'cmd'
        $text = $reader.ReadToEnd()
        if ($text) { Send-Message piece $text }
    } while ($isRunning)
} finally {
    $reader.Dispose()
}
@{ detached = $true }
