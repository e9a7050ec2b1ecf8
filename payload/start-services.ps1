#include exclusive
#include service-definitions
# Starts services in the order given, first defining those in `define`. Gives those that did not start.

Invoke-Exclusively {
    foreach ($definition in $Request.define) { Set-Definition $definition }
    $failed = @(foreach ($name in $Request.start) {
            $code = Start-ServiceAndWait $name $Request.seconds
            if ($code) {
                @{ name = $name; code = $code }
                if (-not $Request.keepGoing) { break }
            }
        })
    @{ failed = $failed }
}
