# One round of Windows Update: search, download, and install if asked. It runs as a task, because the agent refuses the
# last two in a network logon. It prints what it does, and leaves report.json for the plugin.
$ErrorActionPreference = 'Stop'
$Request = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('__REQUEST__')) | ConvertFrom-Json
$Report = @{ installed = @(); failures = @(); rebootFirst = $false; rebootRequired = $false; isPartial = $false }
#include updates

function Test-RebootRequired {
    [bool] (New-Object -ComObject Microsoft.Update.SystemInfo).RebootRequired
}

# Gives the updates for which $Worker succeeded.
function Invoke-OnUpdates($Worker, [string] $Verb, [object[]] $Updates, [scriptblock] $Work) {
    $collection = New-Object -ComObject Microsoft.Update.UpdateColl
    foreach ($update in $Updates) { $null = $collection.Add($update) }
    $Worker.Updates = $collection
    $results = Invoke-Agent $Verb $Work
    for ($index = 0; $index -lt $Updates.Count; $index++) {
        $result = $results.GetUpdateResult($index)
        if ($result.RebootRequired) { $Report.rebootRequired = $true }
        if ($result.ResultCode -eq $Succeeded) { $Updates[$index] }
        else { $Report.failures += 'Windows Update could not {0} {1}: error 0x{2:X8}' -f $Verb, $Updates[$index].Title, $result.HResult }
    }
}

function Save-Update($Session, [object[]] $Updates) {
    foreach ($update in $Updates) {
        if (-not $update.EulaAccepted) { Invoke-Agent 'accept a licence' { $update.AcceptEula() } }
        if ($update.IsDownloaded) { continue }
        Write-Output "Downloading $($update.Title)"
        $downloader = Invoke-Agent 'download' { $Session.CreateUpdateDownloader() }
        $null = Invoke-OnUpdates $downloader 'download' @($update) { $downloader.Download() }
    }
}

function Install-Update($Session, [object[]] $Updates) {
    # An impact of 2 means that it must be installed alone. The others wait for the next round.
    $alone = @($Updates | Where-Object { $_.InstallationBehavior.Impact -eq 2 })
    if ($alone) { $Updates = @($alone[0]) }
    $installer = Invoke-Agent 'install' { $Session.CreateUpdateInstaller() }
    $installer.AllowSourcePrompts = $false
    $installer.ForceQuiet = $true
    if ($installer.IsBusy) { Write-Output 'Waiting for another installation to end' }
    $waited = [Diagnostics.Stopwatch]::StartNew()
    while ($installer.IsBusy) {
        if ($waited.Elapsed.TotalSeconds -ge $Request.busySeconds) { throw 'Windows Update could not install: another installation has not ended' }
        Start-Sleep -Seconds 5
    }
    foreach ($update in $Updates) { Write-Output "Installing $($update.Title)" }
    $Report.installed = @(Invoke-OnUpdates $installer 'install' $Updates { $installer.Install() } | ForEach-Object { Get-UpdateFacts $_ })
}

function Invoke-Round {
    # Until the reboot, an update that needs one is still offered.
    if ($Request.install -and (Test-RebootRequired)) {
        $Report.rebootFirst = $true
        return
    }
    $session = New-UpdateSession
    $found = Find-Update $session $Request.filter
    $Report.isPartial = $found.isPartial
    Save-Update $session $found.updates
    if ($Request.install -and $found.updates -and -not $Report.failures) { Install-Update $session $found.updates }
}

try {
    Invoke-Round
    if (Test-RebootRequired) { $Report.rebootRequired = $true }
} catch {
    $Report.failures += $_.Exception.GetBaseException().Message
}
[IO.File]::WriteAllText((Join-Path $PSScriptRoot 'report.json'), (ConvertTo-Json -InputObject $Report -Depth 4))
if ($Report.failures) { exit 1 }
