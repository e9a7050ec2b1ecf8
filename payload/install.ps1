#include exclusive
#include install
# Puts staged files in place.

Invoke-Exclusively {
    Complete-Install $Request @(Get-InstallMove $Request)
    @{}
}
