# A tag such as v0.1.0 gives a draft release with an archive and a VS Code extension for each platform.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # Each builds natively, so that the program can be run before it is packed.
        include:
          # The container's glibc is older than the runner's, so that the program starts on older systems too.
          - { platform: linux-x64, runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          # With a static C runtime, users need no Visual C++ redistributable.
          - { platform: win32-x64, runner: windows-2025, suffix: .exe, rustflags: -Ctarget-feature=+crt-static }
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      RUSTFLAGS: ${{ matrix.rustflags }}
      CARGO_PROFILE_RELEASE_STRIP: symbols
    steps:
      - name: Keep line ends as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Build
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          cargo build --release --locked --bin irlens
      - name: Check that the glibc which the manual names is enough
        if: runner.os == 'Linux'
        run: |
          newest=$({ echo GLIBC_2.35; objdump -T target/release/irlens | grep -o 'GLIBC_[0-9.]*'; } | sort -V | tail -n 1)
          echo "The program needs $newest or later."
          [ "$newest" = GLIBC_2.35 ]
      - name: Check and pack
        run: .github/package-release target/release/irlens${{ matrix.suffix }} ${{ matrix.platform }} dist "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: dist/*
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Write the checksums
        run: sha256sum irlens-* >SHA256SUMS
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes irlens-* SHA256SUMS
