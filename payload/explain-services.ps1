#include logs
#include kubelet
# Gives each service's state, command line and the end of its log, and changes nothing.

@{
    explanations   = @($Request.services | ForEach-Object { Get-ServiceExplanation $_ })
    kubeletVersion = if ($Request.services | Where-Object { $_.name -eq 'kubelet' }) { Get-KubeletVersion } else { $null }
}
