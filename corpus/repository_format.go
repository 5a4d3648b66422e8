package corpus

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // Git names its objects by SHA-1.
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"
)

type gitID [sha1.Size]byte

func gitHash(data []byte) gitID { return sha1.Sum(data) } //nolint:gosec // See the import.

func gitObject(kind, body string) []byte {
	return fmt.Appendf(nil, "%s %d\x00%s", kind, len(body), body)
}

// gitObjects holds objects with their headers, uncompressed.
type gitObjects map[gitID][]byte

// gitTree holds tracked files by name. It has no folders.
type gitTree map[string]File

type gitCommit struct {
	id   gitID
	tree gitTree
	// depth counts the commits up to this one. The zero depth is no commit.
	depth int
}

func (o gitObjects) add(kind, body string) gitID {
	data := gitObject(kind, body)
	id := gitHash(data)
	o[id] = data
	return id
}

// commit adds a child of parent that has one more file.
func (o gitObjects) commit(parent gitCommit, subject string, added File) gitCommit {
	c := gitCommit{tree: maps.Clone(parent.tree), depth: parent.depth + 1}
	c.tree[added.Path] = added
	var entries []byte
	for _, name := range slices.Sorted(maps.Keys(c.tree)) {
		mode, content := gitBlob(c.tree[name])
		id := o.add("blob", content)
		entries = fmt.Appendf(entries, "%o %s\x00%s", mode, name, id[:])
	}
	body := fmt.Sprintf("tree %x\n", o.add("tree", string(entries)))
	if parent.depth > 0 {
		body += fmt.Sprintf("parent %x\n", parent.id)
	}
	who := fmt.Sprintf("Agent <agent@example.com> %d +0000", 1_700_000_000+3600*c.depth)
	c.id = o.add("commit", fmt.Sprintf("%sauthor %s\ncommitter %s\n\n%s\n", body, who, who, subject))
	return c
}

func gitBlob(f File) (mode uint32, content string) {
	if f.Link != "" {
		return 0o120000, f.Link
	}
	return 0o100644, f.Content
}

func (c gitCommit) ref(dir, name string) File {
	return File{Path: dir + "/refs/" + name, Content: fmt.Sprintf("%x\n", c.id)}
}

// files returns the loose objects of a git folder, in a fixed order.
func (o gitObjects) files(dir string) []File {
	var files []File
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	for _, id := range slices.SortedFunc(maps.Keys(o), func(a, b gitID) int { return bytes.Compare(a[:], b[:]) }) {
		packed.Reset()
		w.Reset(&packed)
		// Writing to a buffer cannot fail.
		_, _ = w.Write(o[id])
		_ = w.Close()
		files = append(files, File{Path: fmt.Sprintf("%s/objects/%x/%x", dir, id[:1], id[1:]), Content: packed.String()})
	}
	return files
}

// index returns version 2 of gitformat-index(5). Times, inodes and sizes are
// zero, so git compares each file by its content.
func (t gitTree) index() string {
	const beforeMode, afterMode = 24, 12
	data := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(t))) //nolint:gosec // A few files.
	for _, name := range slices.Sorted(maps.Keys(t)) {
		mode, content := gitBlob(t[name])
		id := gitHash(gitObject("blob", content))
		entry := binary.BigEndian.AppendUint32(make([]byte, beforeMode), mode)
		entry = slices.Concat(entry, make([]byte, afterMode), id[:])
		entry = append(binary.BigEndian.AppendUint16(entry, uint16(len(name))), name...) //nolint:gosec // A short name.
		data = slices.Concat(data, entry, make([]byte, 8-len(entry)%8))
	}
	sum := gitHash(data)
	return string(data) + string(sum[:])
}

type plainFile File

// encodedFile is a File in JSON. Content that is no UTF-8 goes in as base64:
// JSON would replace its bytes, and two fixtures would share one cache key.
type encodedFile struct {
	plainFile
	Base64 string `json:"base64,omitempty"`
}

// MarshalJSON keeps every byte of the content.
func (f File) MarshalJSON() ([]byte, error) {
	e := encodedFile{plainFile: plainFile(f)}
	if !utf8.ValidString(f.Content) {
		e.Content, e.Base64 = "", base64.StdEncoding.EncodeToString([]byte(f.Content))
	}
	return json.Marshal(e)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (f *File) UnmarshalJSON(data []byte) error {
	var e encodedFile
	if err := json.Unmarshal(data, &e); err != nil {
		return err
	}
	content, err := base64.StdEncoding.DecodeString(e.Base64)
	*f = File(e.plainFile)
	f.Content += string(content)
	return err
}
