#include exclusive
#include services
# Stops services in the order given, and waits for their processes to go. Gives those that had to be ended.

Invoke-Exclusively {
    $ended = @($Request.stop | Where-Object { Stop-ServiceAndProcess $_ $Request.seconds })
    foreach ($name in $Request.remove) { Remove-StoppedService $name }
    @{ ended = $ended }
}
