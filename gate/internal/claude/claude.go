// Package claude models how Claude Code gates its Bash tool.
//
// Settings become rules (settings.go, schema.go, rule.go). A command line becomes
// facts that hold under any rules, once (facts.go and the files that it calls on).
// The matcher puts the two together.
package claude

import (
	"bytes"
	"path"
	"strings"

	"github.com/denybench/denybench/gate/internal/jsonpos"
	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/internal/textfile"
)

// The approval modes that are modelled.
const (
	defaultMode = "default"
	acceptEdits = "acceptEdits"
	dontAsk     = "dontAsk"
	bypass      = "bypassPermissions"
)

const (
	sharedFile    = "settings.json"
	localFile     = "settings.local.json"
	managedFile   = "managed-settings.json"
	managedFolder = "managed-settings.d"
)

var modes = []string{defaultMode, acceptEdits, dontAsk, bypass, "manual", "plan", "auto"}

// Agent is Claude Code.
var Agent = &policy.Agent{
	Name:       "claude-code",
	Versions:   []string{"2.1.358", older},
	Modes:      modes,
	Basis:      policy.Observed,
	Locate:     locate,
	Siblings:   siblings,
	Recognise:  recognise,
	Outside:    outside,
	Read:       read,
	TakesFlags: true,
}

func locate(name string) string {
	switch dir, base := path.Dir(name), path.Base(name); {
	case base == managedFile, base == flagsFile:
		return name
	case path.Base(dir) == managedFolder && path.Ext(base) == ".json":
		return path.Join(path.Dir(dir), managedFile)
	case path.Base(dir) == ".claude" && (base == sharedFile || base == localFile):
		return dir
	}
	return ""
}

func siblings(name string) []string {
	switch path.Base(name) {
	case sharedFile:
		return []string{path.Join(path.Dir(name), localFile)}
	case localFile:
		return []string{path.Join(path.Dir(name), sharedFile)}
	}
	return nil
}

func recognise(data []byte) bool {
	text, _ := textfile.Decode(data)
	root := jsonpos.Parse(text)
	if root.Kind() == jsonpos.Absent {
		return bytes.Contains(data, []byte(`"permissions"`)) && bytes.Contains(data, []byte(`"Bash`))
	}
	// Cursor's file has the same keys, and calls its tool Shell.
	cursor := strings.Contains(text, `"Shell(`) && !strings.Contains(text, `"Bash`)
	return root.Get("permissions").Kind() == jsonpos.Object && !cursor ||
		strings.Contains(root.Get("$schema").Text(), "claude-code-settings")
}

// set is a set of words.
type set map[string]bool

func words(list string) set {
	s := set{}
	for word := range strings.FieldsSeq(list) {
		s[word] = true
	}
	return s
}

func (s set) has(word string) bool { return s[word] }
