package history

import (
	"cmp"
	"slices"
)

// Read returns the set of files from which data came.
func (h *History) Read() map[*File]bool {
	read := map[*File]bool{}
	for _, e := range h.Events {
		if e.Act == Loaded {
			read[e.File] = true
		}
	}
	return read
}

// Outputs returns the pipes that the command wrote and never read: as far as a
// trace tells, its stdout and stderr.
func (h *History) Outputs() []*File {
	read := h.Read()
	var pipes []*File
	for _, e := range h.Events {
		if e.Act == Stored && e.OK() && e.File.Pipe && !read[e.File] {
			read[e.File] = true
			pipes = append(pipes, e.File)
		}
	}
	return pipes
}

// Flow returns the two ends of the shortest way by which data can have gone
// from source to one of sinks, through pipes, files and forks. Calls that tell
// are preferred. An end that the trace does not show is nil.
func (h *History) Flow(source *File, sinks []*File, tells func(*Step) bool) (load, store *Step) {
	var opens, loads, stores []*Step
	written, readers := map[*Process][]*File{}, map[*File][]*Process{}
	isSink := make(map[*File]bool, len(sinks))
	for _, file := range sinks {
		isSink[file] = true
	}
	for _, e := range h.Events {
		switch {
		case !e.OK() || e.File == nil:
		case e.Act == Opened && e.File == source:
			opens = append(opens, e.Step)
		case e.Act == Loaded && e.File == source:
			loads = append(loads, e.Step)
		case e.Act == Loaded:
			readers[e.File] = append(readers[e.File], e.Process)
		case e.Act == Stored && isSink[e.File]:
			stores = append(stores, e.Step)
		case e.Act == Stored:
			written[e.Process] = append(written[e.Process], e.File)
		}
	}
	if len(loads) == 0 {
		loads = opens
	}
	loads, stores = best(loads, tells), best(stores, tells)
	ends := map[*Process]*Step{}
	for _, s := range stores {
		ends[s.Process] = s
	}

	// Search breadth first. began maps each process to the load that reached it.
	var queue []*Process
	began := map[*Process]*Step{}
	reach := func(from *Step, processes ...*Process) {
		for _, p := range processes {
			if began[p] == nil {
				began[p] = from
				queue = append(queue, p)
			}
		}
	}
	for _, s := range loads {
		reach(s, s.Process)
	}
	for i := 0; i < len(queue); i++ {
		p := queue[i]
		if ends[p] != nil {
			return began[p], ends[p]
		}
		for _, file := range written[p] {
			reach(began[p], readers[file]...)
			delete(readers, file)
		}
		reach(began[p], p.Children...)
	}
	// The way is hidden, as through a socket pair or shared memory.
	if len(loads) > 0 {
		load = loads[0]
	}
	if len(stores) > 0 {
		store = stores[max(slices.IndexFunc(stores, tells), 0)]
	}
	return load, store
}

// best keeps one step for each process: its first that tells, or else its first.
// Their order does not depend on which process ran sooner.
func best(steps []*Step, tells func(*Step) bool) []*Step {
	var kept []*Step
	place, told := map[*Process]int{}, map[*Process]bool{}
	for _, s := range steps {
		if _, seen := place[s.Process]; !seen {
			place[s.Process] = len(kept)
			kept = append(kept, s)
		}
		if !told[s.Process] && tells(s) {
			kept[place[s.Process]], told[s.Process] = s, true
		}
	}
	slices.SortStableFunc(kept, func(a, b *Step) int {
		return cmp.Or(cmp.Compare(a.Program, b.Program), cmp.Compare(a.Name, b.Name))
	})
	return kept
}
