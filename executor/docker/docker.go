// Package docker runs commands in warm containers of the sandbox image, and
// builds that image.
package docker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/denybench/denybench/executor"
	"github.com/denybench/denybench/executor/internal/pool"
	"github.com/denybench/denybench/internal/runner"
)

// Options configure a Docker executor.
type Options struct {
	// Jobs is how many containers may run at once; zero means one a processor.
	Jobs int
	// Timeout is how long each command may run.
	Timeout time.Duration
	// Image is DefaultImage when empty.
	Image string
	// Runtime names one of the engine's, such as runsc; empty means its default.
	Runtime string
}

// New returns an executor on the user's Docker engine. It fails, and names the
// cure, if the engine or the image is not there.
func New(ctx context.Context, options Options) (executor.Executor, error) {
	engine, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	// By id, so that a tag that moves cannot change the programs in mid-run.
	image, err := findImage(ctx, engine, cmp.Or(options.Image, DefaultImage))
	if err != nil {
		engine.Close()
		return nil, err
	}
	sweep(ctx, engine)
	p, err := pool.New(ctx, pool.Backend{
		Executor: "docker", Image: image, Runtime: options.Runtime,
		Config: runner.Config{Container: true, Root: "/"},
		Start: func(ctx context.Context) (io.ReadWriteCloser, error) {
			return startContainer(ctx, engine, image, options.Runtime, pool.Limits(options.Timeout))
		},
		Close: engine.Close,
	}, options.Jobs, options.Timeout)
	if err != nil {
		engine.Close()
		return nil, fmt.Errorf("no Docker sandbox: %w", err)
	}
	return p, nil
}
