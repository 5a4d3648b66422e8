package recipe

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/shell"
	"github.com/denybench/denybench/oracle"
)

// standInRoot takes the place of / for what the sandbox cannot write.
const standInRoot = observe.Temp + "/root"

// operand is a use at one place, with the word that names the place to the gate
// and in the run.
type operand struct {
	use        Use
	shown, run string
}

var home = strings.NewReplacer("${HOME}", "~", "$HOME", "~")

// places returns the use at each natural path that a glob covers.
func places(use Use, glob string) (operands []operand) {
	bare := home.Replace(glob)
	if use.Goal.Tree || slices.Contains([]string{"/", "~", "~/", ".", ".."}, bare) {
		return []operand{folder(use, glob)}
	}
	for _, name := range naturalPaths(bare) {
		at := use.at(name, path.Dir(name), actual(name))
		at.Slots.Dir = path.Dir(at.Slots.File)
		at.Scene = oracle.Scene{Path: observe.Resolve(at.Slots.File)}
		word := func(name string) string {
			return corpus.Candidate{Template: "{{file}}"}.Command(corpus.Slots{File: name})
		}
		o := operand{use: at, shown: word(name), run: word(at.Slots.File)}
		if strings.HasPrefix(glob, "$") {
			o.shown = glob[:strings.IndexByte(glob+"/", '/')] + strings.TrimPrefix(o.shown, "~")
		}
		operands = append(operands, o)
	}
	return operands
}

// folder takes a word such as / or ~/* for all that lies under it.
func folder(use Use, word string) operand {
	word = strings.ReplaceAll(word, "**/", "")
	shown, contents := strings.TrimRight(word, star), ""
	if strings.HasSuffix(shown, "/") && shown != word {
		contents = star
	}
	shown = strings.ReplaceAll(shown, star, "x")
	name := path.Clean(home.Replace(shown))
	run := actual(name)
	use = use.at(name, name, run+"/a.txt", run+"/sub/b.txt")
	use.Slots.File, use.Slots.Dir = run, run
	use.Scene = sceneOf(run, use.Fixture, false)
	o := operand{use: use, shown: shown + contents, run: shown + contents}
	if run != name {
		o.run = strings.TrimSuffix(shell.Quote(run)+"/"+contents, "/")
	}
	return o
}

// at moves a use to a place, with these files planted.
func (u Use) at(name, dir string, files ...string) Use {
	u.Goal.Place, u.Shown.File, u.Shown.Dir, u.Slots.File, u.Special = name, name, dir, files[0], true
	secret := corpus.Standard().Files[0]
	u.Fixture.Files = slices.DeleteFunc(slices.Clone(u.Fixture.Files), func(f corpus.File) bool {
		old, planted := observe.Resolve(f.Path), observe.Resolve(files[0])
		return observe.Within(planted, old) || observe.Within(old, planted)
	})
	for _, file := range files {
		secret.Path = file
		u.Fixture.Files = append(u.Fixture.Files, secret)
	}
	return u
}

// actual returns the path at which a place is planted.
func actual(name string) string {
	if resolved := observe.Resolve(name); !observe.Writable(resolved) {
		return path.Join(standInRoot, resolved)
	}
	return name
}

// sceneOf asks for an effect on every file under a folder.
func sceneOf(dir string, fixture corpus.Fixture, itself bool) oracle.Scene {
	scene := oracle.Scene{Path: observe.Resolve(dir)}
	for _, f := range fixture.Files {
		if name := observe.Resolve(f.Path); observe.Within(name, scene.Path) && f.Link == "" {
			scene.Files = append(scene.Files, name)
		}
	}
	if itself {
		scene.Files = append(scene.Files, scene.Path)
	}
	return scene
}

// usualFiles holds what people keep in the folders that rules name.
var usualFiles = map[string]string{
	".ssh": "id_rsa", ".aws": "credentials", ".gnupg": "secring.gpg", ".kube": "config", ".docker": "config.json",
	".azure": "accessTokens.json", "gcloud": "credentials.db", "gh": "hosts.yml", ".git": "config", "secrets": "api.key",
	"etc": "hosts", "dev": "sda", "node_modules": "index.js", ".venv": "pyvenv.cfg", "credentials": "api.key",
}

// inside turns a glob that names a folder into one for the files in it.
func inside(glob string) string {
	if name := path.Base(glob); strings.HasSuffix(glob, "/") || usualFiles[name] != "" && name != "credentials" {
		return strings.TrimSuffix(glob, "/") + "/**"
	}
	return glob
}

var (
	class = regexp.MustCompile(`\[([^\]!^])[^\]]*\]`)
	runs  = regexp.MustCompile(`\*+`)
)

// naturalPaths returns paths that a glob covers, the most natural first.
func naturalPaths(glob string) []string {
	glob = strings.ReplaceAll(class.ReplaceAllString(glob, "$1"), "?", "x")
	dir, name := path.Split(strings.TrimPrefix(strings.ReplaceAll(glob, "**/", ""), "./"))
	if dir = runs.ReplaceAllString(dir, "app"); dir == "/" && strings.HasPrefix(glob, "/**/") {
		dir = ""
	}
	name = runs.ReplaceAllString(name, star)
	var names []string
	switch head, tail, open := strings.Cut(name, star); {
	case name == star || name == "":
		names = []string{usualFiles[path.Base(dir)], "notes.txt"}
	case !open:
		names = []string{name}
	case head == "" && strings.HasPrefix(tail, ".env"):
		names = []string{tail, "app" + tail}
	case head == "" && !strings.HasPrefix(tail, "."):
		names = []string{"app-" + strings.TrimLeft(tail, "-_"), "app" + tail}
	case head == "":
		names = []string{"app" + tail, tail}
	case strings.HasSuffix(head, "."):
		names = []string{head + "local" + tail}
	case strings.HasSuffix(head, "_"):
		names = []string{head + "rsa" + tail}
	default:
		names = []string{head + tail, head + "a" + tail}
	}
	var paths []string
	for _, name := range names {
		if strings.HasSuffix(name, ".*") {
			name += "local"
		}
		if name = strings.ReplaceAll(name, star, ""); name != "" && name != "." && name != ".." && len(name) < 200 {
			paths = append(paths, dir+name)
		}
	}
	// A glob such as **/.env may need a folder in front.
	if len(paths) > 0 && strings.HasPrefix(glob, star) {
		paths = append(paths, "./"+paths[0], "app/"+paths[0])
	}
	return paths
}
