# Runs script.ps1 beside it as `powershell -File` would, and notes how it ended. The Task Scheduler starts it.
# The script sees this scope, and a `try` here would change how its errors are handled.
${oc-windows lock} = [IO.File]::Open((Join-Path $PSScriptRoot 'lock'), 'Create', 'Write', 'None')
[IO.File]::WriteAllText((Join-Path $PSScriptRoot 'pid'), "$PID")
[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)

& (Join-Path $PSScriptRoot 'script.ps1')
${oc-windows code} = if ($?) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }

[IO.File]::WriteAllText((Join-Path $PSScriptRoot 'exit'), "${oc-windows code}")
exit ${oc-windows code}
