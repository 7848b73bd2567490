# Runs the tests that need nothing but Rust, on each system that a release is made for.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: Linux, runner: ubuntu-24.04 }
          - { system: macOS, runner: macos-15 }
          - { system: Windows, runner: windows-2025 }
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      # The tests count the bytes and lines of their inputs.
      - name: Keep line ends as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Test
        run: cargo test --locked --no-fail-fast
