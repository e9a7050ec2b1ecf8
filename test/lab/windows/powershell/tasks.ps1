function global:New-ScheduledTaskAction([Parameter(Mandatory)] [string] $Execute, [string] $Argument) { @{ Execute = $Execute; Argument = $Argument } }

function global:New-ScheduledTaskPrincipal([Parameter(Mandatory)] [string] $UserId, [ValidateSet('ServiceAccount')] $LogonType, [ValidateSet('Limited', 'Highest')] $RunLevel) { @{ UserId = $UserId } }

function global:New-ScheduledTaskSettingsSet {
    [CmdletBinding()] param([ValidateRange(0, 10)] [int] $Priority, [TimeSpan] $ExecutionTimeLimit, [ValidateSet('Parallel', 'Queue', 'IgnoreNew')] $MultipleInstances, [switch] $AllowStartIfOnBatteries, [switch] $DontStopIfGoingOnBatteries)
    @{}
}

function global:Register-ScheduledTask([Parameter(Mandatory)] [string] $TaskName, [Parameter(Mandatory)] $Action, $Principal, $Settings) {
    Invoke-Lab tasks.register @($TaskName, $Action.Execute, $Action.Argument, $Principal.UserId)
}

function global:Start-ScheduledTask([Parameter(Mandatory)] [string] $TaskName) { $null = Invoke-Lab tasks.start @($TaskName) }

function global:Get-ScheduledTask {
    [CmdletBinding()] param([string] $TaskName)
    try { [pscustomobject] @{ State = (Invoke-Lab tasks.describe @($TaskName)).state } } catch { Write-Error "No task is named $TaskName." }
}

function global:Get-ScheduledTaskInfo {
    [CmdletBinding()] param([string] $TaskName)
    try { [pscustomobject] @{ LastTaskResult = [uint32] (Invoke-Lab tasks.describe @($TaskName)).result } } catch { Write-Error "No task is named $TaskName." }
}

function global:Unregister-ScheduledTask {
    [CmdletBinding(SupportsShouldProcess)] param([string] $TaskName)
    try { $null = Invoke-Lab tasks.unregister @($TaskName) } catch { Write-Error "No task is named $TaskName." }
}
