#include exclusive
#include work-folder
#include kubelet
# Unpacks the files that were sent, and checks each hash. Gives those that are damaged, which it removes.

function Expand-Gzip([string] $From, [string] $To) {
    $packed = [IO.Compression.GZipStream]::new((Open-File $From), [IO.Compression.CompressionMode]::Decompress)
    try {
        $unpacked = [IO.File]::Create((Get-NativePath $To))
        try { $packed.CopyTo($unpacked, 1MB); $unpacked.Flush($true) } finally { $unpacked.Dispose() }
    } catch [IO.InvalidDataException] {
        Write-Verbose 'The hash check that follows reports this.'
    } finally {
        $packed.Dispose()
    }
    Remove-Item -LiteralPath $From -Force
}

# Windows runs only a file that is named as a program.
function Get-StagedKubeletVersion([string] $Sha256) {
    $staged = "$StagedFolder\$Sha256"
    if (-not $Sha256 -or -not (Test-File $staged)) { return $null }
    if (Test-File "$staged.exe") { Remove-Item -LiteralPath "$staged.exe" -Force }
    Move-File $staged "$staged.exe"
    try { $version = Get-KubeletVersion "$staged.exe" } finally { Move-File "$staged.exe" $staged }
    # For a later look, which may rename nothing.
    [IO.File]::WriteAllText((Get-NativePath "$staged.version"), "$version")
    $version
}

Invoke-Exclusively {
    $damaged = foreach ($sha256 in $Request.hashes) {
        $staged = "$StagedFolder\$sha256"
        if (Test-File "$staged.gz") { Expand-Gzip "$staged.gz" $staged }
        if (-not (Test-File $staged)) {
            $sha256
        } elseif ((Get-Sha256 $staged) -ne $sha256) {
            Remove-Item -LiteralPath $staged -Force
            $sha256
        }
    }
    @{ damaged = @($damaged | Where-Object { $_ }); kubeletVersion = Get-StagedKubeletVersion $Request.kubelet }
}
