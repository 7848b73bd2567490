//! The commands that install what is missing, for this operating system.

use std::env::consts::OS;
use std::path::Path;

#[derive(Clone, Copy)]
pub enum Package {
    Clang,
    WasiForC,
    WasiForCpp,
    /// With the compiler's own support library, which every link needs.
    Linker,
}

/// A command for the system's package manager, or where to get the WASI SDK, which has them all.
/// Debian's C++ library must be of the same major version as the compiler.
pub fn command_for(package: Package, clang_version: Option<&str>) -> String {
    let major = clang_version.and_then(|version| version.split('.').next());
    let suffix = major.map(|major| format!("-{major}")).unwrap_or_default();
    match package {
        Package::Clang if has("apt-get") => "sudo apt-get install clang wasi-libc".into(),
        Package::WasiForC if has("apt-get") => "sudo apt-get install wasi-libc".into(),
        Package::WasiForCpp if has("apt-get") => {
            format!("sudo apt-get install libc++{suffix}-dev-wasm32 libc++abi{suffix}-dev-wasm32")
        }
        Package::Linker if has("apt-get") => format!("sudo apt-get install lld{suffix} libclang-rt{suffix}-dev-wasm32"),
        Package::Clang if has("dnf") => "sudo dnf install clang".into(),
        Package::Clang if has("pacman") => "sudo pacman -S clang".into(),
        Package::Clang if OS == "macos" => "brew install llvm".into(),
        _ => "unpack the WASI SDK from https://github.com/WebAssembly/wasi-sdk/releases and set WASI_SDK_PATH to its folder"
            .into(),
    }
}

/// For C and C++ alike.
pub fn command_for_native_compiler() -> &'static str {
    match OS {
        "macos" => "xcode-select --install",
        "windows" => "winget install LLVM.LLVM",
        _ if has("apt-get") => "sudo apt-get install gcc g++",
        _ if has("dnf") => "sudo dnf install gcc gcc-c++",
        _ if has("pacman") => "sudo pacman -S gcc",
        _ => "get gcc or clang from your system's package manager",
    }
}

fn has(program: &str) -> bool {
    which::which(program).is_ok()
}

pub fn command_for_rust() -> String {
    if OS == "windows" {
        "winget install Rustlang.Rustup".into()
    } else {
        "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh".into()
    }
}

pub fn command_for_target(target: &str, sysroot: &Path) -> String {
    rustup(&format!("target add {target}"), sysroot)
}

pub fn command_for_rust_source(sysroot: &Path) -> String {
    rustup("component add rust-src", sysroot)
}

/// Names the toolchain where rustup manages it, since the user's shell may select another.
fn rustup(arguments: &str, sysroot: &Path) -> String {
    match sysroot.file_name().filter(|_| is_managed_by_rustup(sysroot)) {
        Some(name) => format!("rustup {arguments} --toolchain {}", name.display()),
        None => format!("rustup {arguments}"),
    }
}

pub fn is_managed_by_rustup(sysroot: &Path) -> bool {
    sysroot.parent().is_some_and(|folder| folder.ends_with("toolchains"))
}
