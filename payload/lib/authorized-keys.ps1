#include files

# One character for each byte, so that what is not ours is written back as it was, whatever its encoding.
$RawBytes = [Text.Encoding]::GetEncoding(28591)
$ByteOrderMark = '^\xEF\xBB\xBF'
$KeyLine = '^[ \t]*(?<options>(?!#)(?:[^\s"]|"(?:\\.|[^"\\])*")+[ \t]+)??(?<type>[\w.@-]+)[ \t]+(?<blob>AAAA[A-Za-z0-9+/=]+)(?:\s|$)'

# The files in which sshd may look for this user's keys. Which of them it does use, only a login can show.
function Get-AuthorizedKeysPath {
    $config = "$env:ProgramData\ssh\sshd_config"
    $named = @('__PROGRAMDATA__/ssh/administrators_authorized_keys', '.ssh/authorized_keys', '.ssh/authorized_keys2')
    if (Test-File $config) {
        foreach ($setting in [regex]::Matches((Read-Text $config), '(?im)^[ \t]*AuthorizedKeysFile[ \t=]+([^\r\n#]+)')) {
            $named += @([regex]::Matches($setting.Groups[1].Value, '"[^"]+"|\S+') | ForEach-Object { $_.Value.Trim('"') })
        }
    }
    $seen = @{}
    foreach ($name in $named) {
        $path = $name.Replace('__PROGRAMDATA__', $env:ProgramData).Replace('%h', $env:USERPROFILE).Replace('%u', $env:USERNAME).Replace('/', '\')
        if ($path -notmatch '^([A-Za-z]:|\\)') { $path = "$env:USERPROFILE\$path" }
        if (-not $seen[$path] -and (Test-File $path)) { $path }
        $seen[$path] = $true
    }
}

function Read-Raw([string] $Path) {
    $RawBytes.GetString([Convert]::FromBase64String((Read-Base64 $Path)))
}

# Each line with its line end, and with its key and options if it has a key.
function Split-KeyFile([string] $Text) {
    foreach ($line in [regex]::Matches(($Text -creplace $ByteOrderMark), '[^\n]*\n|[^\n]+')) {
        $found = [regex]::Match($line.Value, $KeyLine)
        $key = if ($found.Success) { "$($found.Groups['type'].Value) $($found.Groups['blob'].Value)" } else { '' }
        @{ text = $line.Value; key = $key; options = $found.Groups['options'].Value }
    }
}

function Find-KeyLine([string] $Text, [string[]] $Keys) {
    Split-KeyFile $Text | Where-Object { $Keys -ccontains $_.key }
}
