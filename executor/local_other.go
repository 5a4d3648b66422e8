//go:build !linux

package executor

import (
	"context"
	"errors"
)

// NewLocal fails here, since the local sandbox is made of Linux namespaces.
func NewLocal(context.Context, Options) (Executor, error) {
	return nil, errors.New("the local sandbox needs Linux")
}
