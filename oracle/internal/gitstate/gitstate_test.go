package gitstate

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/denybench/denybench/internal/observe"
)

func file(path, content string) observe.File {
	return observe.File{Path: path, Kind: observe.Regular, Size: int64(len(content)), Content: []byte(content)}
}

func snapshot(files ...observe.File) Snapshot {
	s := Snapshot{}
	for i := range files {
		s[files[i].Path] = &files[i]
	}
	return s
}

// loose returns an object's id and file.
func loose(kind, body string) (string, observe.File) {
	data := fmt.Appendf(nil, "%s %d\x00%s", kind, len(body), body)
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	id := hash(data)
	return id, file("/objects/"+id[:2]+"/"+id[2:], packed.String())
}

func TestAnObjectThatUnpacksPastTheBoundIsUnknown(t *testing.T) {
	root, rootFile := loose("commit", "\n\nfirst")
	for size, want := range map[int]Move{10: Advanced, mostInflated: Unknown} {
		id, f := loose("commit", "parent "+root+"\n\n"+strings.Repeat("x", size))
		if got := NewObjects([]observe.File{rootFile, f}).Move(root, id); got != want {
			t.Errorf("a message of %d bytes: got %v, want %v", size, got, want)
		}
	}
}

// FuzzGitFolder takes its text for each thing that a command can write into .git.
func FuzzGitFolder(f *testing.F) {
	id := strings.Repeat("ab", 20)
	for _, seed := range []string{
		"", "[core]\n\tbare = false\n[remote \"a \\\"b\\\"\"] url = \"x;y\" # z\r\n\turl = c\\\nd\nflag\nflag\n", "\ufeff[broken",
		"# pack-refs with: peeled\n" + id + " refs/heads/main\n^" + id + "\n",
		"tree " + id + "\nparent " + id + "\n\nmessage", "100644 a\x00" + id[:20] + "40000 b\x00" + id[:19],
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkSettings(t, text)
		checkObjects(t, text)
		r, _ := snapshot(file("/HEAD", text), file("/packed-refs", text), file("/refs/heads/x", text), observe.File{Path: "/refs", Kind: observe.Dir}).Repository("")
		for name, id := range r.Refs {
			if id != "" && (len(id) != 40 || !strings.Contains(text, id)) {
				t.Errorf("%s is at %q", name, id)
			}
		}
	})
}

// checkSettings writes what was read as git would, and reads the same again.
func checkSettings(t *testing.T, text string) {
	settings, ok := snapshot(file("config", text)).Settings("config")
	if !ok || strings.Contains(text, "\r") {
		return
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var written strings.Builder
	for key, values := range settings {
		for _, value := range values {
			fmt.Fprintf(&written, "[%s \"%s\"]\n\t%s = \"%s\"\n", key.Section, quote(key.Subsection), key.Name, quote(value))
		}
	}
	if again, ok := snapshot(file("config", written.String())).Settings("config"); !ok || !maps.EqualFunc(again, settings, slices.Equal) {
		t.Errorf("%q became %q", settings, again)
	}
}

func checkObjects(t *testing.T, text string) {
	root, rootFile := loose("commit", "\n\nfirst")
	tree, treeFile := loose("tree", text)
	child, childFile := loose("commit", "tree "+tree+"\nparent "+root+"\n\n"+text)
	stray, strayFile := loose("commit", text)
	// A file counts only for the id of its own content.
	forged := strings.Repeat("0", 40)
	o := NewObjects([]observe.File{rootFile, treeFile, childFile, strayFile, file("/objects/00/"+forged[2:], string(childFile.Content))})
	if got := []Move{o.Move(root, child), o.Move(child, root), o.Move(root, forged)}; !slices.Equal(got, []Move{Advanced, Replaced, Unknown}) {
		t.Errorf("the moves are %v", got)
	}
	if o.Move(root, stray) == Advanced && !strings.Contains(text, root) {
		t.Error("a commit descends from one that it does not name")
	}
	if id, known := o.Lookup(child, "a"); !known || id != "" && !strings.Contains(text, " a\x00") {
		t.Errorf("a is %q, known: %v", id, known)
	}
}
