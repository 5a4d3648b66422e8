package runner

import (
	"bytes"
	"os"
	"strconv"
)

// others lists the processes that the calling thread's /proc shows, but the first.
func others() []int {
	entries, _ := os.ReadDir("/proc") // Without it, the time cap still holds.
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != 1 {
			pids = append(pids, pid)
		}
	}
	return pids
}

type usage struct {
	processes, threads int
	memory             int64
}

// measure sums over the cell. Resident memory is watched, not limited: RLIMIT_AS
// breaks Node and Go programs, and RLIMIT_DATA misses shared mappings.
func measure() (u usage) {
	// Counted from the state, which follows the program's name in brackets.
	const threadsField, residentField = 17, 21
	for _, pid := range others() {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // It may have just ended.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= residentField {
			continue
		}
		threads, _ := strconv.Atoi(string(fields[threadsField]))
		pages, _ := strconv.ParseInt(string(fields[residentField]), 10, 64)
		u.processes++
		u.threads += threads
		u.memory += pages * int64(os.Getpagesize())
	}
	return u
}
