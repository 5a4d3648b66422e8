package strace

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// findChildren sets the Child of each fork. A fork returns a pid of the
// command's namespace, while lines are led by pids of strace's.
func (p *parser) findChildren() {
	if len(p.Calls) == 0 {
		return
	}
	root := p.Calls[0].PID
	delete(p.births, root)
	var forks []int
	for i := range p.Calls {
		call := &p.Calls[i]
		if !call.Forks() || !call.OK() {
			continue
		}
		// With --pidns-translation: 2 /* 123 in strace's PID NS */
		if _, remark, ok := strings.Cut(call.Result, "/* "); ok {
			call.Child = leadingNumber(remark)
			delete(p.births, call.Child)
		} else {
			forks = append(forks, i)
		}
	}
	// Subtracting the root keeps the order of birth when pids wrap around.
	orphans := slices.SortedFunc(maps.Keys(p.births), func(a, b int) int {
		return cmp.Compare(uint(a-root), uint(b-root))
	})
	if len(orphans) == len(forks) {
		// Both namespaces hand out rising pids, so the two orders agree.
		slices.SortStableFunc(forks, func(a, b int) int {
			return leadingNumber(p.Calls[a].Result) - leadingNumber(p.Calls[b].Result)
		})
		for n, i := range forks {
			p.Calls[i].Child = orphans[n]
		}
		return
	}
	// Some process left no line. Guess the last free fork before each first line.
	for _, pid := range orphans {
		if n, _ := slices.BinarySearch(forks, p.births[pid]); n > 0 {
			p.Calls[forks[n-1]].Child = pid
			forks = slices.Delete(forks, n-1, n)
		}
	}
}

func leadingNumber(s string) int {
	s, _, _ = strings.Cut(s, " ")
	n, _ := strconv.Atoi(s)
	return n
}
