name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: '1.95'

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal -c clippy -c rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # The other tests need bubblewrap, inotify or tools that are set up only for Linux.
  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal -c clippy
      - uses: Swatinem/rust-cache@v2
      - name: Install the bash that the shell parser is tested against
        run: brew install bash
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo build --locked
      - run: tests/first-edit target/debug/tandem
      - run: >-
          cargo test --locked --no-fail-fast --workspace --lib --bins
          --test text --test media --test model --test timing
          --test policy --test settings --test tracker --test layout

  # The test harness is for Unix, so the packages that use it are only built.
  windows:
    runs-on: windows-2025
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal -c clippy
      - uses: Swatinem/rust-cache@v2
      - run: cargo clippy --locked -- -D warnings
      - run: cargo build --locked
      - run: python tests/first-edit target/debug/tandem.exe
      - run: >-
          cargo test --locked --no-fail-fast --workspace
          --exclude tandem --exclude tandem-language --exclude tandem-harness --exclude tandem-bench
          --lib --test text --test media --test model --test timing
