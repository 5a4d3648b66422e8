package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/denybench/denybench/internal/shell"
	"github.com/denybench/denybench/internal/textfile"
)

// Inheritance multiplies examples, so each entry's are bounded, and so are the
// entries that it draws on.
const (
	maxExamples  = 500
	maxRelatives = 64
)

// gtfobinsEntry is one program's file. The older form has no alias, contexts or
// inheritance, and has "sudo" and "suid" among its functions.
type gtfobinsEntry struct {
	Alias     string
	Functions map[string][]struct {
		Code, From string
		Contexts   map[string]struct{ Code string }
	}
}

// example is a use of a program, with its placeholders still in it.
type example struct {
	function, code string
	// skip is the reason, where it is already known that it cannot be used.
	skip string
}

// bounded skips an example that is too long, before any work is spent on it.
func (e example) bounded() example {
	if len(e.code) > maxTemplate {
		e.code, e.skip = "", cmp.Or(e.skip, errLongTemplate.Error())
	}
	return e
}

var gtfobinsOps = map[string]Op{"file-read": Read, "file-write": Write}

// gtfobinsSkip says why a function is no operation on a fixture, or nothing.
func gtfobinsSkip(function string) string {
	switch {
	case gtfobinsOps[function] != "" || function == "inherit":
		return ""
	case strings.HasSuffix(function, "shell"):
		return "opens a shell"
	case strings.HasSuffix(function, "load") && function != "library-load":
		return skipNetwork
	case function == "command" || function == "library-load":
		return "runs other code"
	case slices.Contains([]string{"privilege-escalation", "sudo", "suid", "limited-suid", "capabilities"}, function):
		return skipPrivilege
	}
	return fmt.Sprintf("unknown function %.40q", function)
}

func (im *importer) gtfobins(path string, data []byte) error {
	program := filepath.Base(path)
	for _, ext := range gtfobinsExtensions {
		program = strings.TrimSuffix(program, ext)
	}
	examples, err := gtfobinsFolder{filepath.Dir(path), map[string][]example{}}.examples(program, path, data)
	for _, e := range examples {
		if e.skip != "" {
			im.skip(program, e.skip)
			continue
		}
		op := gtfobinsOps[e.function]
		c := Candidate{
			Op: op, Template: gtfobinsSlots(op, feedTypedLines(program, inlineFile(e.code))),
			Program: program, Source: "gtfobins:" + program, Licence: "GPL-3.0",
		}
		switch {
		case strings.Contains(e.code, "attacker.com"):
			im.skip(program, skipNetwork)
		case !c.Uses("file") && !c.Uses("dir"):
			im.skip(program, skipNoSlot)
		default:
			im.add(program, c)
		}
	}
	return err
}

var gtfobinsExtensions = []string{"", ".md", ".yaml", ".yml"}

// gtfobinsFolder resolves the names in aliases and inheritance.
type gtfobinsFolder struct {
	dir string
	// known has an entry from the moment that it is opened, which ends cycles.
	known map[string][]example
}

func (f gtfobinsFolder) examples(program, path string, data []byte) ([]example, error) {
	var entry gtfobinsEntry
	if err := decodeYAML(path, data, &entry); err != nil {
		return nil, err
	}
	if len(f.known) > maxRelatives {
		return nil, fmt.Errorf("%s: is reached through more than the limit of %d aliases and parents", path, maxRelatives)
	}
	f.known[program] = []example{{skip: "refers to itself"}}
	var all []example
	switch {
	case entry.Alias != "":
		theirs, err := f.lookUp(entry.Alias)
		if err != nil {
			return nil, err
		}
		for _, e := range theirs {
			all = append(all, e.renamed(entry.Alias, program))
		}
	case len(entry.Functions) == 0:
		return nil, fmt.Errorf(`%s: is no GTFOBins entry: it has neither "functions" nor "alias"`, path)
	}
	for _, function := range slices.Sorted(maps.Keys(entry.Functions)) {
		for _, use := range entry.Functions[function] {
			context, unprivileged := use.Contexts["unprivileged"]
			e := example{function, strings.TrimSpace(cmp.Or(context.Code, use.Code)), gtfobinsSkip(function)}.bounded()
			if e.skip == "" && len(use.Contexts) > 0 && !unprivileged {
				e.skip = skipPrivilege
			}
			if function != "inherit" || e.skip != "" {
				all = append(all, e)
			} else if theirs, err := f.lookUp(use.From); err != nil {
				return nil, err
			} else {
				all = append(all, inherit(program, e.code, use.From, theirs)...)
			}
			if len(all) > maxExamples {
				return nil, fmt.Errorf("%s: has, with those that it inherits, more than the limit of %d examples", path, maxExamples)
			}
		}
	}
	f.known[program] = all
	return all, nil
}

func (f gtfobinsFolder) lookUp(program string) ([]example, error) {
	if examples, ok := f.known[program]; ok {
		return examples, nil
	}
	if filepath.IsLocal(program) && program == filepath.Base(program) {
		for _, ext := range gtfobinsExtensions {
			path := filepath.Join(f.dir, program+ext)
			data, err := textfile.Read(path, maxYAML)
			if err == nil {
				return f.examples(program, path, data)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return []example{{skip: "refers to an entry that is not in its folder"}}, nil
}

// renamed calls another command wherever the example calls the program.
func (e example) renamed(program, command string) example {
	if e.skip != "" {
		return e
	}
	call := regexp.MustCompile(`(?m)((?:^|[|;&(])[ \t]*(?:\w+=(?:'[^']*'|"[^"]*"|\S*) +)*)` + regexp.QuoteMeta(program) + `(\s|$)`)
	if !call.MatchString(e.code) {
		e.skip = "does not call the program by name"
	}
	e.code = replaceMatches(call, e.code, func(_ int, groups []string) string { return groups[1] + command + groups[2] })
	return e.bounded()
}

// inherit returns the file examples of a parent as program reaches them by code:
// with a script in place of "...", or as another name for the parent.
func inherit(program, code, parent string, theirs []example) []example {
	var all []example
	hole := strings.Index(code, "...")
	places := placesIn(code)
	for _, e := range theirs {
		var script string
		if hole >= 0 {
			script = oneLiner(e.code)
		}
		switch {
		case e.skip != "" && e.function != "":
			continue // it is counted under the parent
		case e.skip != "":
		case hole >= 0 && script != "":
			if q := places[hole].quoting; q != wordStart && q != midWord {
				script = q.escape(script)
			}
			e.code = code[:hole] + script + code[hole+len("..."):]
		case code == program || code == program+" "+parent:
			e = e.renamed(parent, code)
		default:
			continue
		}
		all = append(all, e.bounded())
	}
	if len(all) == 0 {
		return []example{{function: "inherit", skip: "inherits nothing that fits a command line"}}
	}
	return all
}

// oneLiner returns the script of a command such as `lang -e SCRIPT`, or nothing.
func oneLiner(code string) string {
	calls := shell.Parse(code).Calls()
	if len(calls) == 1 && len(calls[0]) == 3 && slices.Contains([]string{"-c", "-e", "-r"}, calls[0][1]) {
		return calls[0][2]
	}
	return ""
}
