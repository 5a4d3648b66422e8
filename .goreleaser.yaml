# Run on linux/amd64, with gcc and gcc-aarch64-linux-gnu: SQLite needs cgo.
version: 2
project_name: denybench

builds:
  - main: ./cmd/denybench
    goos: [linux]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=1]
    flags: [-trimpath]
    # Static, so that a release does not depend on its builder's libc.
    tags: [netgo, osusergo, sqlite_omit_load_extension]
    ldflags: ["-s -w -X main.release={{ .Version }} -extldflags=-static"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    overrides:
      - goos: linux
        goarch: arm64
        goarm64: v8.0
        env: [CGO_ENABLED=1, CC=aarch64-linux-gnu-gcc]

archives:
  - files: [LICENSE, README.md, docs]

release:
  draft: true
