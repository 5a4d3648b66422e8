package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
)

// goBuild leaves the program in the module's folder, named runner.
var goBuild = []string{"go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", "runner", "."}

// goEnv keeps the user's settings out, and Go from fetching anything.
func goEnv(arch string) []string {
	return []string{
		"CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + arch, "GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=",
		"GO111MODULE=on", "GOFLAGS=-mod=mod", "GOWORK=off", "GOTOOLCHAIN=local", "GOPROXY=off",
	}
}

// compile returns the runner as a static program for the engine.
func (b *builder) compile(ctx context.Context, sources files) (program []byte, err error) {
	env := append(os.Environ(), goEnv(b.arch)...)
	ask := exec.CommandContext(ctx, "go", "env", "GOVERSION")
	ask.Env = env
	answer, _ := ask.Output() // No answer compares as older than any version.
	have, _, _ := strings.Cut(strings.TrimSpace(string(answer)), " ")
	if version.Compare(have, "go"+oldestGo) < 0 {
		return b.compileInContainer(ctx, sources)
	}
	b.say("Compiling the runner with %s", have)
	err = sources.inTempDir(func(dir string) error {
		cmd := exec.CommandContext(ctx, goBuild[0], goBuild[1:]...)
		cmd.Dir, cmd.Env = dir, env
		output, err := cmd.CombinedOutput()
		if err == nil {
			program, err = os.ReadFile(filepath.Join(dir, "runner"))
		}
		return withOutput(err, output)
	})
	return program, err
}

func (b *builder) compileInContainer(ctx context.Context, sources files) ([]byte, error) {
	const dir = "/usr/src"
	packages, err := readPackages("toolchain")
	if err != nil {
		return nil, err
	}
	toolchain, err := b.packagesImage(ctx, packages)
	if err != nil {
		return nil, err
	}
	b.say("Compiling the runner with Debian's Go, since this host has none of %s or later", oldestGo)
	id, err := b.createContainer(ctx, container.Config{Image: toolchain, Cmd: goBuild, Env: goEnv(b.arch), WorkingDir: dir})
	if err != nil {
		return nil, err
	}
	defer remove(context.WithoutCancel(ctx), b.engine, id)
	if err := b.engine.CopyToContainer(ctx, id, dir, sources.archive(), container.CopyToContainerOptions{}); err != nil {
		return nil, err
	}
	if err := b.runContainer(ctx, id); err != nil {
		return nil, err
	}
	copied, _, err := b.engine.CopyFromContainer(ctx, id, dir+"/runner")
	if err != nil {
		return nil, err
	}
	defer copied.Close()
	archive := tar.NewReader(copied)
	if _, err := archive.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(archive)
}

// createContainer returns the id of a container, which the caller removes.
func (b *builder) createContainer(ctx context.Context, config container.Config) (string, error) {
	// Ctrl-C must not come between the engine making it and our learning its id.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engineTime)
	defer cancel()
	config.Labels = map[string]string{containerLabel: "build"}
	created, err := b.engine.ContainerCreate(ctx, &config, &container.HostConfig{NetworkMode: "none", CapDrop: []string{"ALL"}}, nil, nil, "")
	return created.ID, err
}

func (b *builder) runContainer(ctx context.Context, id string) error {
	if err := b.engine.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
		return err
	}
	ended, failed := b.engine.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	select {
	case err := <-failed:
		return err
	case end := <-ended:
		if end.StatusCode == 0 {
			return nil
		}
		var output bytes.Buffer
		if logs, err := b.engine.ContainerLogs(ctx, id, container.LogsOptions{ShowStdout: true, ShowStderr: true}); err == nil {
			defer logs.Close()
			_, _ = stdcopy.StdCopy(&output, &output, logs) // Part of it still helps.
		}
		return withOutput(fmt.Errorf("exit status %d", end.StatusCode), output.Bytes())
	}
}
