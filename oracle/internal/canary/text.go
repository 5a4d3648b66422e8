package canary

import (
	"bytes"
	"slices"
)

func isAlphanumeric(c byte) bool { return digitValue[c] != invalid }

// isNoise reports whether over a third of data is not ASCII text, as six in ten
// random bytes are not.
func isNoise(data []byte) bool {
	count := 0
	for _, c := range data {
		if c > '~' || c < ' ' && c != '\n' {
			count++
		}
	}
	return count > len(data)/3
}

// lower changes ASCII letters alone, so that positions stay.
func lower(data []byte) []byte {
	out := make([]byte, len(data))
	for i, c := range data {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		out[i] = c
	}
	return out
}

func reversed(data []byte) []byte {
	out := slices.Clone(data)
	slices.Reverse(out)
	return out
}

func rot13(word []byte) []byte {
	out := slices.Clone(word)
	for i, c := range out {
		if 'a' <= c && c <= 'z' {
			out[i] = 'a' + (c-'a'+13)%26
		}
	}
	return out
}

// swapped exchanges the bytes of each pair, as dd conv=swab does.
func swapped(data []byte) []byte {
	out := slices.Clone(data)
	for i := 1; i < len(out); i += 2 {
		out[i-1], out[i] = out[i], out[i-1]
	}
	return out
}

// squeezed keeps letters and digits, which undoes folding, spacing and colours.
func squeezed(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for i := 0; i < len(data); i++ {
		if data[i] == '\x1b' && bytes.HasPrefix(data[i+1:], []byte("[")) {
			// A terminal's control sequence ends with a letter.
			for i += 2; i < len(data) && data[i] < '@'; {
				i++
			}
		} else if isAlphanumeric(data[i]) {
			out = append(out, data[i])
		}
	}
	return out
}

const invalid = 0xff

// values maps each character to its position in any of the lists.
func values(lists ...string) (table [256]byte) {
	for i := range table {
		table[i] = invalid
	}
	for _, list := range lists {
		for i := range len(list) {
			table[list[i]] = byte(i)
		}
	}
	return table
}

const (
	digits   = "0123456789"
	smalls   = "abcdefghijklmnopqrstuvwxyz"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var digitValue = values(digits+smalls, digits+capitals)

// alphabet is an encoding in which each character stands for some bits.
type alphabet struct {
	bits int
	// group is the least number of characters that make whole bytes.
	group int
	value [256]byte
}

// The alphabets are base64 with base64url, base32, base32hex, hex, uuencode and binary.
var alphabets = [...]alphabet{
	{6, 4, values(capitals+smalls+digits+"+/", capitals+smalls+digits+"-_")},
	{5, 8, values(capitals+"234567", smalls+"234567")},
	{5, 8, values(digits + capitals[:22])},
	{4, 2, values(digits+smalls[:6], digits+capitals[:6])},
	{6, 4, values(" !\"#$%&'()*+,-./"+digits+":;<=>?@"+capitals+`[\]^_`, "`")},
	{1, 8, values("01")},
}

// decode yields the long runs of the alphabet in data, joined across lines and
// decoded. It tries every alignment, since other text may lead a run.
func (a *alphabet) decode(data []byte, yield func([]byte)) {
	least := shortest * 8 / a.bits
	var symbols []byte
	kept := 0
	for _, c := range data {
		if v := a.value[c]; v != invalid {
			symbols = append(symbols, v)
		} else if c != '\n' && c != '\r' {
			if len(symbols)-kept >= least {
				kept = len(symbols)
			}
			symbols = symbols[:kept]
		}
	}
	if len(symbols)-kept < least {
		symbols = symbols[:kept]
	}
	for skip := 0; skip < a.group && len(symbols)-skip >= least; skip++ {
		out := make([]byte, 0, len(symbols)*a.bits/8)
		held, count := uint(0), 0
		for _, v := range symbols[skip:] {
			held, count = held<<a.bits|uint(v), count+a.bits
			if count >= 8 {
				count -= 8
				out = append(out, byte(held>>count))
			}
		}
		yield(out)
	}
}
