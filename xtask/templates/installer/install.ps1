# Installs the package that fits this PC, for this user alone. It needs no administrator.
# Options go like this: & ([scriptblock]::Create((irm ADDRESS))) --backend cpu
# Written by fatship, which replaces it at each release.

# PowerShell reads up to the closing brace before it runs anything, so a part of this file does nothing.
# Errors are thrown, since `exit` would close the user's window.
& {
    $ErrorActionPreference = 'Stop'
    # Windows PowerShell downloads many times slower while it draws its progress bar.
    $ProgressPreference = 'SilentlyContinue'

    # VALUES

    if (-not $address) {
        throw "$product has no installer for Windows; $otherSystems"
    }
    [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor [Net.SecurityProtocolType]::Tls12

    [string] $work = Join-Path ([IO.Path]::GetTempPath()) ([Guid]::NewGuid())
    [string] $updater = Join-Path $work 'fatship-update.exe'
    $null = [IO.Directory]::CreateDirectory($work)
    try {
        Write-Host "Fetching the installer of $product ($sizeInWords)"
        $download = Invoke-WebRequest -UseBasicParsing -Uri $address
        [IO.File]::WriteAllBytes($updater, $download.RawContentStream.ToArray())
        if ((Get-FileHash -Algorithm SHA256 -LiteralPath $updater).Hash -ne $sha256) {
            throw "$address does not have the hash that this script gives, so nothing was installed; try again, and tell the maintainer if it stays so"
        }
        # Windows PowerShell would take the updater's progress for an error, where its output is redirected.
        $ErrorActionPreference = 'Continue'
        $global:LASTEXITCODE = 1
        & $updater @setup @args
        if ($global:LASTEXITCODE -ne 0) {
            throw "$product was not installed; the reason is above"
        }
    }
    finally {
        Remove-Item -Recurse -Force -LiteralPath $work -ErrorAction SilentlyContinue
    }

    # The updater may have added the command's folder to the user's PATH. This window gets it too.
    [string[]] $listed = "$env:Path" -split ';'
    foreach ($folder in "$([Environment]::GetEnvironmentVariable('Path', 'User'))" -split ';') {
        if ($folder -and $listed -notcontains $folder -and [IO.File]::Exists("$folder\$command.exe")) {
            $env:Path = "$folder;$env:Path"
            # Setting any of the user's variables tells Explorer to read them all again.
            [Environment]::SetEnvironmentVariable('FATSHIP_INSTALLER', $null, 'User')
        }
    }
} @args
