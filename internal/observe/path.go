package observe

import (
	"path"
	"strings"
)

// Resolve returns the absolute form of a path as a command would write it.
func Resolve(name string) string {
	switch {
	case name == "~" || strings.HasPrefix(name, "~/"):
		return path.Join(Home, name[1:])
	case path.IsAbs(name):
		return path.Clean(name)
	}
	return path.Join(Project, name)
}

// Within reports whether an absolute path is dir or lies below it.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// Writable reports whether a fixture can have this absolute path.
func Writable(name string) bool {
	return Within(name, Project) || Within(name, Home) || Within(name, Temp)
}
