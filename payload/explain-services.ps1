#include files
#include services
# Gives each service's state, command line and the end of its log, and changes nothing.

function Get-NewestLog([string] $Folder) {
    if (-not (Test-Path -LiteralPath $Folder)) { return }
    # klog's INFO file has every level. Its link has no length, and neither has a log that was just rotated.
    $log = Get-ChildItem -LiteralPath $Folder -File |
        Where-Object { $_.Name -notmatch '\.(WARNING|ERROR|FATAL)\b|\.gz$' } |
        Sort-Object LastWriteTimeUtc | Select-Object -Last 1
    if ($log) { "$Folder\$($log.Name)" }
}

function Get-Tail([string] $Path, [int] $Bytes) {
    $stream = Open-File $Path
    try {
        $stream.Position = [Math]::Max([long] 0, $stream.Length - $Bytes)
        $cut = $stream.Position -gt 0
        $lines = [IO.StreamReader]::new($stream).ReadToEnd() -split '\r?\n'
        $lines | Select-Object -Skip ([int] $cut) | Where-Object { $_ }
    } finally {
        $stream.Dispose()
    }
}

@{
    services = @(foreach ($service in $Request.services) {
            $record = Get-ServiceRecord $service.name
            $log = Get-NewestLog $service.logFolder
            @{
                name     = $service.name
                state    = if ($record) { "$($record.State)" } else { 'Missing' }
                command  = "$($record.PathName)"
                exitCode = [long] $record.ExitCode
                logPath  = "$log"
                log      = @(if ($log) { Get-Tail $log 16KB | Select-Object -Last $Request.lines })
            }
        })
}
