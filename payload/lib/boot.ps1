# Milliseconds since 1970. Windows derives it from the clock, so it moves whenever the clock is set.
function Get-BootTime {
    $booted = (Get-CimInstance -ClassName Win32_OperatingSystem).LastBootUpTime
    ([DateTimeOffset] $booted.ToUniversalTime()).ToUnixTimeMilliseconds()
}

# Windows' count of its boots, which the kubelet reports as the Node's bootID. Empty if someone has deleted it.
function Get-BootId {
    $key = 'HKLM:\SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters'
    "$((Get-ItemProperty -LiteralPath $key -ErrorAction SilentlyContinue).BootId)"
}

# $Boot has the bootId and the bootTime that were seen earlier.
function Test-BootedSince($Boot) {
    $id = Get-BootId
    if ($id -and $Boot.bootId) { return $id -ne $Boot.bootId }
    [Math]::Abs([double] (Get-BootTime) - $Boot.bootTime) -gt 1000
}

# The performance counter starts at the boot, and setting the clock does not move it.
function Get-UptimeMs {
    [long] ([Diagnostics.Stopwatch]::GetTimestamp() / [Diagnostics.Stopwatch]::Frequency * 1000)
}
