# Wraps every script. The plugin fills in the marked places, sends the file by SFTP and runs it.
# The reply goes between markers, in base64: profiles print banners, and the console's code page varies.
param([switch] $Follows)
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
Remove-Item -LiteralPath $PSCommandPath -Force -ErrorAction SilentlyContinue
# A virus scanner may be holding it.
for ($try = 0; $try -lt 60 -and (Test-Path -LiteralPath $PSCommandPath); $try++) {
    Start-Sleep -Milliseconds 250
    Remove-Item -LiteralPath $PSCommandPath -Force -ErrorAction SilentlyContinue
}

#include boot

function Send-Message([string] $Kind, $Value) {
    $message = @{ kind = $Kind; value = $Value }
    # The plugin sets a later script's deadline by this.
    if ($Kind -ne 'piece') { $message.clock = @{ bootId = Get-BootId; uptimeMs = Get-UptimeMs } }
    $json = ConvertTo-Json -InputObject $message -Depth 8 -Compress
    $encoded = [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($json))
    [Console]::Out.WriteLine("`n__MARKER__ $encoded")
    [Console]::Out.Flush()
}

try {
    $Request = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('__REQUEST__')) | ConvertFrom-Json
    $output = @(& {
#__SCRIPT__
    })
    Send-Message reply $output[-1]
    $nextScript = '__NEXT__'
} catch {
    Send-Message error $_.Exception.GetBaseException().Message
    # It may have left files open.
    $nextScript = ''
}
if ($Follows) { return $nextScript }

# Starting PowerShell takes seconds, so this one runs the command's next script too, if that comes soon. Only the plugin
# knows the file's name, and an empty file means that no more will come.
while ($nextScript) {
    $nextPath = Join-Path $PSScriptRoot $nextScript
    $idle = [Diagnostics.Stopwatch]::StartNew()
    while (-not [IO.File]::Exists($nextPath)) {
        if ($idle.Elapsed.TotalSeconds -gt 30) { return }
        [Threading.Thread]::Sleep(15)
    }
    $nextScript = & $nextPath -Follows
}
