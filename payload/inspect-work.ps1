#include task
#include updates
# What maintenance needs to know of a host: its last task, whether a script parses there, and the updates that it lacks.

function Get-SyntaxError([string] $Script) {
    $errors = $null
    $null = [Management.Automation.Language.Parser]::ParseInput($Script, [ref] $null, [ref] $errors)
    $errors | Select-Object -First 5 | ForEach-Object { "line $($_.Extent.StartLineNumber): $($_.Message)" }
}

$task = Read-Task
$progress = if ($task) { Get-TaskProgress $task }
$search = $null
# A search is allowed in a network logon, but would wait for an install.
if ($Request.filter -and $progress.state -ne 'running') {
    $found = Find-Update (New-UpdateSession) $Request.filter
    $search = @{ updates = @($found.updates | ForEach-Object { Get-UpdateFacts $_ }); isPartial = $found.isPartial }
}
@{
    task         = if ($task) { @{ record = $task; progress = $progress } } else { $null }
    syntaxErrors = @(if ($Request.script) { Get-SyntaxError $Request.script })
    search       = $search
}
