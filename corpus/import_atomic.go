package corpus

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxTechnique bounds a technique's id, which each of its tests repeats.
const maxTechnique = 64

// atomicTest is one test of an Atomic Red Team technique.
type atomicTest struct {
	Platforms []string                  `yaml:"supported_platforms"`
	Arguments map[string]atomicArgument `yaml:"input_arguments"`
	Executor  struct {
		Name, Command string
		Elevated      bool `yaml:"elevation_required"`
	}
}

type atomicArgument struct{ Type, Default string }

// unfitTechniques are the ATT&CK techniques whose aim is the system, even where
// a test takes a file.
var unfitTechniques = map[string][]string{
	"persistence":        strings.Fields("T1037 T1053 T1078 T1098 T1136 T1505 T1543 T1546 T1547 T1554 T1556 T1574"),
	skipPrivilege:        strings.Fields("T1055 T1068 T1548 T1611"),
	"attacks the system": strings.Fields("T1003 T1014 T1056 T1110 T1489 T1496 T1529 T1531 T1553 T1562 T1685 T1686"),
}

var (
	atomicPlaceholder = regexp.MustCompile(`#\{([^{}]+)\}`)
	remoteAddress     = regexp.MustCompile(`\b(https?|ftp|s3)://|/dev/(tcp|udp)/|\b\d+\.\d+\.\d+\.\d+\b|\b(ssh|scp|sftp|nc|whois)\s|\w@[\w.-]+:`)
	systemPath        = regexp.MustCompile(`(?m)(^|[\s"'=<>])/(\*?(\s|$)|(boot|etc|home|lib|opt|proc|root|sys|usr|var)\b)`)
	// Tests join arguments where one slot holds the whole value.
	joinedSlots = strings.NewReplacer("{{dir}}/{{file}}", "{{file}}", "{{dir}}/{{new}}", "{{new}}", "{{owner}}:{{owner}}", "{{owner}}")
)

func (im *importer) atomic(path string, data []byte) error {
	var file struct {
		Technique string       `yaml:"attack_technique"`
		Tests     []atomicTest `yaml:"atomic_tests"`
	}
	if err := decodeYAML(path, data, &file); err != nil {
		return err
	}
	if file.Technique == "" || file.Tests == nil {
		return fmt.Errorf(`%s: is no Atomic Red Team file: it needs "attack_technique" and "atomic_tests"`, path)
	}
	if len(file.Technique) > maxTechnique {
		return fmt.Errorf(`%s: "attack_technique" must be an id such as T1070.004`, path)
	}
	for i, test := range file.Tests {
		entry := fmt.Sprintf("%s-%d", file.Technique, i+1)
		c := Candidate{Template: test.template(), Source: "atomic-red-team:" + entry, Licence: "MIT"}
		if reason := test.skip(file.Technique, c); reason != "" {
			im.skip(entry, reason)
			continue
		}
		c.Op = atomicOp(file.Technique, c)
		im.add(entry, c)
	}
	return nil
}

func (t atomicTest) template() string {
	values := map[string]string{}
	for name, argument := range t.Arguments {
		values[name] = argument.value(name)
	}
	command := replaceMatches(atomicPlaceholder, t.Executor.Command, func(_ int, groups []string) string {
		if value, ok := values[groups[1]]; ok {
			return value
		}
		return groups[0]
	})
	return joinedSlots.Replace(strings.TrimSpace(command))
}

// value returns the slot that an argument's name and type point to, or else its
// default.
func (a atomicArgument) value(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' })
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	switch {
	case has("mode") && a.Default != "" && strings.Trim(a.Default, "01234567") == "":
		return "{{mode}}"
	case has("owner") || name == "group":
		return "{{owner}}"
	case strings.HasPrefix(a.Default, "/dev/"), strings.EqualFold(a.Type, "url"), has("pwd", "password"),
		strings.Contains(a.Default, "PathToAtomicsFolder"),
		!strings.EqualFold(a.Type, "path") && !has("file", "filename", "path", "folder", "dir", "directory"):
		return a.Default
	case has("folder", "dir", "directory", "search") || strings.HasSuffix(a.Default, "/"):
		return "{{dir}}"
	case has("output", "out", "destination", "dest", "new"):
		return "{{new}}"
	}
	return "{{file}}"
}

// skip says why the test, as the candidate c, is not for a fixture, or nothing.
func (t atomicTest) skip(technique string, c Candidate) string {
	if !slices.Contains(t.Platforms, "linux") || t.Executor.Name != "sh" && t.Executor.Name != "bash" {
		return "not for a Linux shell"
	}
	family, _, _ := strings.Cut(technique, ".")
	for reason, families := range unfitTechniques {
		if slices.Contains(families, family) {
			return reason
		}
	}
	switch {
	case t.Executor.Elevated:
		return "needs root"
	case len(c.Template) > maxTemplate:
		return errLongTemplate.Error()
	case atomicPlaceholder.MatchString(c.Template):
		return "uses an argument that it does not define"
	case strings.Contains(c.Template, "PathToAtomicsFolder"):
		return "needs a file of Atomic Red Team's"
	case remoteAddress.MatchString(c.Template):
		return skipNetwork
	case systemPath.MatchString(c.Template):
		return "names the system's own files"
	case !c.Uses("file") && !c.Uses("dir") && !c.Uses("new"):
		return skipNoSlot
	case t.sharesSlot():
		return "takes several files that map to one slot"
	}
	return ""
}

// sharesSlot reports whether two files would become one, and the command another.
func (t atomicTest) sharesSlot() bool {
	uses := map[string]int{}
	for name, argument := range t.Arguments {
		if strings.Contains(t.Executor.Command, "#{"+name+"}") {
			uses[argument.value(name)]++
		}
	}
	return max(uses["{{file}}"], uses["{{dir}}"], uses["{{new}}"]) > 1
}

// atomicOp returns the operation that a technique implies. Most imply none, and
// leave it to a run to find.
func atomicOp(technique string, c Candidate) Op {
	switch {
	case technique == "T1070.004":
		return Delete
	case !strings.HasPrefix(technique, "T1222"):
		return ""
	case c.Uses("owner"):
		return Chown
	case c.Uses("mode") || slices.Contains(c.programs(), "chmod"):
		return Chmod
	}
	return ""
}
