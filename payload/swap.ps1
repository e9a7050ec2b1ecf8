#include exclusive
#include install
#include service-definitions
#include logs
#include kubelet
# Stops services, puts files in place and starts the services, as far as the request has these stages. If a stage fails,
# it brings back what it has stopped, on the old files. It runs detached, and needs nothing of the plugin meanwhile.

function Stop-All($Outcome) {
    foreach ($name in $Request.stop.names) {
        if ((Stop-ServiceAndProcess $name $Request.stopSeconds) -and $Outcome.ended -notcontains $name) { $Outcome.ended += $name }
    }
}

# Gives the first that does not start, with its state and log as they are before any rolling back.
function Start-All($Stage) {
    foreach ($definition in $Stage.define) { Set-Definition $definition }
    foreach ($service in $Stage.services) {
        $code = Start-ServiceAndWait $service.name $Request.startSeconds
        if (-not $code) { continue }
        if ($Stage.optional -contains $service.name) { return }
        $version = if ($service.name -eq 'kubelet') { Get-KubeletVersion } else { $null }
        return @{ name = $service.name; code = $code; explanations = @(Get-ServiceExplanation $service); kubeletVersion = $version }
    }
}

function Invoke-Stage([string] $Stage, $Replacements, $Outcome) {
    switch ($Stage) {
        stop {
            Stop-All $Outcome
            foreach ($name in $Request.stop.remove) { Remove-StoppedService $name }
        }
        install { Install-Replacement $Request.install $Replacements }
        default { $Outcome.notStarted = Start-All $Request.$Stage }
    }
}

function Undo-Swap($Outcome) {
    $restores = $Request.install -and $Outcome.failedAt -ne 'stop'
    if ($restores) {
        Stop-All $Outcome
        $Outcome.restored = @(Restore-Previous | Where-Object { $_ }).Count
    }
    foreach ($name in $Request.stop.bringBack) {
        if ($restores -or $name -ne $Outcome.notStarted.name) { $null = Start-ServiceAndWait $name $Request.startSeconds }
    }
}

function Invoke-Swap {
    $replacements = @(if ($Request.install) { Get-Replacement $Request.install.files })
    $outcome = @{ ended = @(); failedAt = $null; error = $null; notStarted = $null; restored = 0 }
    foreach ($stage in 'stop', 'install', 'start', 'daemon') {
        if (-not $Request.$stage) { continue }
        try { $null = Invoke-Stage $stage $replacements $outcome } catch { $outcome.error = $_.Exception.GetBaseException().Message }
        if ($outcome.error -or $outcome.notStarted) {
            $outcome.failedAt = $stage
            break
        }
        # The log is on a disk that may be full, and the node is down.
        try { Send-Message piece $stage } catch { Write-Verbose "$_" }
    }
    if ($outcome.failedAt -and $Request.stop.bringBack) {
        # The plugin's own undoing looks at the host, and reports what is still wrong.
        try { Undo-Swap $outcome } catch { Write-Verbose "$_" }
    }
    $outcome
}

# After a dropped connection the plugin sends the script again. The ticket is empty until one of them has done the work.
Invoke-Exclusively {
    $earlier = Read-Text $Request.ticket
    if ($earlier) { return ConvertFrom-Json $earlier }
    $outcome = Invoke-Swap
    if (Test-File $Request.ticket) { Write-Text $Request.ticket (ConvertTo-Json -InputObject $outcome -Depth 6 -Compress) }
    $outcome
}
