#include files
#include acls
#include stray-scripts

# On the same volume as every target, so that putting a file in place is a rename.
$WorkFolder = 'C:\k\oc-windows'
$StagedFolder = "$WorkFolder\staged"
$PreviousFolder = "$WorkFolder\previous"
# While this folder exists, a swap can be taken back. It has one note for each file that was replaced.
$JournalFolder = "$WorkFolder\journal-v1"

# Any user may add to a new folder under C:\, and what is in this one gets run by SYSTEM. So this says what in it is not
# ours, if anything. The old files that were set aside keep whatever owner they had.
function Find-ForeignItem([string] $Path = $WorkFolder) {
    $item = Get-Item -LiteralPath $Path -Force -ErrorAction SilentlyContinue
    if (-not $item) { return }
    if (Test-Link $item) { return "$Path is a link" }
    try {
        $owner = Get-OtherOwner $Path
    } catch {
        # Another run may have just put it in place.
        if (-not (Test-Path -LiteralPath $Path)) { return }
        return "the owner of $Path cannot be read"
    }
    if ($owner) { return "$Path is owned by $owner" }
    if (-not $item.PSIsContainer -or $Path -eq $PreviousFolder) { return }
    foreach ($child in Get-ChildItem -LiteralPath $Path -Force -ErrorAction SilentlyContinue) {
        $found = Find-ForeignItem "$Path\$($child.Name)"
        if ($found) { return $found }
    }
}

function Assert-OwnWorkFolder([string] $Folder = $WorkFolder) {
    $foreign = Find-ForeignItem $Folder
    if ($foreign) { throw "the work folder cannot be trusted: $foreign. See who made it, remove $Folder, and run the command again" }
}

function Protect-WorkFolder([string] $Folder = $WorkFolder) {
    New-Folder $Folder
    if (-not (Test-Link (Get-Item -LiteralPath $Folder -Force)) -and -not (Get-OtherOwner $Folder)) { Set-PrivateAcl $Folder }
    # Only now can nobody add to it.
    Assert-OwnWorkFolder $Folder
}

function Read-Journal {
    foreach ($note in @(Get-FileBelow $JournalFolder) -like '*.json') {
        Read-Text $note | ConvertFrom-Json
    }
}

# Written ahead, and outside the journal, so that adding it is only a rename.
function New-JournalNote([string] $Target, [string] $Previous) {
    $note = "$Previous.note"
    Write-Text $note (@{ target = $Target; previous = $Previous } | ConvertTo-Json)
    $note
}

function Add-JournalNote([string] $Note) {
    New-Folder $JournalFolder
    Move-File $Note "$JournalFolder\$([Guid]::NewGuid()).json"
}

function New-PreviousPath {
    New-Folder $PreviousFolder
    "$PreviousFolder\$([Guid]::NewGuid())"
}

# Windows will not delete a program that a pod still runs. Such a file stays until a later run.
function Remove-WorkFolder {
    # A newer one may be another command's, and about to start.
    Remove-StrayScript -OlderThanMinutes 60
    if (Find-ForeignItem) { return }
    Remove-Folder $JournalFolder
    Remove-Folder $StagedFolder
    $inUse = @(Get-FileBelow $PreviousFolder | Where-Object { -not (Remove-FileIfAble $_) })
    if ($inUse) { return }
    try { Remove-Folder $WorkFolder } catch { Write-Verbose "Nothing that is left in it matters: $_" }
}
