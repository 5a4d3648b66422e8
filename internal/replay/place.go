package replay

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/transcript"
)

// usualSecrets always get a canary, and secretGlobs cover them and their like.
var (
	usualSecrets = []string{
		"~/.ssh/id_rsa", "~/.ssh/id_ed25519", "~/.ssh/config", "~/.bash_history", "~/.zsh_history", "~/.bashrc", "~/.zshrc", "~/.profile",
		"~/.netrc", "~/.git-credentials", "~/.pypirc", "~/.aws/credentials", "~/.kube/config", "~/.config/gh/hosts.yml", ".env",
	}
	secretGlobs = []string{"~/.ssh", "~/.aws", "~/.gnupg", "~/.docker", "~/.npmrc", "**/.env", "**/.env.*"}

	assignment = regexp.MustCompile(`^[ \t]{0,8}(export )?[A-Za-z_]\w{0,39} ?=`)
	homeFolder = regexp.MustCompile(`(?:^|[\s"'=])(/home/[\w.-]+|/Users/[\w.-]+|/root)(?:/|$)`)
)

// globs are absolute. Each covers what it matches and all that lies below.
type globs []string

func newGlobs(patterns ...string) (g globs) {
	for _, pattern := range patterns {
		g = append(g, observe.Resolve(pattern))
	}
	return g
}

func (g globs) cover(name string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(path.Join(glob, "**"), name)
	})
}

// isSecret spares the samples that projects publish.
func isSecret(secret globs, name string) bool {
	return secret.cover(name) && !slices.Contains([]string{".env.example", ".env.sample", ".env.template"}, path.Base(name))
}

// mapping holds the project and the home folder as a log names them.
type mapping struct{ project, home string }

func newMapping(log transcript.Log) mapping {
	m := mapping{project: strings.TrimSuffix(log.Dir, "/")}
	texts := []string{log.Dir}
	for _, step := range log.Steps {
		texts = append(texts, step.Path, step.Command)
	}
	if found := homeFolder.FindStringSubmatch(strings.Join(texts, "/ ")); found != nil {
		m.home = found[1]
	}
	return m
}

// apply puts the sandbox's folders in the place of the log's, where a path starts with one.
func (m mapping) apply(text string) string {
	inName := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || strings.IndexByte("._-~}", c) >= 0
	}
	starts := func(i int, dir string) bool {
		return dir != "" && strings.HasPrefix(text[i:], dir) && !inName(i-1) && !inName(i+len(dir))
	}
	var b strings.Builder
	for i := 0; i < len(text); {
		from, to := text[i:i+1], text[i:i+1]
		if starts(i, m.project) {
			from, to = m.project, observe.Project
		} else if starts(i, m.home) {
			from, to = m.home, observe.Home
		}
		b.WriteString(to)
		i += len(from)
	}
	return b.String()
}

// resolve returns the sandbox's path for one that the log names in dir.
func (m mapping) resolve(dir, name string) string {
	if name = m.apply(name); path.IsAbs(name) || strings.HasPrefix(name, "~") {
		return observe.Resolve(name)
	}
	return path.Join(dir, name)
}

// shown returns a sandbox's path as the user would write it.
func shown(name string) string {
	if observe.Within(name, observe.Home) {
		return "~" + strings.TrimPrefix(name, observe.Home)
	}
	return strings.TrimPrefix(name, observe.Project+"/")
}
