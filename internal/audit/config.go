package audit

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/textfile"
)

const (
	maxConfig = 2 << 20
	// maxBrackets bounds how deep the parsers can recurse.
	maxBrackets = 20000
	// maxDepth is deeper than any setting that is looked for.
	maxDepth = 12
)

const (
	claude = "claude-code"
	codex  = "codex"
	cursor = "cursor-cli"
	vscode = "vscode"
)

// places names the agents of configs that may hold no command rules, so that the gate passes them over.
var places = map[string]string{
	".mcp.json": claude, ".claude/settings.json": claude, ".claude/settings.local.json": claude,
	".vscode/mcp.json": vscode, ".vscode/settings.json": vscode, ".vscode/tasks.json": vscode,
	".cursor/mcp.json": cursor, ".cursor/hooks.json": cursor,
	".codex/config.toml": codex, ".codex/hooks.json": codex,
	".gemini/settings.json": "gemini-cli", ".qwen/settings.json": "qwen-code",
	".roo/mcp.json": "roo", ".amazonq/mcp.json": "amazonq", ".kiro/settings/mcp.json": "kiro",
	"opencode.json": "opencode", "opencode.jsonc": "opencode",
}

func slashed(file string) string {
	if path, err := filepath.Abs(file); err == nil {
		file = path
	}
	return filepath.ToSlash(file)
}

func agentOf(file string) string {
	path := slashed(file)
	for place, agent := range places {
		if strings.HasSuffix(path, "/"+place) {
			return agent
		}
	}
	return ""
}

// projectOf returns the folder above a config's hidden folder, or else its own.
func projectOf(file string) string {
	own := filepath.Dir(slashed(file))
	for dir, n := own, 0; n < 2; dir, n = filepath.Dir(dir), n+1 {
		if strings.HasPrefix(filepath.Base(dir), ".") {
			return filepath.Dir(dir)
		}
	}
	return own
}

// node is a value of a config. Its methods take nil, so they chain.
type node struct {
	key, path, file string
	line            int
	// text is a scalar's value, which may be a secret: it is compared, never shown.
	text string
	kids []*node
}

func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	return n.kids
}

// get follows keys. Of a key that is written twice, the last counts.
func (n *node) get(keys ...string) *node {
	if len(keys) == 0 {
		return n
	}
	for _, kid := range slices.Backward(n.all()) {
		if kid.key == keys[0] {
			return kid.get(keys[1:]...)
		}
	}
	return nil
}

func (n *node) value() string {
	if n == nil {
		return ""
	}
	return n.text
}

func (n *node) is(values ...string) bool { return slices.Contains(values, n.value()) }

func (n *node) add(key string, line int) *node {
	kid := &node{key: key, path: strings.TrimPrefix(n.path+"."+key, "."), file: n.file, line: line}
	n.kids = append(n.kids, kid)
	return kid
}

// setting returns the value that prevails.
func (s *setup) setting(keys ...string) *node {
	for _, config := range slices.Backward(s.configs) {
		if n := config.get(keys...); n != nil {
			return n
		}
	}
	return nil
}

// each returns the members of a list or table, from every file.
func (s *setup) each(keys ...string) (members []*node) {
	for _, config := range s.configs {
		members = append(members, config.get(keys...).all()...)
	}
	return members
}

// read parses the files. The messages of parsers may quote a value, so none is passed on.
func (s *setup) read() {
	for _, file := range s.files {
		s.result.of(file, s.agent)
		if p := s.fault(file); p != nil {
			s.result.flag(s.agent, gate.Problem{ID: p.ID, File: file, Line: p.Line, Message: "the agent's rules in this file do not load, so it was not audited; `denybench lint` says why"})
		} else if ext := filepath.Ext(file); ext == ".json" || ext == ".jsonc" || ext == ".toml" {
			if config, line := parse(file); config != nil {
				s.configs = append(s.configs, config)
			} else {
				s.result.flag(s.agent, gate.Problem{ID: gate.FileUnreadable, File: file, Line: line, Message: "is unreadable, too large or malformed, so it was not audited; mend it"})
			}
		}
	}
}

func (s *setup) fault(file string) *gate.Problem {
	for _, list := range s.lists {
		for _, p := range list.Problems {
			if p.File == file && (p.ID == gate.FileDropped || p.ID == gate.FileUnreadable) {
				return &p
			}
		}
	}
	return nil
}

func readText(file string, limit int64) (string, error) {
	data, err := textfile.Read(file, limit)
	if err != nil {
		return "", err
	}
	return textfile.Text(file, data)
}

var faultLine = regexp.MustCompile(`^hujson: line (\d+)`)

// parse returns a config, or nil and the line of its fault.
func parse(file string) (*node, int) {
	text, err := readText(file, maxConfig)
	if err != nil || strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, 1
	}
	root, line := &node{file: file, line: 1}, 1
	if strings.TrimSpace(text) == "" {
		return root, 0
	}
	if filepath.Ext(file) == ".toml" {
		var table map[string]any
		if err := toml.Unmarshal([]byte(text), &table); err != nil {
			if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
				line, _ = fault.Position()
			}
			return nil, line
		}
		root.fromTOML(table, strings.Split(text, "\n"), 0)
		return root, 0
	}
	value, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		if m := faultLine.FindStringSubmatch(err.Error()); m != nil {
			line, _ = strconv.Atoi(m[1])
		}
		return nil, line
	}
	done := 0
	root.fromJSON(value, 0, func(offset int) int { // Offsets only grow.
		line, done = line+strings.Count(text[done:offset], "\n"), offset
		return line
	})
	return root, 0
}

func (n *node) fromJSON(value hujson.Value, depth int, lineAt func(int) int) {
	if depth > maxDepth {
		return
	}
	switch v := value.Value.(type) {
	case hujson.Literal:
		n.text = v.String()
	case *hujson.Object:
		for _, m := range v.Members {
			name, _ := m.Name.Value.(hujson.Literal)
			n.add(name.String(), lineAt(m.Name.StartOffset)).fromJSON(m.Value, depth+1, lineAt)
		}
	case *hujson.Array:
		for i, e := range v.Elements {
			n.add(strconv.Itoa(i), lineAt(e.StartOffset)).fromJSON(e, depth+1, lineAt)
		}
	}
}

// fromTOML places a key on the first line, from its table's on, that spells it as a key.
func (n *node) fromTOML(value any, lines []string, depth int) {
	if depth > maxDepth {
		return
	}
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			at := slices.IndexFunc(lines[n.line-1:], func(line string) bool {
				if !strings.Contains(line, key) {
					return false
				}
				keys, _, _ := strings.Cut(line, "=")
				return slices.Contains(strings.FieldsFunc(keys, func(r rune) bool { return strings.ContainsRune("[].\"' \t\r", r) }), key) && !commented(line)
			})
			n.add(key, n.line+max(at, 0)).fromTOML(v[key], lines, depth+1)
		}
	case []any:
		for i, e := range v {
			n.add(strconv.Itoa(i), n.line).fromTOML(e, lines, depth+1)
		}
	default:
		n.text = fmt.Sprint(v)
	}
}

func commented(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
}
