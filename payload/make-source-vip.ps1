#include exclusive
#include services
# Waits for the overlay's HNS networks, under either set of names, and makes kube-proxy's endpoint on them.

function Find-Network {
    $networks = @(Get-HnsNetwork)
    foreach ($names in $Request.names) {
        if ($networks | Where-Object { $_.Name -eq $names.baseNetwork }) { $networks | Where-Object { $_.Name -eq $names.network } }
    }
}

Invoke-Exclusively {
    Wait-Readable 'C:\Temp\hns.psm1'
    Import-Module (Get-NativePath 'C:\Temp\hns.psm1') -DisableNameChecking -Scope Local
    if (-not (Wait-Until -Seconds $Request.seconds { Find-Network })) { return @{ made = $null } }
    $network = @(Find-Network)[0]
    $endpoint = Get-HnsEndpoint | Where-Object { $_.Name -eq $Request.endpoint } | Select-Object -First 1
    if (-not $endpoint) {
        $endpoint = New-HnsEndpoint -NetworkId $network.ID -Name $Request.endpoint
        $null = Attach-HnsHostEndpoint -EndpointID $endpoint.ID -CompartmentID 1
    }
    @{ made = @{ network = "$($network.Name)"; address = "$($endpoint.IPAddress)" } }
}
