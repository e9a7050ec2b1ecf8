# Makes pwsh look like Windows PowerShell on a lab host: drive C:, its programs, and the cmdlets that Linux lacks.
# Loading these on demand would first search every folder on PATH.
Import-Module "$PSHOME/Modules/Microsoft.PowerShell.Management/Microsoft.PowerShell.Management.psd1"
Import-Module "$PSHOME/Modules/Microsoft.PowerShell.Utility/Microsoft.PowerShell.Utility.psd1"
$null = New-PSDrive -Name C -PSProvider FileSystem -Root $env:LAB_DRIVE -Scope Global
$env:PATH = "${env:LAB_BIN}:$env:PATH"
$global:PSNativeCommandArgumentPassing = 'Legacy'
if ($env:LAB_BANNER) { [Console]::Out.WriteLine($env:LAB_BANNER) }

# Calls a method of the host, which lives in the lab's process. A Windows error is thrown as a Win32Exception.
function global:Invoke-Lab([string] $Target, [object[]] $Arguments = @()) {
    $fields = $env:LAB_TOKEN, $env:LAB_CONNECTION, 3, 'call', $Target, (ConvertTo-Json -InputObject $Arguments -Compress -Depth 5)
    $client = [Net.Sockets.TcpClient]::new('127.0.0.1', [int] $env:LAB_PORT)
    try {
        $client.GetStream().Write([Text.Encoding]::UTF8.GetBytes(($fields -join "`0") + "`0"))
        $reply = ConvertFrom-Json ([IO.StreamReader]::new($client.GetStream()).ReadToEnd())
    } finally {
        $client.Dispose()
    }
    if ($reply.error) { throw [ComponentModel.Win32Exception]::new($reply.error.code, $reply.error.message) }
    $reply.result
}

function global:Invoke-LabProgram([string] $Program, [object[]] $Arguments) {
    $result = Invoke-Lab shell.run @($Program, [string[]] @($Arguments))
    $global:LASTEXITCODE = $result.code
    $result.stdout -split '\r?\n' | Where-Object { $_ }
    $result.stderr -split '\r?\n' | Where-Object { $_ } | ForEach-Object { Write-Error $_ }
}

function global:sc.exe { Invoke-LabProgram sc.exe $args }
function global:ipconfig { Invoke-LabProgram ipconfig.exe $args }
function global:tar { Invoke-LabProgram tar.exe $args }
function global:whoami.exe { Invoke-LabProgram whoami.exe $args }
function global:hostname.exe { Invoke-LabProgram hostname.exe $args }
function global:shutdown.exe { Invoke-LabProgram shutdown.exe $args }

$ExecutionContext.InvokeCommand.PreCommandLookupAction = {
    param($Name, $Lookup)
    if ($Name -match '^C:[\\/].*\.exe$' -and (Invoke-Lab disk.exists @($Name))) {
        $Lookup.CommandScriptBlock = { Invoke-LabProgram $Name $args }.GetNewClosure()
    }
}

. "$PSScriptRoot/services.ps1"
. "$PSScriptRoot/system.ps1"
. "$PSScriptRoot/network.ps1"
. "$PSScriptRoot/tasks.ps1"
if ($env:LAB_SCANNED) { . "$PSScriptRoot/scanner.ps1" }
if ($env:LAB_CONSTRAINED) {
    # Windows PowerShell's only view, which has the error's id.
    $global:ErrorView = 'NormalView'
    $ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage'
}
