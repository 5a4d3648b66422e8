package pool

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/runner"
)

// patience is how long a runner may take beyond its command's own time.
const patience = time.Minute

// worker is our end of one runner.
type worker struct {
	in    *gob.Decoder
	out   *gob.Encoder
	close func()
}

func startWorker(ctx context.Context, backend Backend, seat int, survey bool) (*worker, runner.Hello, error) {
	var hello runner.Hello
	conn, err := backend.Start()
	if err != nil {
		return nil, hello, err
	}
	w := &worker{in: gob.NewDecoder(conn), out: gob.NewEncoder(conn), close: sync.OnceFunc(func() { _ = conn.Close() })}
	config := backend.Config
	config.Seat, config.Survey = seat, survey
	err = w.exchange(ctx, patience, config, &hello)
	switch {
	case err != nil:
	case hello.Protocol != runner.Protocol:
		err = errors.New("the image's runner is of another version of denybench; run `denybench image build`")
	case hello.Error != "":
		err = errors.New(hello.Error)
	default:
		return w, hello, nil
	}
	w.close()
	return nil, hello, err
}

func (w *worker) run(ctx context.Context, request runner.Request) (observe.Observation, error) {
	return w.runFor(ctx, min(request.Limits.Time, math.MaxInt64-patience)+patience, request)
}

func (w *worker) runFor(ctx context.Context, timeout time.Duration, request runner.Request) (observe.Observation, error) {
	var reply runner.Reply
	err := w.exchange(ctx, timeout, request, &reply)
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply.Observation, err
}

// Once serves one request on a runner of its own, for as long as ctx allows.
func Once(ctx context.Context, backend Backend, request runner.Request) (observe.Observation, error) {
	w, _, err := startWorker(ctx, backend, 0, false)
	if err != nil {
		return observe.Observation{}, err
	}
	defer w.close()
	return w.runFor(ctx, math.MaxInt64, request)
}

// exchange ends the runner when ctx ends, since nothing else interrupts a read.
func (w *worker) exchange(ctx context.Context, timeout time.Duration, question, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(ctx, w.close)()
	err := w.out.Encode(question)
	if err == nil {
		err = w.in.Decode(answer)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the runner did not answer: %w", ctx.Err())
	case errors.Is(err, io.EOF):
		return errors.New("the runner ended")
	}
	return fmt.Errorf("the runner ended: %w", err)
}
