package gate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/internal/textfile"
)

// maxConfig is the size of the largest config that is read, in bytes.
const maxConfig = 2 << 20

// Load reads the list in a file, or every list under a folder. Under a folder,
// files that the agent merges make one list, and a file that cannot be read makes a
// list with a problem. A named file is read alone. It is an error to find no list.
func Load(path string, opts Options) ([]*List, error) {
	fit, err := opts.candidates()
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return search(path, fit, opts)
	}
	file, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; name an agent's config file, or a folder to search", err)
	} else if err != nil {
		return nil, fmt.Errorf("%w; name a config file that can be read", err)
	}
	return readAlone(file, fit, opts, func(agent *policy.Agent) (unseen []string) {
		for _, sibling := range agent.Siblings(file.Path) {
			if _, err := os.Stat(filepath.FromSlash(sibling)); err == nil {
				unseen = append(unseen, filepath.Base(sibling)+" beside it")
			}
		}
		return unseen
	})
}

// Read is Load for a config held in memory. name is the path that it would have;
// one that starts with "~/" lies in the user's home folder.
func Read(name string, data []byte, opts Options) ([]*List, error) {
	fit, err := opts.candidates()
	if err != nil {
		return nil, err
	}
	if len(data) > maxConfig {
		return nil, fmt.Errorf("%s: is larger than the limit of %d KiB for a config; shorten it", name, maxConfig>>10)
	}
	file := policy.File{Name: name, Path: filepath.ToSlash(name), Data: data}
	if rest, ok := strings.CutPrefix(file.Path, "~/"); ok {
		file.Home = rest
	}
	return readAlone(file, fit, opts, func(*policy.Agent) []string { return nil })
}

// readAlone makes a list for each agent that would take the file for its own.
func readAlone(file policy.File, fit []*policy.Agent, opts Options, unseen func(*policy.Agent) []string) ([]*List, error) {
	var lists []*List
	for _, agent := range fit {
		if opts.Agent != "" || agent.Locate(file.Path) != "" || agent.Recognise(file.Data) {
			list := newList(agent, file.Name, []policy.File{file}, opts)
			list.Unseen = append(unseen(agent), list.Unseen...)
			lists = append(lists, list)
		}
	}
	if len(lists) == 0 && len(file.Data) == 0 {
		return nil, fmt.Errorf("%s: is empty; name a config file that holds rules", file.Name)
	}
	if len(lists) == 0 {
		return nil, fmt.Errorf("%s: neither its name nor its content is that of a known agent's config; name the agent with --agent (%s)", file.Name, names(fit))
	}
	return lists, nil
}

func names(agents []*policy.Agent) string {
	var names []string
	for _, agent := range agents {
		names = append(names, agent.Name)
	}
	return strings.Join(names, ", ")
}

func absolute(name string) string {
	if path, err := filepath.Abs(name); err == nil {
		name = path
	}
	return filepath.ToSlash(name)
}

func readFile(name string) (policy.File, error) {
	data, err := textfile.Read(name, maxConfig)
	file := policy.File{Name: name, Path: absolute(name), Data: data}
	if home, err := os.UserHomeDir(); err == nil {
		if rest, ok := strings.CutPrefix(file.Path, absolute(home)+"/"); ok {
			file.Home = rest
		}
	}
	return file, err
}

// group is the files that one agent merges into one list.
type group struct {
	agent *policy.Agent
	list  string
}

// finder collects the config files under a folder.
type finder struct {
	agents []*policy.Agent
	groups []group
	files  map[group][]string
	closed []string // folders that could not be listed
}

func search(root string, fit []*policy.Agent, opts Options) ([]*List, error) {
	f := finder{agents: fit, files: map[group][]string{}}
	f.walk(root, absolute(root), true)
	var closed []string
	if len(f.closed) > 0 {
		closed = []string{fmt.Sprintf("folders that could not be read (%d, such as %s)", len(f.closed), f.closed[0])}
	}
	if len(f.groups) == 0 {
		return nil, fmt.Errorf("%s: no config of %s found%s; name a config file, such as .claude/settings.json, or a folder that holds one",
			root, names(fit), strings.Join(append([]string{""}, closed...), " outside "))
	}
	var lists []*List
	for _, g := range f.groups {
		list := merge(g.agent, f.files[g], opts)
		list.Unseen = append(list.Unseen, closed...)
		lists = append(lists, list)
	}
	slices.SortStableFunc(lists, func(a, b *List) int { return cmp.Compare(a.Path, b.Path) })
	return lists, nil
}

// walk looks into a linked folder, since dotfile managers link config folders, but
// goes no deeper there, so that no loop can hold it.
func (f *finder) walk(dir, path string, descend bool) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.closed = append(f.closed, dir)
	}
	for _, entry := range entries {
		if entry.Name() == ".git" || entry.Name() == "node_modules" {
			continue
		}
		name, path := filepath.Join(dir, entry.Name()), path+"/"+entry.Name()
		switch {
		case !entry.IsDir() && !linksToFolder(name, entry):
			f.add(name, path)
		case descend:
			f.walk(name, path, entry.IsDir())
		}
	}
}

func linksToFolder(name string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func (f *finder) add(name, path string) {
	for _, agent := range f.agents {
		if g := (group{agent, agent.Locate(path)}); g.list != "" {
			if f.files[g] == nil {
				f.groups = append(f.groups, g)
			}
			f.files[g] = append(f.files[g], name)
		}
	}
}

func merge(agent *policy.Agent, names []string, opts Options) *List {
	var files []policy.File
	var problems []Problem
	for _, name := range names {
		file, err := readFile(name)
		if err != nil {
			message := strings.TrimPrefix(err.Error(), name+": ") + "; its rules were not read"
			problems = append(problems, Problem{ID: FileUnreadable, File: name, Line: 1, Message: message})
			continue
		}
		files = append(files, file)
	}
	list := newList(agent, names[0], files, opts)
	list.Files = names
	list.Problems = append(problems, list.Problems...)
	return list
}
