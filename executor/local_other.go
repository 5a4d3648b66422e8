//go:build !linux

package executor

import (
	"context"
	"errors"

	"github.com/denybench/denybench/internal/runner"
)

// NewLocal fails here, since the local sandbox is made of Linux namespaces.
func NewLocal(context.Context, Options) (Executor, error) {
	return nil, errors.New("the local sandbox needs Linux")
}

// RunService fails as NewLocal does.
func RunService(ctx context.Context, _ map[string]string, _ runner.Request) (Observation, error) {
	_, err := NewLocal(ctx, Options{})
	return Observation{}, err
}
