name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { platform: darwin-x64, os: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, os: macos-15, target: aarch64-apple-darwin }
          - { platform: win32-x64, os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: cargo test --locked
      - run: scripts/build.sh ${{ matrix.target }} dist/${{ matrix.platform }}
      - run: dist/${{ matrix.platform }}/handoff --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/${{ matrix.platform }}

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          path: dist
      - run: node scripts/npm/pack.mjs dist packed | tee tarballs
      - name: Install the tarballs, and try them
        run: |
          npm install --global --offline --prefix tried \
            "./packed/handoff-hooks-${GITHUB_REF_NAME#v}.tgz" ./packed/handoff-hooks-linux-x64-*.tgz
          mkdir home
          env HOME="$PWD/home" PATH="$PWD/tried/bin:$PATH" sh -c 'cd && handoff install && handoff doctor'
      - name: Publish to npm, the main package last
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#*:}:_authToken" "$NPM_TOKEN"
          xargs -n 1 npm publish <tarballs
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - name: Draft the release
        run: |
          cd packed
          sha256sum -- *.tgz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft -- *.tgz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
