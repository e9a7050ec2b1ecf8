# Prints what in a folder's scripts Windows PowerShell 5.1 would not run, as seen by PowerShell's own parser.
using namespace System.Management.Automation.Language
param([string] $Folder)

$newerTokens = 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot', 'QuestionLBracket', 'AndAnd', 'OrOr', 'QuestionMark'
$newerParameters = 'AsHashtable', 'AsArray', 'Parallel', 'AsByteStream', 'NoEnumerate', 'EnumsAsStrings', 'AdditionalChildPath', 'LeafBase', 'Stable', 'Top', 'SkipIndex', 'AsUTC', 'UnixTimeSeconds', 'FollowSymlink'
# The last four are aliases there, and would not run the program of that name.
$newerCommands = 'Test-Json', 'Join-String', 'Get-Error', 'Get-Uptime', 'Remove-Service', 'Remove-Alias', 'sc', 'curl', 'wget', 'where'
$newerVariables = 'IsWindows', 'IsLinux', 'IsMacOS', 'IsCoreCLR', 'PSStyle'
$newerMethods = 'ToHexString', 'HashData', 'GetRelativePath', 'ReadExactly', 'CreateFromPem'

foreach ($file in Get-ChildItem $Folder -Recurse -Filter *.ps1) {
    $tokens = $errors = $null
    $tree = [Parser]::ParseFile($file.FullName, [ref] $tokens, [ref] $errors)
    $found = @($errors) + @($tokens | Where-Object { "$($_.Kind)" -in $newerTokens -or ($_.Kind -eq 'StringExpandable' -and $_.Text -cmatch '`(e|u\{)') })
    $found += $tree.FindAll({
            param($node)
            ($node -is [CommandParameterAst] -and $node.ParameterName -in $newerParameters) -or
            ($node -is [VariableExpressionAst] -and $node.VariablePath.UserPath -in $newerVariables) -or
            ($node -is [CommandAst] -and ($node.GetCommandName() -in $newerCommands -or ($node.GetCommandName() -eq 'Join-Path' -and $node.CommandElements.Count -gt 3))) -or
            ($node -is [InvokeMemberExpressionAst] -and ("$($node.Member)" -in $newerMethods -or ("$($node.Member)" -eq 'Move' -and $node.Arguments.Count -gt 2)))
        }, $true)
    foreach ($each in $found) { "$($file.Name):$($each.Extent.StartLineNumber): $($each.Extent.Text)" }
}
