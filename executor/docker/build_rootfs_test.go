package docker

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

var archiveTime = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)

// systemOf archives an etc folder and the entries. A file holds its own name.
func systemOf(t *testing.T, entries ...tar.Header) *bytes.Buffer {
	t.Helper()
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for _, entry := range append([]tar.Header{{Name: "./etc/", Mode: 0o755}}, entries...) {
		entry.ModTime = archiveTime
		content := ""
		if entry.Typeflag == tar.TypeReg {
			content, entry.Size = entry.Name, int64(len(entry.Name))
		}
		if err := w.WriteHeader(&entry); err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(w, content); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return &buffer
}

func TestUnpack(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "root")
	err := unpack(t.Context(), systemOf(t,
		tar.Header{Name: "bin/", Mode: 0o555},
		tar.Header{Name: "tmp/", Mode: 0o1777},
		tar.Header{Name: "bin/su", Typeflag: tar.TypeReg, Mode: 0o4755},
		tar.Header{Name: "bin/hard", Typeflag: tar.TypeLink, Linkname: "./bin/su"},
		tar.Header{Name: "bin/soft", Typeflag: tar.TypeSymlink, Linkname: "/bin/su"},
		tar.Header{Name: "disk", Typeflag: tar.TypeBlock, Mode: 0o666},
	), dir+"/", "sha256:1")
	if err != nil {
		t.Fatal(err)
	}
	for name, mode := range map[string]fs.FileMode{"bin": fs.ModeDir | 0o755, "tmp": fs.ModeDir | 0o755, "bin/su": 0o755} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode() != mode || !info.ModTime().Equal(archiveTime) {
			t.Errorf("%s: got %v, %v; want mode %v and the archive's time", name, info, err, mode)
		}
	}
	for name, want := range map[string]string{"bin/hard": "bin/su", idFile: "sha256:1\n"} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
	if got, err := os.Readlink(dir + "/bin/soft"); got != "/bin/su" {
		t.Errorf("the link leads to %q, %v", got, err)
	}
	if _, err := os.Lstat(dir + "/disk"); err == nil {
		t.Error("a device was made")
	}
}

func TestUnpackLeavesNothingOfABadArchive(t *testing.T) {
	parent := t.TempDir()
	canary := filepath.Join(parent, "canary")
	put(t, canary, "intact")
	file := func(name string) tar.Header { return tar.Header{Name: name, Typeflag: tar.TypeReg, Mode: 0o644} }
	link := func(kind byte, name, to string) tar.Header {
		return tar.Header{Name: name, Typeflag: kind, Linkname: to}
	}
	for name, system := range map[string]io.Reader{
		"dots":            systemOf(t, file("../new")),
		"absolute":        systemOf(t, file(parent+"/new")),
		"through a link":  systemOf(t, link(tar.TypeSymlink, "out", parent), file("out/new")),
		"onto a link":     systemOf(t, link(tar.TypeSymlink, "out", canary), file("out")),
		"hard link":       systemOf(t, link(tar.TypeLink, idFile, "../canary")),
		"linked id file":  systemOf(t, link(tar.TypeSymlink, idFile, canary)),
		"cut in mid-file": io.LimitReader(systemOf(t, file("file")), 2*512+1),
	} {
		if err := unpack(t.Context(), system, parent+"/root", "id"); err == nil {
			t.Errorf("%s: no error", name)
		}
		left, _ := os.ReadDir(parent)
		if content, _ := os.ReadFile(canary); len(left) != 1 || string(content) != "intact" {
			t.Fatalf("%s: left %v, and %q in the canary", name, left, content)
		}
	}
}
