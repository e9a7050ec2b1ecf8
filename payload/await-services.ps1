#include services
# Waits for services to run, and changes nothing. Gives those that still do not.

function Get-NotRunning {
    $Request.services | Where-Object { (Get-ServiceStatus $_) -ne 'Running' }
}

$null = Wait-Until -Seconds $Request.seconds { -not (Get-NotRunning) }
@{ notRunning = @(Get-NotRunning) }
