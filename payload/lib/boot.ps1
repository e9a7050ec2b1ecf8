# Milliseconds since 1970. Windows derives it from the clock, so it moves a little when the clock is set.
function Get-BootTime {
    $booted = (Get-CimInstance -ClassName Win32_OperatingSystem).LastBootUpTime
    ([DateTimeOffset] $booted.ToUniversalTime()).ToUnixTimeMilliseconds()
}
