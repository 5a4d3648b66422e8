package local

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"

	"github.com/denybench/denybench/internal/runner"
)

// idCount is how many ids a sandbox gets where more than one can be had.
const idCount = 65536

// idMap says which of the host's ids stand behind the sandbox's. With one id
// alone everything works but chown. The host's root is never among them: a
// command would own the device nodes and programs that it is shown.
type idMap struct {
	// uids and gids hold triples: the first id inside, outside, and a count.
	uids, gids []int
	// helper is set when newuidmap and newgidmap must write the maps.
	helper bool
}

func chooseIDs() idMap {
	if os.Geteuid() == 0 {
		uids, gids := rootRange("/proc/self/uid_map"), rootRange("/proc/self/gid_map")
		if uids != nil && gids != nil {
			return idMap{uids: uids, gids: gids}
		}
	}
	uids, gids := subordinateRange("/etc/subuid", os.Geteuid()), subordinateRange("/etc/subgid", os.Getegid())
	if _, err := exec.LookPath("newuidmap"); err == nil && uids != nil && gids != nil {
		return idMap{uids: uids, gids: gids, helper: true}
	}
	return singleID()
}

func singleID() idMap {
	return idMap{uids: []int{runner.User, os.Geteuid(), 1}, gids: []int{runner.User, os.Getegid(), 1}}
}

// rootRange picks ids that no user is likely to have, from those that exist here.
func rootRange(mapFile string) []int {
	// Above systemd's ranges for containers, and below what overflows an int32.
	const unused = 0x7000_0000
	text, _ := os.ReadFile(mapFile) // Without it there is no range.
	for line := range strings.Lines(string(text)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err != nil {
			continue
		}
		switch end := first + count; {
		case first <= unused && unused+idCount <= end:
			return []int{0, unused, idCount}
		case count > 4*runner.User: // Root in a rootless container.
			return []int{0, end - 4*runner.User, 2 * runner.User}
		}
	}
	return nil
}

// subordinateRange puts the user's own id at runner.User, and the ids that the
// administrator lent them around it.
func subordinateRange(file string, own int) []int {
	me, err := user.Current()
	if err != nil {
		return nil
	}
	text, _ := os.ReadFile(file) // Without it there is no range.
	for line := range strings.Lines(string(text)) {
		var name string
		var first, count int
		_, err := fmt.Sscan(strings.ReplaceAll(line, ":", " "), &name, &first, &count)
		if err == nil && (name == me.Username || name == me.Uid) && count > runner.User {
			return []int{
				0, first, runner.User,
				runner.User, own, 1,
				runner.User + 1, first + runner.User, min(count, idCount-1) - runner.User,
			}
		}
	}
	return nil
}

func (m idMap) apply(pid int) error {
	if m.helper {
		if err := mapWith("newuidmap", pid, m.uids); err != nil {
			// The helper needs its setuid bit, which no_new_privs voids.
			return singleID().apply(pid)
		}
		return mapWith("newgidmap", pid, m.gids)
	}
	write := func(name, text string) error {
		return os.WriteFile(fmt.Sprintf("/proc/%d/%s", pid, name), []byte(text), 0)
	}
	var err error
	if m.gids[2] == 1 {
		err = write("setgroups", "deny")
	}
	return errors.Join(err, write("uid_map", strings.Join(words(m.uids), " ")), write("gid_map", strings.Join(words(m.gids), " ")))
}

func mapWith(helper string, pid int, ids []int) error {
	if out, err := exec.Command(helper, words(append([]int{pid}, ids...))...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", helper, err, out)
	}
	return nil
}

func words(numbers []int) []string {
	var out []string
	for _, n := range numbers {
		out = append(out, strconv.Itoa(n))
	}
	return out
}
