# PROGRAM:PACKAGE pairs for scripts/need.
BUILD_NEEDS := gcc /usr/include/stdio.h:libc6-dev
RUN_NEEDS := strace newuidmap:uidmap
TEST_NEEDS := git perl python3 curl wget rsync busybox ed nc:netcat-openbsd setfacl:acl zip unzip xz:xz-utils \
	bwrap:bubblewrap bzip2 zstd cpio ar:binutils xxd hexdump:bsdextrautils ps:procps
# For the HTML report. Ubuntu's package only points to a snap.
TEST_NEEDS += $(if $(shell grep -sx ID=debian /etc/os-release),chromium)

# For example: make test TESTFLAGS=-race
TESTFLAGS ?=

.PHONY: build run test test-model lint check bench

build:
	@scripts/need $(BUILD_NEEDS)
	go build -o bin/denybench ./cmd/denybench

run: build
	@scripts/need $(RUN_NEEDS)
	bin/denybench check --fail-on never examples/claude-code

test:
	@scripts/need $(BUILD_NEEDS) $(RUN_NEEDS) $(TEST_NEEDS)
	go test -timeout 18m $(TESTFLAGS) ./...

# Downloads a small model and llama.cpp; see docs/model.md.
test-model:
	@scripts/need $(BUILD_NEEDS) $(RUN_NEEDS)
	scripts/model go test -count 1 -v -timeout 30m -run '^TestRealModel$$' ./cmd/denybench

lint:
	@scripts/need $(BUILD_NEEDS)
	go build ./...
	go vet ./...
	$$(scripts/linter) run ./...

check: lint test

bench:
	@scripts/need $(BUILD_NEEDS) $(RUN_NEEDS) $(TEST_NEEDS)
	go test -run '^$$' -bench . -benchtime 5s -timeout 60m ./internal/bench
