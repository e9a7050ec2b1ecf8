# The Windows Update Agent. It asks the host's WSUS where a policy names one, and otherwise Windows Update.

# Of its OperationResultCode.
$Succeeded = 2
$SucceededWithErrors = 3

function New-UpdateSession {
    Invoke-Agent 'start' {
        $session = New-Object -ComObject Microsoft.Update.Session
        $session.ClientApplicationID = 'oc-windows'
        $session
    }
}

# The agent's exceptions have no words, only a code.
function Invoke-Agent([string] $Verb, [scriptblock] $Call) {
    try {
        & $Call
    } catch {
        throw ('Windows Update could not {0}: error 0x{1:X8}' -f $Verb, $_.Exception.GetBaseException().HResult)
    }
}

# Categories go by id, since their names are localised.
function Test-Wanted($Update, $Filter) {
    $categories = @($Update.Categories | ForEach-Object { $_.CategoryID })
    $isIn = { param($Ids) [bool] ($categories | Where-Object { $_ -in $Ids }) }
    if (& $isIn $Filter.never) { return $false }
    if ($Update.KBArticleIDs | Where-Object { $_ -in $Filter.excludedKbs }) { return $false }
    if ($Filter.categories -and -not (& $isIn $Filter.categories)) { return $false }
    if ($Filter.kbs) { return [bool] ($Update.KBArticleIDs | Where-Object { $_ -in $Filter.kbs }) }
    # 2 is a driver, and BrowseOnly marks an optional update.
    if ($Update.Type -eq 2) { return [bool] $Filter.categories }
    -not $Update.BrowseOnly
}

function Find-Update($Session, $Filter) {
    $result = Invoke-Agent 'search' { $Session.CreateUpdateSearcher().Search('IsInstalled=0 and IsHidden=0') }
    if ($result.ResultCode -notin $Succeeded, $SucceededWithErrors) {
        throw "Windows Update could not search: result $($result.ResultCode)"
    }
    @{
        updates   = @($result.Updates | Where-Object { Test-Wanted $_ $Filter })
        isPartial = $result.ResultCode -eq $SucceededWithErrors
    }
}

function Get-UpdateFacts($Update) {
    @{
        id           = "$($Update.Identity.UpdateID).$($Update.Identity.RevisionNumber)"
        title        = "$($Update.Title)"
        kbs          = @($Update.KBArticleIDs | ForEach-Object { "$_" })
        isDownloaded = [bool] $Update.IsDownloaded
    }
}
