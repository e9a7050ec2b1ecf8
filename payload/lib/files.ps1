# .NET resolves a path by its own rules, not by PowerShell's drives and current location.
function Get-NativePath([string] $Path) {
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
}

function Test-File([string] $Path) {
    Test-Path -LiteralPath $Path -PathType Leaf
}

# Shares writing and deleting, because services keep their files open.
function Open-File([string] $Path) {
    [IO.File]::Open((Get-NativePath $Path), 'Open', 'Read', 'ReadWrite, Delete')
}

function Get-Sha256([string] $Path) {
    $stream = Open-File $Path
    try {
        (Get-FileHash -InputStream $stream -Algorithm SHA256).Hash.ToLowerInvariant()
    } finally {
        $stream.Dispose()
    }
}

function New-Folder([string] $Path) {
    $null = [IO.Directory]::CreateDirectory((Get-NativePath $Path))
}

function Get-FileBelow([string] $Folder) {
    if (-not (Test-Path -LiteralPath $Folder -PathType Container)) { return }
    foreach ($item in Get-ChildItem -LiteralPath $Folder -Force) {
        $path = "$Folder\$($item.Name)"
        if ($item.PSIsContainer) { Get-FileBelow $path } else { $path }
    }
}

# A virus scanner, or a process that is ending, holds a file for a moment, so a refusal is tried again before it counts.
function Invoke-Patiently([string] $Failure, [scriptblock] $Attempt) {
    $deadline = (Get-Date).AddSeconds(15)
    while ($true) {
        try {
            return & $Attempt
        } catch {
            $cause = $_.Exception.GetBaseException()
            if ((Get-Date) -gt $deadline -or $cause -is [IO.FileNotFoundException]) { throw "${Failure}: $($cause.Message)" }
            Start-Sleep -Milliseconds 250
        }
    }
}

function Move-File([string] $From, [string] $To) {
    Invoke-Patiently "cannot move $From to $To" { [IO.File]::Move((Get-NativePath $From), (Get-NativePath $To)) }
}
