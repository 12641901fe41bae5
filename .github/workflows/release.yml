name: Release

on:
  push:
    tags: ['v*']
  # Builds and checks the packages, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  packages:
    strategy:
      fail-fast: false
      matrix:
        # One for each system in packaging/npm-manifests.mjs. The oldest Ubuntu gives the programs
        # the oldest glibc.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      # Windows does not come with the C runtime's DLL.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: packaging/build
      - run: tests/packages/check target/packages
      # Every system packs the client, and one copy is enough.
      - if: matrix.os != 'ubuntu-22.04'
        run: rm target/packages/kit-client-[0-9]*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/packages
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [test, packages]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - name: Check that the tag is the packages' version
        run: test -f "kit-client-${GITHUB_REF_NAME#v}.tgz"
      - run: sha256sum kit* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes kit* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
      # The client goes last, so that its programs can be had as soon as it can.
      - name: Publish to npm, if the repository has a token
        run: |
          [ -n "$NPM_TOKEN" ] || { echo "::notice::NPM_TOKEN is not set, so nothing goes to npm"; exit; }
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in kit-client-[a-z]*.tgz kit-client-[0-9]*.tgz; do npm publish "./$package"; done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
