#include work-folder

# The slow part of an installation, which changes no target: gives a move for each file that differs, and each leftover.
function Get-InstallMove($Installation) {
    Protect-WorkFolder
    $journal = @(Read-Journal)
    foreach ($folder in $Installation.folders) { New-Folder $folder }
    $copies = 0
    foreach ($file in $Installation.files) {
        if ((Test-File $file.target) -and (Get-Sha256 $file.target) -eq $file.sha256) { continue }
        $staged = "$StagedFolder\$($file.sha256)"
        if (-not (Test-File $staged)) { throw "the staged copy of $($file.target) is gone" }
        if ($file.shared) {
            $copies++
            $copy = "$staged.copy$copies"
            Invoke-Patiently "cannot copy $staged" { [IO.File]::Copy((Get-NativePath $staged), (Get-NativePath $copy), $true) }
            $staged = $copy
        }
        New-Folder (Get-ParentFolder $file.target)
        Get-Move $file.target $journal $staged
    }
    foreach ($leftover in $Installation.leftovers) { Get-Move $leftover $journal }
}

function Get-ParentFolder([string] $Path) {
    $Path.Substring(0, $Path.LastIndexOf('\'))
}

# Of several versions set aside, the journal keeps the oldest: it is the last one known to work.
function Get-Move([string] $Target, $Journal, [string] $Staged) {
    $isNoted = [bool] ($Journal | Where-Object { $_.target -eq $Target -and (Test-File $_.previous) })
    $previous = if (Test-File $Target) { New-PreviousPath } else { '' }
    $note = if ($previous -and -not $isNoted) { New-JournalNote $Target $previous } else { '' }
    @{ target = $Target; staged = $Staged; previous = $previous; note = $note }
}

# An empty folder is left of a registry whose mirrors were removed.
function Remove-EmptyFolder([string] $Folder, [string[]] $Keep) {
    if ($Keep -contains $Folder -or -not (Test-Path -LiteralPath $Folder) -or (Get-FileBelow $Folder)) { return }
    Remove-Folder $Folder
}

# Puts staged files in place by renaming, and sets the old ones aside. Safe to cut off and to run again.
function Complete-Install($Installation, $Moves) {
    foreach ($move in $Moves) {
        if ($move.note) { Add-JournalNote $move.note }
        if ($move.previous -and (Test-File $move.target)) { Move-File $move.target $move.previous }
        if ($move.staged) { Move-File $move.staged $move.target }
    }
    foreach ($file in $Installation.files) {
        if ($file.secret) { Set-PrivateAcl $file.target } else { Set-InheritedAcl $file.target }
    }
    foreach ($leftover in $Installation.leftovers) { Remove-EmptyFolder (Get-ParentFolder $leftover) $Installation.folders }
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
