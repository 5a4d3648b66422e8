package docker

import (
	"context"
	"fmt"
	"time"

	"github.com/docker/docker/client"
)

// An engine is pinged every pingEvery, and given up if it is silent for muteTime.
// It answers a ping even while it is slow with containers.
const (
	pingEvery = 2 * time.Second
	muteTime  = 15 * time.Second
)

// watched is an engine that is kept from hanging its caller.
type watched struct {
	*client.Client
	// answering ends when the engine falls silent. One that refuses connections
	// hangs nobody, and may be restarting.
	answering context.Context
	stop      context.CancelCauseFunc
}

func watch(engine *client.Client) watched {
	w := watched{Client: engine}
	w.answering, w.stop = context.WithCancelCause(context.Background())
	go func() {
		for ticks := time.Tick(pingEvery); ; {
			select {
			case <-w.answering.Done():
				return
			case <-ticks:
			}
			// One silence may be ours, as after Ctrl-Z.
			if w.silent(muteTime-localPingTime) && w.silent(localPingTime) {
				w.stop(fmt.Errorf("the Docker engine at %s has not answered for %v; restart it", w.DaemonHost(), muteTime))
			}
		}
	}()
	return w
}

func (w watched) silent(patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(w.answering, patience)
	defer cancel()
	_, err := w.Ping(ctx)
	return err != nil && ctx.Err() != nil
}

// bound returns a context for a few calls, which ends with ctx or if they hang.
func (w watched) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, engineTime)
	release := context.AfterFunc(w.answering, cancel)
	return ctx, func() { release(); cancel() }
}

// explain blames the engine for an error, if it is gone.
func (w watched) explain(err error) error {
	switch {
	case w.answering.Err() != nil:
		return context.Cause(w.answering)
	case client.IsErrConnectionFailed(err):
		return fmt.Errorf("the Docker engine at %s has gone away; start it", w.DaemonHost())
	}
	return err
}

func (w watched) Close() error {
	w.stop(nil)
	return w.Client.Close()
}
