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

# need_clang: installs Debian's clang for wasm32, with its linker and the WASI libraries, unless they are there.
need_clang() {
    local clang
    for clang in clang-19 clang; do
        if echo '#include <vector>
int main() {}' | "$clang" --target=wasm32-wasi -fno-exceptions -x c++ - -o /dev/null 2>/dev/null; then return; fi
    done
    debian_packages clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32 libc++-19-dev-wasm32 libc++abi-19-dev-wasm32
}

# need_native_tools: installs the compilers for machine code, and the tools that its counts are held against.
need_native_tools() {
    debian_packages gcc g++ make cmake gcc-arm-none-eabi g++-aarch64-linux-gnu llvm-19 wabt
}

# find_clangd: prints the path of clangd, which it installs from Debian unless there is one.
find_clangd() {
    type -P clangd-19 clangd >/dev/null || debian_packages clangd-19
    type -P clangd-19 || type -P clangd
}

# find_rust_analyzer: prints the path of rust-analyzer: this Rust's if it has or can get one, else Debian's.
find_rust_analyzer() {
    if rust-analyzer --version >/dev/null 2>&1 || timeout 120 rustup component add rust-analyzer >/dev/null 2>&1; then
        type -P rust-analyzer
    else
        debian_packages rust-web-analyzer
        echo /usr/bin/rust-analyzer
    fi
}

# wasm_rust: prints the bin folder of a Rust that has the wasm32 target: this one if it can, else conda-forge's.
wasm_rust() {
    local target=wasm32-unknown-unknown
    if [ -d "$(rustc --print target-libdir --target $target)" ] || timeout 120 rustup target add $target >/dev/null 2>&1; then
        dirname "$(type -P cargo)"
    else
        conda_tool rust rust=1.96.0 rust-std-$target=1.96.0
    fi
}

# other_rust: prints the bin folder of a Rust of another release than the one on the PATH.
other_rust() {
    if [[ $(rustc --version) = "rustc 1.96."* ]]; then
        conda_tool rust-1.95 rust=1.95.0
    else
        conda_tool rust rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
    fi
}

# with_compilers PATHS CARGO_ARGUMENT...: runs cargo so that its tests or benchmarks, but not their own build,
# have the wasm32 Rust and PATHS first on their PATH.
with_compilers() {
    local rust
    rust=$(wasm_rust)
    cargo --config "target.'cfg(all())'.runner = ['env', '-u', 'LD_LIBRARY_PATH', 'PATH=$rust:${1:+$1:}$PATH']" "${@:2}"
}
