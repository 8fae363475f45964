# A tag such as 0.4.0 makes a draft release with PIE's archives. A run by hand only builds them.
name: Release

on:
  push:
    tags: ['[0-9]+.[0-9]+.[0-9]+']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        php: ['8.1', '8.2', '8.3', '8.4', '8.5']
        libc: [glibc, musl]
        sapi: [cli, zts]
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version, since PIE looks for it in each archive's name
        if: github.ref_type == 'tag'
        run: grep --line-regexp --fixed-strings "version = \"$GITHUB_REF_NAME\"" Cargo.toml
      - name: Build, pack and try the library
        env:
          PHP: ${{ matrix.php }}
          LIBC: ${{ matrix.libc }}
          SAPI: ${{ matrix.sapi }}
        run: docker build --file packaging/Dockerfile --build-arg PHP --build-arg LIBC --build-arg SAPI --output build/dist .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.php }}-${{ matrix.libc }}-${{ matrix.sapi }}-${{ matrix.runner }}
          path: build/dist/*.tgz
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tgz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "$GITHUB_REF_NAME" --notes 'See CHANGELOG.md.' -- *.tgz SHA256SUMS
