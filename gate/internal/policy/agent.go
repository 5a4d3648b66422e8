package policy

import "github.com/denybench/denybench/internal/shell"

// Agent is the model of one coding agent: where it keeps its lists, how it reads
// them, and how it matches.
type Agent struct {
	Name string
	// Versions holds the modelled releases, newest first.
	Versions []string
	// Modes holds the approval modes that a user may ask for.
	Modes []string
	Basis Basis
	// Locate returns the name of the list that the file at a slash-separated path
	// is part of, or "" if the agent would not read it. Files merge by that name.
	Locate func(path string) string
	// Siblings returns the files that the agent merges with the one at path.
	Siblings func(path string) []string
	// Recognise reports whether a file of any name looks like this agent's.
	Recognise func(data []byte) bool
	// Read merges files into one config. mode, if set, overrides theirs.
	Read func(files []File, mode string) Config
}

// File is the content of one config file.
type File struct {
	// Name is the path as the user gave it; rules and problems carry it.
	Name string
	// Path is Name made absolute and slash-separated, if the file is on disk.
	Path string
	// Home marks a file under the user's home folder, by its path from there.
	Home string
	Data []byte
}

// Config is what an agent makes of its files.
type Config struct {
	Mode     string
	Rules    []*Rule
	Problems []Problem
	Unseen   []string
	Notes    []string
	// Compile builds the matcher for Rules, or for others in their place.
	Compile func(rules []*Rule) Matcher
}

// Matcher judges commands by a fixed set of rules. It is safe for concurrent use.
type Matcher interface {
	Decide(c *shell.Command) Decision
	Explain(c *shell.Command) []Part
}
