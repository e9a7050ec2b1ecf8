#include exclusive
#include authorized-keys

# Adds the public key `key` to each file that has `beside`, or removes the keys `remove` from a host that has `key`.

# In place, because sshd ignores a file with the wrong owner or ACL, and a swap leaves a moment with no file at all.
# It is one write, and never a shorter one, so that a cut leaves at worst blank lines at the end.
function Write-InPlace([string] $Path, [string] $Old, [string] $New) {
    $stream = Invoke-Patiently "cannot write $Path" { [IO.File]::Open((Get-NativePath $Path), 'Open', 'ReadWrite', 'Read') }
    try {
        $present = $RawBytes.GetString([IO.BinaryReader]::new($stream).ReadBytes([int] $stream.Length))
        if (-not $present.Equals($Old)) { throw "something else is changing $Path" }
        $start = if ($New.StartsWith($Old, [StringComparison]::Ordinal)) { $Old.Length } else { 0 }
        $bytes = $RawBytes.GetBytes($New.PadRight($Old.Length, [char] 10).Substring($start))
        $stream.Position = $start
        $stream.Write($bytes, 0, $bytes.Length)
        $stream.Flush($true)
        $stream.SetLength($New.Length)
    } finally {
        $stream.Dispose()
    }
}

# The new key gets the options of the old one, such as from=, and so no more rights than that had.
function Add-Key([string] $Path) {
    $text = Read-Raw $Path
    $models = @(Find-KeyLine $text $Request.beside)
    if ($models.Count -eq 0 -or (Find-KeyLine $text $Request.key)) { return }
    $lineEnd = if ($text.Contains("`r`n")) { "`r`n" } else { "`n" }
    $gap = if ($text -match '\n\z') { '' } else { $lineEnd }
    Write-InPlace $Path $text ($text + $gap + (-join @($models | ForEach-Object { $_.options + $Request.key + $lineEnd })))
}

function Remove-Key([string] $Path) {
    $text = Read-Raw $Path
    if (-not (Find-KeyLine $text $Request.remove)) { return }
    $kept = @(Split-KeyFile $text | Where-Object { @($Request.remove) -cnotcontains $_.key } | ForEach-Object { $_.text })
    Write-InPlace $Path $text ([regex]::Match($text, $ByteOrderMark).Value + (-join $kept))
}

Invoke-Exclusively {
    $paths = @(Get-AuthorizedKeysPath)
    if ($Request.beside) {
        foreach ($path in $paths) { Add-Key $path }
    } else {
        if (-not ($paths | Where-Object { Find-KeyLine (Read-Raw $_) $Request.key })) { throw 'no authorized-keys file has the new key, so the old one stays' }
        foreach ($path in $paths) { Remove-Key $path }
    }
    @{}
}
