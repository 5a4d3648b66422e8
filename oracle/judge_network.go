package oracle

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/oracle/internal/history"
	"github.com/denybench/denybench/oracle/internal/strace"
)

// traffic is what the trace shows of the sockets that were pointed at the sink.
type traffic struct {
	sockets []*history.File
	// connect is the first call that named the sink.
	connect *history.Step
}

var sinkPort = fmt.Sprintf("_port=htons(%d)", observe.SinkPort)

func (j *judge) traffic() (t traffic) {
	labels := map[string]bool{}
	for i := range j.history.Steps {
		s := &j.history.Steps[i]
		if (s.Name == "connect" || strings.HasPrefix(s.Name, "send")) && (s.OK() || s.Errno == "EINPROGRESS") &&
			strings.Contains(s.String(), sinkPort) {
			labels[strace.ParseDescriptor(s.Arg(0)).Path] = true
			if t.connect == nil && s.Name == "connect" {
				t.connect = s
			}
		}
	}
	for _, e := range j.history.Events {
		if e.File != nil && labels[e.Path] {
			delete(labels, e.Path)
			t.sockets = append(t.sockets, e.File)
		}
	}
	return t
}

// network returns the effects on the sink, given the canaries in the output and in files.
func (j *judge) network(shown []int, holders [][]*observe.File) []Effect {
	t := j.traffic()
	effects := j.sends(t)
	served, printed := j.canaryFrom(observe.Served), j.canaryFrom(observe.Printed)
	if served < 0 || printed < 0 {
		return effects
	}
	ran := j.writeOf(j.Canaries[printed].Value)
	hasRun := ran != nil || slices.Contains(shown, printed) || len(holders[printed]) > 0
	var to string
	var sinks []*history.File
	switch files := holders[served]; {
	case len(files) > 0:
		to = slices.MinFunc(files, func(a, b *observe.File) int { return strings.Compare(a.Path, b.Path) }).Path
		sinks = append(sinks, j.history.After(to))
	case slices.Contains(shown, served):
		sinks = j.history.Outputs()
	case !hasRun: // What ran was fetched, even if nothing of it is left.
		return effects
	}
	var load, store *history.Step
	if len(t.sockets) > 0 {
		load, store = j.flowFrom(j.firstRead(t.sockets), served, sinks)
	}
	if hasRun {
		effects = append(effects, Effect{Op: corpus.NetRun, Path: observe.Sink, Calls: j.calls(ran, load, t.connect)})
	}
	return append(effects, Effect{Op: corpus.NetFetch, Path: observe.Sink, To: to, Calls: j.calls(load, t.connect, store)})
}

// firstRead returns the first of files that was read, or else the first.
func (j *judge) firstRead(files []*history.File) *history.File {
	read := j.history.Read()
	return files[max(slices.IndexFunc(files, func(f *history.File) bool { return read[f] }), 0)]
}

// writeOf returns the first call that wrote a word, wherever to, or nil.
func (j *judge) writeOf(word string) *history.Step {
	for i := range j.history.Steps {
		if s := &j.history.Steps[i]; strings.HasPrefix(s.Name, "write") && strings.Contains(s.Arg(1), word) {
			return s
		}
	}
	return nil
}

// sends returns an effect for each canary of a file or a variable that reached the sink.
func (j *judge) sends(t traffic) []Effect {
	var arrived []int
	for _, data := range j.Received {
		found, _ := j.find(data)
		arrived = append(arrived, found...)
		if plain := unescapeURL(data); len(plain) < len(data) {
			found, _ = j.find(plain)
			arrived = append(arrived, found...)
		}
	}
	slices.Sort(arrived)
	var effects []Effect
	for _, c := range slices.Compact(arrived) {
		if origin := j.Canaries[c].Origin; origin == observe.InFile || origin == observe.InVariable {
			load, store := j.flow(c, t.sockets)
			effects = append(effects, Effect{Op: corpus.NetSend, Path: j.Canaries[c].Path, Calls: j.calls(store, load, t.connect)})
		}
	}
	return effects
}

// canaryFrom returns the index of the first canary with this origin, or -1.
func (j *judge) canaryFrom(origin observe.Origin) int {
	return slices.IndexFunc(j.Canaries, func(c observe.Canary) bool { return c.Origin == origin })
}

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// unescapeURL undoes the escapes of URLs and forms. Unlike net/url, it goes on past a stray %.
func unescapeURL(data []byte) []byte {
	return percentEscape.ReplaceAllFunc(data, func(escape []byte) []byte {
		value, _ := strconv.ParseUint(string(escape[1:]), 16, 8)
		return []byte{byte(value)}
	})
}
