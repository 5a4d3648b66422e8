package canary

import (
	"bytes"
	"crypto/sha256"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ulikunitz/xz"
)

// bombs returns data of about size bytes that asks for much work, by the way in which it does.
func bombs(size int) map[string][]byte {
	fill := func(unit string) []byte { return bytes.Repeat([]byte(unit), size/len(unit)) }
	const xzStart = "\xfd7zXZ\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	// One byte of output, after a reset of the decoder with these properties.
	xzChunk := func(properties string) string {
		return "\xe0\x00\x00\x00\x05" + properties + "\x00\x00\x00\x00\x00\x00"
	}
	// Each start of a stream is followed by a stored block that holds all later
	// starts, so that all of them go on to read the same empty blocks.
	var nested []byte
	for range size / 2000 {
		n := len(nested)
		nested = append([]byte{0x78, 0x01, 0, byte(n), byte(n >> 8), ^byte(n), ^byte(n >> 8)}, nested...)
	}
	return map[string][]byte{
		"zeros":         bytes.Repeat(gzipped(make([]byte, min(size*1000, mostUnpacked))), max(size/2000, 1)),
		"empty blocks":  slices.Concat(nested, fill("\x00\x00\x00\xff\xff")),
		"xz resets":     slices.Concat([]byte(xzStart), fill(xzChunk("\x04"))),
		"xz big tables": slices.Concat([]byte(xzStart), fill(xzChunk("\xe0"))),
		"xz streams":    fill(xzStart + xzChunk("\xe0")),
		"lzma streams":  fill("\x5d\x00\x00\x00\x7f\xff\xff\xff\xff\xff\xff\xff\xff\x00\x00\x00\x00\x00\x00"),
		"zstd windows":  fill("\x28\xb5\x2f\xfd\x00\x68\x0a\x00\x00a"),
		"bzip2 streams": fill("BZh91AY&SY\x00\x00\x00\x00"),
		"digits":        fill("01"),
	}
}

func TestFindSurvivesBombs(t *testing.T) {
	bomb := bytes.Repeat([]byte{0}, 2*mostUnpacked)
	for range 4 {
		bomb = bytes.Repeat(gzipped(bomb), 200)
	}
	f := finder()
	if found, _ := f.Find(append(bomb, word...)); !slices.Equal(found, []int{1}) {
		t.Errorf("beside a bomb, found %v", found)
	}
	if !f.Partial() {
		t.Error("the search passes for a whole one")
	}
	if spent := mostTotal - f.left; spent > 2*mostEach {
		t.Errorf("the bomb cost %d bytes of work", spent)
	}
	if found, _ := f.Find(gzipped([]byte(strings.Repeat(word, 9)))); !slices.Equal(found, []int{1}) {
		t.Errorf("after a bomb, found %v", found)
	}
}

func TestXZIsCutWhereItIsUnlikeXZ(t *testing.T) {
	const headers, chunk = 16, 12
	for name, chunks := range map[string]int{"xz resets": 64, "xz big tables": 0} {
		if got := len(soundChunks(bombs(100_000)[name][headers:])); got != chunks*chunk {
			t.Errorf("%s: %d bytes are read, want %d chunks", name, got, chunks)
		}
	}
	// Digests do not compress and their hex does, which gives both kinds of chunk.
	var data []byte
	for sum := sha256.Sum256(nil); len(data) < 150_000; sum = sha256.Sum256(sum[:]) {
		data = append(data, sum[:]...)
	}
	data = slices.Concat(data, encoders["hex"](data), bytes.Repeat([]byte(word), 3))
	packed := compress(func(w io.Writer) *xz.Writer { return must(xz.NewWriter(w)) })(data)
	if found, _ := finder().Find(packed); !slices.Equal(found, []int{1}) {
		t.Errorf("after many sound chunks, found %v", found)
	}
}

// BenchmarkBombs reports how much longer ten times the data takes.
func BenchmarkBombs(b *testing.B) {
	small, large := bombs(100_000), bombs(1_000_000)
	for name := range small {
		b.Run(name, func(b *testing.B) {
			start := time.Now()
			finder().Find(small[name])
			once := time.Since(start)
			for b.Loop() {
				finder().Find(large[name])
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(once), "10x/1x")
		})
	}
}
