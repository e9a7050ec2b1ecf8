#include exclusive
#include programs
# Runs one of the operator's programs, such as WICD's bootstrap.

Invoke-Exclusively { Get-ProgramReply (Invoke-Program $Request.program $Request.arguments) }
