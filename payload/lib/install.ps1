#include work-folder

# The slow part of an installation, which changes no target: gives the files that differ, each with its own staged copy.
function Get-Replacement($Files) {
    Protect-WorkFolder
    $copies = 0
    foreach ($file in $Files) {
        if ((Test-File $file.target) -and (Get-Sha256 $file.target) -eq $file.sha256) { continue }
        $staged = "$StagedFolder\$($file.sha256)"
        if (-not (Test-File $staged)) { throw "the staged copy of $($file.target) is gone" }
        if ($file.shared) {
            $copies++
            $copy = "$staged.copy$copies"
            Invoke-Patiently "cannot copy $staged" { [IO.File]::Copy((Get-NativePath $staged), (Get-NativePath $copy), $true) }
            $staged = $copy
        }
        @{ target = $file.target; staged = $staged }
    }
}

function Get-ParentFolder([string] $Path) {
    $Path.Substring(0, $Path.LastIndexOf('\'))
}

# Of several versions set aside, the journal keeps the oldest: it is the last one known to work.
function Move-Aside([string] $Target, $Journal) {
    if (-not (Test-File $Target)) { return }
    $previous = New-PreviousPath
    if (-not ($Journal | Where-Object { $_.target -eq $Target -and (Test-File $_.previous) })) {
        Add-JournalNote $Target $previous
    }
    Move-File $Target $previous
}

# An empty folder is left of a registry whose mirrors were removed.
function Remove-EmptyFolder([string] $Folder, [string[]] $Keep) {
    if ($Keep -contains $Folder -or -not (Test-Path -LiteralPath $Folder) -or (Get-FileBelow $Folder)) { return }
    Remove-Folder $Folder
}

# Puts staged files in place by renaming, and sets the old ones aside. Safe to cut off and to run again.
function Install-Replacement($Installation, $Replacements) {
    $journal = @(Read-Journal)
    foreach ($folder in $Installation.folders) { New-Folder $folder }
    foreach ($replacement in $Replacements) {
        New-Folder (Get-ParentFolder $replacement.target)
        Move-Aside $replacement.target $journal
        Move-File $replacement.staged $replacement.target
    }
    foreach ($file in $Installation.files) {
        if ($file.secret) { Set-PrivateAcl $file.target } else { Set-InheritedAcl $file.target }
    }
    foreach ($leftover in $Installation.leftovers) {
        Move-Aside $leftover $journal
        Remove-EmptyFolder (Get-ParentFolder $leftover) $Installation.folders
    }
    if ($Installation.final) { Remove-WorkFolder }
}

# Puts back the files that were set aside, and gives their paths. Safe to cut off and to run again.
function Restore-Previous {
    Assert-OwnWorkFolder
    foreach ($note in Read-Journal) {
        if (-not (Test-File $note.previous)) { continue }
        if (Test-File $note.target) { Move-File $note.target (New-PreviousPath) }
        New-Folder (Get-ParentFolder $note.target)
        Move-File $note.previous $note.target
        $note.target
    }
}
