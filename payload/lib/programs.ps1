# Under 'Stop', Windows PowerShell turns a program's first line on stderr into an exception.
function Invoke-Program([string] $Program, [string[]] $Arguments) {
    $null = Get-Command $Program
    $ErrorActionPreference = 'Continue'
    $global:LASTEXITCODE = -1
    try {
        $lines = @(& $Program @Arguments 2>&1 | ForEach-Object { "$_" })
    } catch {
        $lines = @("$_")
    }
    @{ code = $global:LASTEXITCODE; output = $lines }
}
