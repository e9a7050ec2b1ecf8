#include files
#include stray-scripts

# On the same volume as every target, so that putting a file in place is a rename.
$WorkFolder = 'C:\k\oc-windows'
$StagedFolder = "$WorkFolder\staged"
$PreviousFolder = "$WorkFolder\previous"
# While this folder exists, a swap can be taken back. It has one note for each file that was replaced.
$JournalFolder = "$WorkFolder\journal-v1"

function Read-Journal {
    foreach ($note in @(Get-FileBelow $JournalFolder) -like '*.json') {
        [IO.File]::ReadAllText((Get-NativePath $note)) | ConvertFrom-Json
    }
}

function Add-JournalNote([string] $Target, [string] $Previous) {
    New-Folder $JournalFolder
    $note = "$JournalFolder\$([Guid]::NewGuid())"
    [IO.File]::WriteAllText((Get-NativePath $note), (@{ target = $Target; previous = $Previous } | ConvertTo-Json))
    Move-File $note "$note.json"
}

function New-PreviousPath {
    New-Folder $PreviousFolder
    "$PreviousFolder\$([Guid]::NewGuid())"
}

# Windows will not delete a program that a pod still runs. Such a file stays until a later run.
function Remove-WorkFolder {
    # A newer one may be another command's, and about to start.
    Remove-StrayScript -OlderThanMinutes 60
    foreach ($folder in $JournalFolder, $StagedFolder) {
        if (Test-Path -LiteralPath $folder) { Remove-Item -LiteralPath $folder -Recurse -Force }
    }
    try {
        if (Test-Path -LiteralPath $WorkFolder) { Remove-Item -LiteralPath $WorkFolder -Recurse -Force }
    } catch {
        Write-Verbose "$_"
    }
}
