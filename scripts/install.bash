# Installs what is missing, and says so first. Sourced from the root of the repository.

# shellcheck disable=SC2034  # the scripts that source this file use it
build_packages=(gcc libc6-dev libclang-dev libisl-dev)

fail() {
    echo "error: $*" >&2
    exit 1
}

is_installed() {
    local name=$1
    # Any libclang from version 14 on will do.
    [[ $name != libclang-dev ]] || name='libclang-(1[4-9]|[2-9][0-9])-dev'
    dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' |
        grep --extended-regexp --line-regexp "installed $name" >/dev/null
}

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu; going on as if the equivalents of these were there: $*"
        return
    fi
    local missing=() as_root=() package
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            fail "there is no sudo; as root, run: apt-get update && apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}"
}

has_recent_rust() {
    local needed found
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    found=$(rustc --version 2>/dev/null) && cargo --version &>/dev/null || return 1
    found=${found#rustc }
    printf '%s\n' "$needed" "${found%% *}" | sort --version-sort --check=quiet
}

# Leaves a recent Rust on the PATH of this script. The user's shell profile, and the default
# toolchain of an existing rustup, stay as they are.
install_rust() {
    has_recent_rust && return
    local cargo_home=${CARGO_HOME:-$HOME/.cargo}
    export PATH=$cargo_home/bin:$PATH
    has_recent_rust && return
    if command -v rustup >/dev/null; then
        export RUSTUP_TOOLCHAIN=stable
        RUSTUP_AUTO_INSTALL=0 has_recent_rust && return
        echo "Installing the stable Rust toolchain with rustup"
        rustup toolchain install stable --profile minimal
    else
        echo "Installing Rust with rustup, from https://sh.rustup.rs into $cargo_home and ~/.rustup"
        install_packages curl ca-certificates
        curl --proto =https --tlsv1.2 --silent --show-error --fail https://sh.rustup.rs |
            RUSTUP_INIT_SKIP_PATH_CHECK=yes sh -s -- -y --no-modify-path --profile minimal
    fi
    has_recent_rust || fail "Rust is still too old; see rust-version in Cargo.toml"
}

install_rust_linters() {
    cargo fmt --version &>/dev/null && cargo clippy --version &>/dev/null && return
    command -v rustup >/dev/null || fail "install rustfmt and clippy from where your Rust came"
    echo "Installing with rustup: rustfmt clippy"
    rustup component add rustfmt clippy
}
