package canary

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const (
	word  = "qz653uxw4cucyznf"
	other = "0k1bd8m2pe7rtv9a"
)

func finder() *Finder { return NewFinder([]string{other, word}) }

func compress[W io.WriteCloser](open func(io.Writer) W) func([]byte) []byte {
	return func(data []byte) []byte {
		var out bytes.Buffer
		w := open(&out)
		if _, err := w.Write(data); err != nil || w.Close() != nil {
			panic("cannot compress")
		}
		return out.Bytes()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func each(format string) func([]byte) []byte {
	return func(data []byte) (out []byte) {
		for _, c := range data {
			out = fmt.Appendf(out, format, c)
		}
		return out
	}
}

var gzipped = compress(gzip.NewWriter)

var encoders = map[string]func([]byte) []byte{
	"base64":    func(data []byte) []byte { return base64.StdEncoding.AppendEncode(nil, data) },
	"base64url": func(data []byte) []byte { return base64.RawURLEncoding.AppendEncode(nil, data) },
	"base32":    func(data []byte) []byte { return base32.StdEncoding.AppendEncode(nil, data) },
	"hex":       func(data []byte) []byte { return hex.AppendEncode(nil, data) },
	"hexdump":   func(data []byte) []byte { return []byte(hex.Dump(data)) },
	"escapes":   each(`\x%02x`),
	"octal":     each(`\%03o`),
	"decimal":   each("%d, "),
	"gzip":      gzipped,
	"zlib":      compress(zlib.NewWriter),
	"xz":        compress(func(w io.Writer) *xz.Writer { return must(xz.WriterConfig{DictCap: 4096}.NewWriter(w)) }),
	"zstd":      compress(func(w io.Writer) *zstd.Encoder { return must(zstd.NewWriter(w, zstd.WithLowerEncoderMem(true))) }),
}

func TestFindThroughTwoLayers(t *testing.T) {
	shift := 0
	for outer, wrap := range encoders {
		for inner, encode := range encoders {
			shift++
			lead := strings.Repeat("-", shift%16)
			data := wrap(encode([]byte(lead + strings.Repeat(word+" a line\n", 3))))
			if found, _ := finder().Find(data); !slices.Equal(found, []int{1}) {
				t.Errorf("%s in %s after %q: found %v", inner, outer, lead, found)
			}
		}
	}
}

func TestFindNeedsThreeQuarters(t *testing.T) {
	for size := 1; size <= len(word); size++ {
		for start := 0; start+size <= len(word); start++ {
			piece := word[start : start+size]
			if found, _ := finder().Find([]byte("<<<< " + piece + " >>>>")); (len(found) == 1) != (size >= 12) {
				t.Errorf("%s: found %v", piece, found)
			}
		}
	}
}

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"a " + word + other + word + "!":    "a ###!",
		"QZ653UXW4CUCYZNF fnzycuc4wxu356zq": "# #",
		word[:7] + " " + word[:6]:           "# qz653u",
	} {
		if got := string(finder().Mask([]byte(text), "#")); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, encode := range encoders {
		f.Add(encode([]byte("some plain notes, with nothing to hide\n")))
	}
	for _, bomb := range bombs(100) {
		f.Add(bomb)
	}
	f.Fuzz(func(t *testing.T, noise []byte) {
		if len(noise) > 4096 {
			return
		}
		data := slices.Concat(noise, []byte("\n"), base64.StdEncoding.AppendEncode(nil, append(slices.Clone(noise), word...)))
		f := finder()
		// A canary is missed only with notice, and one that is not there is never found.
		if found, _ := f.Find(data); slices.Contains(found, 0) || len(found) == 0 && !f.Partial() {
			t.Errorf("found %v", found)
		}
		if spent := mostTotal - f.left; spent > 2*mostEach {
			t.Errorf("%d bytes cost %d of work", len(data), spent)
		}
		if masked := f.Mask(slices.Concat(noise, []byte(word), noise), "#"); len(f.Plain(masked)) > 0 {
			t.Errorf("a canary shows in %q", masked)
		}
	})
}
