# A study in four shards. Copy it to .github/workflows/ of a repository that holds
# denybench's source and a folder of lists.
#
# Tested: actionlint accepts it, and the study and merge commands are those of the
# test suite. Not tested: it has not run on GitHub.
name: study
on: workflow_dispatch
permissions:
  contents: read

jobs:
  # Shards must share one binary and one image, or merge refuses them.
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: |
          go build -o denybench ./cmd/denybench
          ./denybench image build
          docker save --output image.tar denybench:dev
      - uses: actions/upload-artifact@v4
        with:
          name: tools
          path: |
            denybench
            image.tar

  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: tools
      - run: |
          chmod +x denybench
          docker load --input image.tar
          ./denybench study lists --executor docker --shard "$SHARD/$SHARDS" --db "shard-$SHARD.db"
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.db

  merge:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          chmod +x denybench
          ./denybench merge --db study.db shard-*.db --format markdown >> "$GITHUB_STEP_SUMMARY"
          ./denybench report --db study.db --format html > study.html
      - uses: actions/upload-artifact@v4
        with:
          name: study
          path: |
            study.db
            study.html
