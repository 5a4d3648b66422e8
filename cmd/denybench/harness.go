package main

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/executor"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/pool"
	"github.com/denybench/denybench/oracle"
)

// harness is a run's sandbox and cache. Once either fails it takes no more work,
// and the run fails: a study must not skip the lists that were under way, and give
// rates of the rest.
type harness struct {
	executor.Executor
	store  lab.Store
	failed atomic.Pointer[error]
}

func (h *harness) failure() error {
	if err := h.failed.Load(); err != nil {
		return *err
	}
	return nil
}

// note keeps the first error, unless its caller had given up.
func (h *harness) note(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		h.failed.CompareAndSwap(nil, &err)
	}
	return err
}

func (h *harness) Run(ctx context.Context, command string, fixture corpus.Fixture) (executor.Observation, error) {
	o, err := h.Executor.Run(ctx, command, fixture)
	if errors.Is(err, pool.ErrLost) {
		return o, h.note(ctx, err)
	}
	return o, err
}

func (h *harness) Evidence(ctx context.Context, key string) (oracle.Evidence, bool, error) {
	if err := h.failure(); err != nil {
		return oracle.Evidence{}, false, err
	}
	e, found, err := h.store.Evidence(ctx, key)
	return e, found, h.note(ctx, err)
}

func (h *harness) SaveEvidence(ctx context.Context, key, command string, e oracle.Evidence) error {
	return h.note(ctx, h.store.SaveEvidence(ctx, key, command, e))
}
