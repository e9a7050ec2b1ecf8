#include exclusive
#include install
# Puts back the files that an installation set aside.

Invoke-Exclusively {
    $restored = @(Restore-Previous | Where-Object { $_ })
    Remove-WorkFolder
    @{ restored = $restored }
}
