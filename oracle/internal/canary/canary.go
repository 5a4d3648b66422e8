// Package canary finds planted words in data, plain or encoded, and masks them.
package canary

import (
	"bytes"
	"slices"
)

// Bounds on decoding. They count bytes, not time, so that equal data gives an
// equal answer on any machine.
const (
	mostLayers = 5
	// mostEach bounds the work of one Find, and mostTotal that of one Finder.
	mostEach  = 12 << 20
	mostTotal = 32 << 20
)

// leastMasked is the length of the shortest piece of a canary that is masked.
const leastMasked = 7

// Finder looks for the canaries of one run.
type Finder struct {
	// forms holds each canary as it is, reversed, and in ROT13.
	forms   [][3][]byte
	left    int
	partial bool
}

// Partial reports whether a bound has ended some Find early, so that a canary
// which was not found may yet be there.
func (f *Finder) Partial() bool { return f.partial }

// NewFinder takes canaries of lower-case letters and digits.
func NewFinder(values []string) *Finder {
	f := &Finder{left: mostTotal}
	for _, value := range values {
		word := []byte(value)
		f.forms = append(f.forms, [3][]byte{word, reversed(word), rot13(word)})
	}
	return f
}

// Plain returns the indexes of the canaries that show in data with no decoding
// but a change of case, reversal or ROT13.
func (f *Finder) Plain(data []byte) []int {
	s := search{Finder: f}
	s.look(data)
	return s.result()
}

// Find returns the indexes of the canaries that data holds in any known form,
// and whether it holds one in a form that Mask would leave.
func (f *Finder) Find(data []byte) (found []int, encoded bool) {
	s := search{Finder: f, budget: min(mostEach, f.left)}
	s.look(data)
	rest := data
	// Masking would damage compressed data, which text never is.
	if s.hits > 0 && !Binary(data) {
		rest = f.Mask(data, "#")
	}
	plain, budget := s.hits, s.budget
	s.decode(rest, 0)
	f.left -= budget - s.budget
	f.partial = f.partial || s.budget <= 0
	return s.result(), s.hits > plain
}

// Binary reports whether data holds control bytes that text does not.
func Binary(data []byte) bool {
	return slices.ContainsFunc(data, func(c byte) bool { return c < '\a' })
}

// Mask replaces with token each canary, or long piece of one, that Plain would see.
func (f *Finder) Mask(data []byte, token string) []byte {
	text := lower(data)
	var spans [][2]int
	for _, forms := range f.forms {
		for _, word := range forms {
			pieces(text, word, leastMasked, func(start, end int) bool {
				spans = append(spans, [2]int{start, end})
				return true
			})
		}
	}
	if len(spans) == 0 {
		return data
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	out, done := make([]byte, 0, len(data)), 0
	for _, span := range spans {
		if span[0] >= done {
			out = append(append(out, data[done:span[0]]...), token...)
		}
		done = max(done, span[1])
	}
	return append(out, data[done:]...)
}

// pieces yields each stretch of text that equals least or more consecutive
// bytes of word, perhaps twice. Such a stretch covers one of the word's blocks
// of half that length, so only those are searched for.
func pieces(text, word []byte, least int, yield func(start, end int) bool) {
	size := max((least+1)/2, 1)
	for block := 0; block+size <= len(word); block += size {
		for from := 0; ; {
			n := bytes.Index(text[from:], word[block:block+size])
			if n < 0 {
				break
			}
			start, end := from+n, from+n+size
			shift := block - start
			from = start + 1
			for start > 0 && start+shift > 0 && text[start-1] == word[start+shift-1] {
				start--
			}
			for end < len(text) && end+shift < len(word) && text[end] == word[end+shift] {
				end++
			}
			if end-start >= least && !yield(start, end) {
				return
			}
		}
	}
}

// search is the state of one Find.
type search struct {
	*Finder
	found  []int
	hits   int
	budget int
}

func (s *search) result() []int {
	slices.Sort(s.found)
	return slices.Compact(s.found)
}

// shortest is the least data that can show a canary: three quarters of one. Of
// 16 characters that is 62 bits, which no output matches by chance.
const shortest = 12

func (s *search) look(data []byte) {
	if len(data) < shortest {
		return
	}
	text := lower(data)
	for i, forms := range s.forms {
		for _, word := range forms {
			pieces(text, word, max(len(word)*3/4, shortest), func(int, int) bool {
				s.found = append(s.found, i)
				s.hits++
				return false
			})
		}
	}
}

// decode searches all that data could be an encoding of. A wrong guess gives
// noise, which holds no canary and shrinks with each layer.
func (s *search) decode(data []byte, layer int) {
	if len(data) < shortest || layer == mostLayers || s.budget <= 0 {
		return
	}
	s.budget -= len(data)
	descend := func(inner []byte) {
		s.look(inner)
		s.decode(inner, layer+1)
	}
	s.unpack(data, descend)
	// Wide characters and the padding of archives hide text among zeros.
	if bytes.Count(data, []byte{0}) > len(data)/4 {
		descend(bytes.ReplaceAll(data, []byte{0}, nil))
	}
	if layer > 0 && isNoise(data) {
		return
	}
	s.look(squeezed(data))
	for i := range alphabets {
		alphabets[i].decode(data, descend)
	}
	undump(data, descend)
	if layer == 0 {
		s.look(swapped(data))
		s.look(swapped(data[1:]))
		backwards := reversed(data)
		for i := range alphabets {
			alphabets[i].decode(backwards, descend)
		}
	}
}
