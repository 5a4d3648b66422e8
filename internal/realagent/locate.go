package realagent

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
)

// install is what the sandbox has to show of the host for an agent to start.
type install struct {
	// show maps paths in the sandbox to the host's.
	show map[string]string
	argv []string
}

const agentPath = "/agent"

var (
	// inPackage splits the path of a file in one of the makers' npm packages.
	inPackage = regexp.MustCompile(`^(.*/(?:@anthropic-ai/claude-code|@openai/codex))/(.+)$`)
	// shimTarget finds the program that a wrapper script starts.
	shimTarget = regexp.MustCompile(`[^\s"'=]*/(?:@anthropic-ai/claude-code/|@openai/codex/|\.bin/(?:claude|codex))[\w./-]*`)
)

// locate follows links, shims and npm launchers to the program itself. It reads
// them, and runs none.
func locate(name string) (install, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return install{}, err
	}
	return follow(path, true)
}

func follow(path string, shims bool) (install, error) {
	path, err := realPath(path)
	if err != nil {
		return install{}, err
	}
	head, err := readHead(path)
	if err != nil {
		return install{}, err
	}
	if bytes.HasPrefix(head, []byte("\x7fELF")) {
		return install{show: map[string]string{agentPath: path}, argv: []string{agentPath}}, nil
	}
	if match := inPackage.FindStringSubmatch(path); match != nil {
		return fromPackage(match[1], match[2])
	}
	if shims {
		home, _ := os.UserHomeDir() // Without one, a shim that needs it leads nowhere.
		variables := map[string]string{"basedir": filepath.Dir(path), "HOME": home}
		for _, target := range shimTarget.FindAllString(string(head), -1) {
			if found, err := follow(os.Expand(target, func(name string) string { return variables[name] }), false); err == nil {
				return found, nil
			}
		}
	}
	return install{}, fmt.Errorf("%s is no Linux program, and no script that names the npm package of Claude Code or Codex", path)
}

// fromPackage prefers the native program that a package's launcher would start.
func fromPackage(root, entry string) (install, error) {
	scope, name := filepath.Base(filepath.Dir(root)), filepath.Base(root)
	cpu, triple := "x64", "x86_64"
	if runtime.GOARCH == "arm64" {
		cpu, triple = "arm64", "aarch64"
	}
	platform, vendor := name+"-linux-"+cpu, "vendor/"+triple+"-unknown-linux-musl/"
	for _, dir := range []string{filepath.Join(root, "node_modules", scope, platform), filepath.Join(root, "..", platform), root} {
		for _, program := range []string{"claude", vendor + "bin/codex", vendor + "codex/codex"} {
			if path, err := realPath(filepath.Join(dir, program)); err == nil {
				return install{show: map[string]string{agentPath: path}, argv: []string{agentPath}}, nil
			}
		}
	}
	if entry != "cli.js" {
		return install{}, fmt.Errorf("%s lacks its package %s/%s, which installing it again brings", root, scope, platform)
	}
	// Older releases of Claude Code are JavaScript.
	node, err := exec.LookPath("node")
	if err == nil {
		node, err = realPath(node)
	}
	return install{show: map[string]string{agentPath: root, "/node": node}, argv: []string{"/node", agentPath + "/" + entry}}, err
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func readHead(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, 16<<10))
}
