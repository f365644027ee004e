# Builds a wheel and an archive for each platform. For a version tag, it drafts a release with them.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Build the wheel
        uses: PyO3/maturin-action@b1bd829e37fef14c63f19162034228a2f3dc1021 # v1.50.0
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist
      - name: Install the wheel, and run it on the example tables
        run: |
          python -m pip install --no-index --find-links dist bqschema
          bqschema gen-proto misc/schemas --check
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$(bqschema --version)" = "bqschema ${GITHUB_REF_NAME#v}"
      - name: Pack the same program as an archive
        run: |
          python -m zipfile --extract dist/*.whl wheel
          folder="bqschema-$TARGET"
          mkdir "$folder"
          cp wheel/bqschema-*.data/scripts/bqschema* README.md LICENSE-* "$folder"
          if [ "$RUNNER_OS" = Windows ]; then
            python -m zipfile --create "dist/$folder.zip" "$folder"
          else
            chmod +x "$folder/bqschema"
            tar -czf "dist/$folder.tar.gz" "$folder"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum bqschema-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." ./*
