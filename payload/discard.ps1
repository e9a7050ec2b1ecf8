#include exclusive
#include work-folder
# Removes the staged files and the old ones that were set aside.

Invoke-Exclusively {
    Remove-WorkFolder
    @{}
}
