# Oldest first. Levels are numbers, since their names are localised.
function Get-EventFact([string[]] $Logs, [int] $Most, $AfterMs) {
    $filter = @{ LogName = $Logs }
    if ($AfterMs) { $filter.StartTime = [DateTimeOffset]::FromUnixTimeMilliseconds($AfterMs).LocalDateTime }
    Get-WinEvent -FilterHashtable $filter -MaxEvents $Most -ErrorAction SilentlyContinue | Sort-Object TimeCreated | ForEach-Object {
        @{ at = ([DateTimeOffset] $_.TimeCreated).ToUnixTimeMilliseconds(); level = [int] $_.Level; provider = "$($_.ProviderName)"; id = [int] $_.Id; message = "$($_.Message)" }
    }
}
