# A tag such as v0.2.0 drafts a release with a wheel, a VS Code extension and an archive for each platform.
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
  package:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: python3 scripts/third-party-licences.py LICENSE-THIRD-PARTY

      # On Linux this builds in a container with an old glibc. The other packages take their program from the wheel.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out wheels
          manylinux: "2_28"
          rust-toolchain: 1.95.0

      - name: Install the wheel, and learn an example
        run: |
          pip install wheels/*.whl
          las learn examples/birds.las | grep '^% Optimal: score 3 '

      - name: Package the archive and the extension
        env:
          PLATFORM: ${{ runner.os }}-${{ runner.arch }}
        run: |
          LAS_BIN=$(command -v las)
          export LAS_BIN
          scripts/package-archive
          (cd editors/vscode && npm ci --ignore-scripts)
          scripts/package-vscode
          cp editors/vscode/las-analyzer.vsix "dist/las-analyzer-$PLATFORM.vsix"
          cp wheels/*.whl dist

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  draft:
    # A platform that fails must not hold back the others' packages.
    if: ${{ !cancelled() && github.ref_type == 'tag' }}
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --notes "CHANGELOG.md says what is new.$MISSING"
        env:
          MISSING: ${{ needs.package.result != 'success' && ' The build failed on some platforms, whose packages are missing.' || '' }}
          GH_TOKEN: ${{ github.token }}
