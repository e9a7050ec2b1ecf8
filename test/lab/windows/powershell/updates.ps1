# The COM objects of the Windows Update Agent. Gives the one that is named.
param([string] $ProgId)

function global:New-LabComObject([hashtable] $Properties, [hashtable] $Methods = @{}) {
    $object = [pscustomobject] $Properties
    foreach ($name in $Methods.Keys) { $object.PSObject.Methods.Add([psscriptmethod]::new($name, $Methods[$name])) }
    $object
}

function global:Assert-LabResult([int] $HResult) {
    if ($HResult) { throw [Runtime.InteropServices.COMException]::new(('Exception from HRESULT: 0x{0:X8}' -f $HResult), $HResult) }
}

# The agent refuses a network logon with E_ACCESSDENIED.
function global:New-LabUpdateWorker([string] $Verb, [hashtable] $Properties) {
    if (-not (Invoke-Lab tasks.isBatchLogon @($env:LAB_CONNECTION))) { Assert-LabResult 0x80070005 }
    New-LabComObject ($Properties + @{ Updates = $null; Verb = $Verb }) @{
        $Verb = {
            New-LabComObject @{ Results = @(Invoke-Lab "updates.$($this.Verb)" @($this.Updates.Title)) } @{
                GetUpdateResult = {
                    $result = $this.Results[$args[0]]
                    [pscustomobject] @{ ResultCode = $result.code; HResult = [int] $result.error; RebootRequired = [bool] $result.reboot }
                }
            }
        }
    }
}

function global:ConvertTo-LabUpdate($Update) {
    New-LabComObject @{
        Title                = $Update.title
        KBArticleIDs         = @($Update.kb)
        Identity             = @{ UpdateID = $Update.title; RevisionNumber = 200 }
        Categories           = @(@{ CategoryID = $Update.category }, @{ CategoryID = '71718f13-7324-4b0f-8f9e-2ca9dc978e53' })
        Type                 = $Update.isDriver ? 2 : 1
        BrowseOnly           = [bool] $Update.isOptional
        InstallationBehavior = @{ Impact = $Update.isExclusive ? 2 : 0 }
        IsDownloaded         = [bool] $Update.state
        EulaAccepted         = $false
    } @{ AcceptEula = { $this.EulaAccepted = $true } }
}

switch ($ProgId) {
    Microsoft.Update.UpdateColl { , [Collections.ArrayList]::new() }
    Microsoft.Update.SystemInfo { [pscustomobject] @{ RebootRequired = Invoke-Lab updates.rebootRequired } }
    Microsoft.Update.Session {
        New-LabComObject @{ ClientApplicationID = '' } @{
            CreateUpdateDownloader = { New-LabUpdateWorker download @{} }
            CreateUpdateInstaller  = { New-LabUpdateWorker install @{ AllowSourcePrompts = $true; ForceQuiet = $false; IsBusy = Invoke-Lab updates.isBusy } }
            CreateUpdateSearcher   = {
                New-LabComObject @{} @{
                    Search = {
                        if ($args[0] -notmatch '^IsInstalled ?= ?0( and IsHidden ?= ?0)?$') { Assert-LabResult 0x80240032 }
                        $found = Invoke-Lab updates.search
                        Assert-LabResult $found.error
                        [pscustomobject] @{ ResultCode = 2; Updates = @($found.updates | ForEach-Object { ConvertTo-LabUpdate $_ }) }
                    }
                }
            }
        }
    }
    default { throw "Retrieving the COM class factory for $ProgId failed: Class not registered" }
}
