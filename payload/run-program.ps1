#include exclusive
#include programs
# Runs one of the operator's programs, such as WICD's bootstrap. Gives its exit code and last lines.

Invoke-Exclusively {
    $result = Invoke-Program $Request.program $Request.arguments
    @{ code = $result.code; output = @($result.output | Select-Object -Last 15) }
}
