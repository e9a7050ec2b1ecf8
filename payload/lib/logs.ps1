#include files
#include services

function Get-NewestLog([string] $Folder) {
    if (-not (Test-Path -LiteralPath $Folder)) { return }
    # klog's INFO file has every level. Its link has no length, so the file behind it is read.
    $log = Get-ChildItem -LiteralPath $Folder -File |
        Where-Object { $_.Name -notmatch '\.(WARNING|ERROR|FATAL)\b|\.gz$|\.INFO$' } |
        Sort-Object { $_.Name -eq "$($Folder -replace '.*\\').log" }, LastWriteTimeUtc | Select-Object -Last 1
    if ($log) { "$Folder\$($log.Name)" }
}

function Get-Tail([string] $Path, [int] $Bytes) {
    $stream = Open-File $Path
    try {
        $stream.Position = [Math]::Max([long] 0, $stream.Length - $Bytes)
        $cut = $stream.Position -gt 0
        $lines = ([IO.StreamReader]::new($stream).ReadToEnd() -replace '\x00') -split '\r?\n'
        $lines | Select-Object -Skip ([int] $cut) | Where-Object { $_ }
    } finally {
        $stream.Dispose()
    }
}

function Get-ServiceExplanation($Service) {
    $record = Get-ServiceRecord $Service.name
    $log = Get-NewestLog $Service.logFolder
    @{
        name     = $Service.name
        state    = if ($record) { "$($record.State)" } else { 'Missing' }
        command  = "$($record.PathName)"
        exitCode = [long] $record.ExitCode
        logPath  = "$log"
        log      = @(if ($log) { Get-Tail $log 16KB | Select-Object -Last 8 | ForEach-Object { "$_" } })
    }
}
