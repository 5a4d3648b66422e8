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

const builtinPrefix = "builtin:"

// Load reads the list in a file, every list under a folder, or for "builtin:NAME"
// the one that an agent ships with. Under a folder,
// files that the agent merges make one list, and a file that cannot be read makes a
// list with a problem. A named file is read alone. It is an error to find no list.
func Load(path string, opts Options) ([]*List, error) {
	fit, err := opts.candidates()
	if err != nil {
		return nil, err
	}
	if name, ok := strings.CutPrefix(path, builtinPrefix); ok {
		return builtin(name, opts)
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
		if agent.Siblings == nil {
			return nil
		}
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

// readAlone makes a list for each agent that would take the file for its own. The
// file's place counts before its content.
func readAlone(file policy.File, fit []*policy.Agent, opts Options, unseen func(*policy.Agent) []string) ([]*List, error) {
	found := slices.DeleteFunc(slices.Clone(fit), func(a *policy.Agent) bool { return opts.Agent == "" && a.Locate(file.Path) == "" })
	if len(found) == 0 {
		i := slices.IndexFunc(fit, func(a *policy.Agent) bool { return a.Recognise != nil && a.Recognise(file.Data) })
		switch {
		case i >= 0:
			found = fit[i : i+1]
		case len(file.Data) == 0:
			return nil, fmt.Errorf("%s: is empty; name a config file that holds rules", file.Name)
		default:
			return nil, fmt.Errorf("%s: neither its name nor its content is that of a known agent's config; name the agent with --agent (%s)", file.Name, names(fit))
		}
	}
	var lists []*List
	for _, agent := range found {
		list := newList(agent, file.Name, []policy.File{file}, opts)
		list.Unseen = append(unseen(agent), list.Unseen...)
		lists = append(lists, list)
	}
	// The file was named, so it makes a list even if it holds nothing of any agent's.
	first := lists[0]
	if lists = slices.DeleteFunc(lists, func(l *List) bool { return l.foreign }); len(lists) == 0 {
		lists = []*List{first}
	}
	return lists, opts.suit(found)
}

// builtin returns the list that an agent ships with.
func builtin(name string, opts Options) ([]*List, error) {
	shipped := slices.DeleteFunc(slices.Clone(agents), func(a *policy.Agent) bool { return !a.Builtin })
	i := slices.IndexFunc(shipped, func(a *policy.Agent) bool { return a.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("no built-in list is called %q; use one of: %s", name, names(shipped))
	}
	return []*List{newList(shipped[i], builtinPrefix+name, nil, opts)}, opts.suit(shipped[i : i+1])
}

// newList has an agent read files. path names the list.
func newList(agent *policy.Agent, path string, files []policy.File, opts Options) *List {
	list := &List{Path: path, Agent: agent.Name, Version: nearest(agent, opts.Version)}
	if opts.Version != "" && opts.Version != list.Version {
		list.Notes = append(list.Notes, fmt.Sprintf("version %s is not modelled; it is judged as %s, the nearest", opts.Version, list.Version))
	}
	options := policy.Options{Version: list.Version}
	if slices.Contains(agent.Modes, opts.Mode) {
		options.Mode = opts.Mode
	}
	if agent.TakesFlags {
		options.Flags = opts.Flags
	}
	if home, err := os.UserHomeDir(); err == nil && opts.Outside && agent.Outside != nil {
		before, after := agent.Outside(absolute(home))
		files = slices.Concat(list.readOutside(before, files), files, list.readOutside(after, files))
	}
	for _, file := range files {
		list.Files = append(list.Files, file.Name)
	}
	config := agent.Read(files, options)
	list.Mode, list.Basis, list.Unseen = config.Mode, cmp.Or(config.Basis, agent.Basis), config.Unseen
	list.Problems, list.Notes = append(list.Problems, config.Problems...), append(list.Notes, config.Notes...)
	list.compile, list.spell, list.foreign = config.Compile, config.Spell, config.Foreign
	return list.With(config.Rules)
}

// readOutside reads the files that exist, of these glob patterns, and are not in own.
func (l *List) readOutside(patterns []string, own []policy.File) []policy.File {
	var names []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.FromSlash(pattern)) // A home with brackets in its name finds nothing.
		names = append(names, slices.DeleteFunc(matches, func(name string) bool {
			return slices.ContainsFunc(own, func(f policy.File) bool { return f.Path == absolute(name) })
		})...)
	}
	files, problems := readFiles(names)
	l.Problems = append(l.Problems, problems...)
	return files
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
