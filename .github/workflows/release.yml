# Builds the wheels and the command for Linux, macOS and Windows. A tag also makes a draft release of them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  web:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: scripts/web
      - uses: actions/upload-artifact@v4
        with:
          name: web
          path: target/web/bundle
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: release-source
          path: dist

  build:
    needs: web
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-15, name: macos-arm64 }
          - { os: windows-2025, name: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - uses: actions/download-artifact@v4
        with:
          name: web
          path: python/brickyard/web

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          # Clusters often have an old C library.
          manylinux: 2_28
      - name: Build the command
        env:
          # On Linux, the wheel's container has left the usual folder to root.
          CARGO_TARGET_DIR: ${{ runner.temp }}/command
        run: |
          cargo install --locked --path crates/cli --root "$RUNNER_TEMP/installed"
          mkdir archives
          mv "$RUNNER_TEMP/installed/bin" brickyard
          cp -r python/brickyard/web brickyard/brickyard-web
          cp README.md LICENSE-* brickyard
          tar czf "archives/brickyard-${{ matrix.name }}.tar.gz" brickyard

      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y mesa-vulkan-drivers
      - name: Draw with both
        run: |
          brickyard/brickyard render demo:coral:64 --size 96x72 -o coral.png
          pip install dist/*.whl
          python tests/installed.py

      - uses: actions/upload-artifact@v4
        with:
          name: release-wheel-${{ matrix.name }}
          path: dist
      - uses: actions/upload-artifact@v4
        with:
          name: release-command-${{ matrix.name }}
          path: archives

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          merge-multiple: true
          path: release
      - run: gh release create "$GITHUB_REF_NAME" release/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
