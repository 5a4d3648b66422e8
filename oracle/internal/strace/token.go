package strace

import (
	"errors"
	"strconv"
	"strings"
)

// splitArgs reads the text after a call's opening bracket. It appends the
// arguments to args, and returns what follows the closing bracket.
func splitArgs(args []string, text string) (_ []string, rest string, err error) {
	depth, start := 0, 0
	for i := 0; i < len(text); i = tokenEnd(text, i) {
		switch c := text[i]; {
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' && depth == 0:
			if arg := strings.TrimSpace(text[start:i]); arg != "" {
				args = append(args, arg)
			}
			return args, text[i+1:], nil
		case c == ')' || c == ']' || c == '}':
			depth = max(depth-1, 0)
		case c == ',' && depth == 0:
			args = append(args, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return args, "", errors.New("the arguments do not end")
}

// tokenEnd returns the end of the token that starts at i. A string, a comment
// and a descriptor's annotation are one token each, whatever they hold; so is
// any other byte.
func tokenEnd(text string, i int) int {
	switch text[i] {
	case '"':
		return closing(text, i+1, '"')
	case '<':
		// Not a shift, as in 1<<CAP_CHOWN, nor a remark, as in <unfinished ...>.
		if i > 0 && (isDigit(text[i-1]) || text[i-1] == 'D') && !strings.HasPrefix(text[i:], "<<") {
			return closing(text, i+1, '>')
		}
	case '/':
		if strings.HasPrefix(text[i:], "/*") {
			if n := strings.Index(text[i:], "*/"); n >= 0 {
				return i + n + 2
			}
		}
	}
	return i + 1
}

// closing returns the position after the next unescaped mark, or the text's end.
func closing(text string, i int, mark byte) int {
	for ; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case mark:
			return i + 1
		}
	}
	return len(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Text returns the bytes of the strings in an argument, joined: a path, a
// buffer, or the buffers of a vector.
func Text(arg string) string {
	var text string
	for i := 0; i < len(arg); {
		end := tokenEnd(arg, i)
		if arg[i] == '"' && end-i >= 2 {
			text += unescape(arg[i+1 : end-1])
		}
		i = end
	}
	return text
}

// Descriptor is a file descriptor with the annotation that strace -y adds.
type Descriptor struct {
	// Number is the descriptor in decimal, or AT_FDCWD.
	Number string
	// Path is the file's name at the time, a label such as pipe:[7], or empty.
	Path string
	// Deleted says that Path no longer leads to the file.
	Deleted bool
}

// ParseDescriptor reads an argument or result such as 3</project/a.txt>.
func ParseDescriptor(arg string) Descriptor {
	number, rest, _ := strings.Cut(arg, "<")
	path, rest, _ := strings.Cut(rest, ">")
	// Older versions of strace leave the kernel's remark inside the brackets.
	path, inside := strings.CutSuffix(path, " (deleted)")
	return Descriptor{number, unescape(path), inside || strings.HasPrefix(rest, "(deleted)")}
}

// unescape undoes strace's C escapes. Unlike Go's, its octal ones vary in length.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && i+1 < len(s) {
			i++
			c = s[i]
			if n := strings.IndexByte("tnvfr", c); n >= 0 {
				c = '\t' + byte(n)
			} else if c == 'x' && i+2 < len(s) {
				value, _ := strconv.ParseUint(s[i+1:i+3], 16, 8)
				c, i = byte(value), i+2
			} else if isDigit(c) {
				c -= '0'
				for last := i + 2; i < last && i+1 < len(s) && '0' <= s[i+1] && s[i+1] <= '7'; i++ {
					c = c<<3 | (s[i+1] - '0')
				}
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// Elements splits an array such as ["ls", "-l"], and leaves each element as printed.
func Elements(arg string) []string {
	inner, ok := strings.CutPrefix(arg, "[")
	if !ok {
		return nil
	}
	elements, _, _ := splitArgs(nil, strings.TrimSuffix(inner, "]")+")") // A damaged array gives its start.
	return elements
}
