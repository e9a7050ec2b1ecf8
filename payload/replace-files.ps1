#include files
# Puts uploaded files in place, each in one step.

foreach ($move in $Request.moves) {
    if (-not (Test-File $move.from)) { continue }
    if (Test-File $move.to) {
        # A program that is running cannot be opened for writing, and must not be swapped under its service.
        try { [IO.File]::Open((Get-NativePath $move.to), 'Open', 'Write', 'ReadWrite').Dispose() } catch { throw "cannot replace $($move.to): it is in use, or read-only. To replace one of the operator's programs, use payload push" }
        [IO.File]::Replace((Get-NativePath $move.from), (Get-NativePath $move.to), [NullString]::Value)
    } else {
        Move-File $move.from $move.to
    }
}
@{}
