#include exclusive
#include install
# Puts staged files in place.

Invoke-Exclusively {
    Install-Replacement $Request @(Get-Replacement $Request.files)
    @{}
}
