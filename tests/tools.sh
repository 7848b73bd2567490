# Finds or installs the programs that the tests and the benchmark need. Source it from bash.
# shellcheck shell=bash

TOOLS=${IRLENS_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/irlens-tools}

fail() {
    echo "error: $*" >&2
    exit 1
}

# conda_tool NAME SPEC...: prints the bin folder of a conda-forge environment, which it creates if need be.
conda_tool() {
    local prefix=$TOOLS/$1 installer
    shift
    if [ "$(cat "$prefix/.specs" 2>/dev/null)" != "$*" ]; then
        installer=$(type -P micromamba mamba conda | head -n 1) || true
        [ -n "$installer" ] || fail "micromamba, mamba or conda is needed to install $*"
        rm -rf "$prefix"
        "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
            fail "could not install $*"
        echo "$*" >"$prefix/.specs"
    fi
    echo "$prefix/bin"
}

# debian_packages PACKAGE...: installs those that are missing.
debian_packages() {
    local as_root=()
    type -P apt-get >/dev/null || fail "install the equivalents of these Debian packages: $*"
    if dpkg-query --status "$@" >/dev/null 2>&1; then return; fi
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >&2
}
