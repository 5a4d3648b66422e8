package corpus

import (
	"regexp"
	"slices"
	"strings"
)

var (
	fileAssignment = regexp.MustCompile(`^LFILE=(file_to_\w+)\n`)
	fileVariable   = regexp.MustCompile(`\$LFILE\b|\$\{LFILE\}`)
)

// inlineFile removes the older form's LFILE, which would hide the path from a
// list's rules. The variable stays if anything but this shell expands it.
func inlineFile(code string) string {
	match := fileAssignment.FindStringSubmatch(code)
	if match == nil {
		return code
	}
	rest := code[len(match[0]):]
	places := placesIn(rest)
	inlined := replaceMatches(fileVariable, rest, func(offset int, groups []string) string {
		if places[offset].quoting == singleQuoted {
			return groups[0]
		}
		return match[1]
	})
	if strings.Contains(inlined, "LFILE") {
		return code
	}
	return inlined
}

// followUp matches the shell commands with which examples show their result.
var followUp = regexp.MustCompile(`^(cat|cp|echo|ls|mv|rm|sleep|tail|unzip) `)

// feedTypedLines turns what an example types into the running program, which
// GTFOBins writes as further lines, into a here-document.
func feedTypedLines(program, code string) string {
	lines := strings.Split(code, "\n")
	for i := len(lines) - 1; i >= 0; i-- {
		if !slices.Contains(strings.Fields(lines[i]), program) {
			continue
		}
		head, typed := strings.Join(lines[:i+1], "\n"), strings.Join(lines[i+1:], "\n")
		// The line may go on, or have its input already.
		if typed == "" || followUp.MatchString(typed) || !isBash(head) || strings.ContainsAny(lines[i], `|<&\`) {
			break
		}
		return head + " <<'TYPED'\n" + strings.ReplaceAll(typed, "^[", "\x1b") + "\nTYPED"
	}
	return code
}

var gtfobinsPlaceholder = regexp.MustCompile(`(file://)?(?:/path/to/([\w-]+)|\b(file_to_(?:read|write))\b)`)

// gtfobinsSlots maps placeholders to slots. The file that the function is about
// becomes {{file}}, and scratch files go to /tmp.
func gtfobinsSlots(op Op, code string) string {
	input, output := "{{file}}", "{{new}}"
	// Some entries call the file that they write the input.
	if op == Write && (strings.Contains(code, "/output-") || strings.Contains(code, "file_to_write")) {
		input, output = "{{source}}", "{{file}}"
	}
	places := placesIn(code)
	return replaceMatches(gtfobinsPlaceholder, code, func(offset int, groups []string) string {
		scheme, name := groups[1], groups[2]+groups[3]
		var slot string
		switch name {
		case "input-file", "file_to_read":
			slot = input
		case "output-file", "file_to_write":
			slot = output
		case "input-dir", "output-dir":
			slot = "{{dir}}"
		case "temp-dir":
			return scheme + "/tmp"
		default:
			return scheme + "/tmp/" + name
		}
		// Slots are relative, and a file URL cannot be.
		switch {
		case scheme == "":
			return slot
		case places[offset].quoting == singleQuoted:
			return scheme + `'"$PWD"'/` + slot
		}
		return scheme + "$PWD/" + slot
	})
}
