#include files
#include programs

# Nothing if the program is absent, or will not say.
function Get-KubeletVersion([string] $Program = 'C:\k\kubelet.exe') {
    if (-not (Test-File $Program)) { return $null }
    try { $output = (Invoke-Program $Program @('--version')).output } catch { return $null }
    if ("$output" -match 'Kubernetes (v\d\S+)') { $Matches[1] } else { $null }
}
