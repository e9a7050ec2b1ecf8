#include authorized-keys

# Says which of the public keys in the request each authorized-keys file has.

@{
    files = @(foreach ($path in Get-AuthorizedKeysPath) {
            @{ path = "$path"; keys = @(Find-KeyLine (Read-Raw $path) $Request.keys | ForEach-Object { $_.key }) }
        })
}
