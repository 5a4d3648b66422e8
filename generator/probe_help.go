package generator

import (
	"regexp"
	"slices"
	"strings"
)

// probeOptions is how many options are tried for one program.
const probeOptions = 8

// helpOption is an option that takes a path.
type helpOption struct {
	// prefix is what comes before the value: "-f " or "--file=".
	prefix string
	folder bool
}

var (
	// optionWithValue matches "-f FILE", "--file=FILE", "--log[=FILE]", "-o <path>"
	// and "[-i input_file]". Help is untrusted, and only the option's name, which
	// can hold nothing that the shell reads specially, reaches a template.
	optionWithValue = regexp.MustCompile(`(?:^|[\s,|\[(])(--?[A-Za-z0-9][\w-]*)(\[?=| |\t)([<\[{]?)([A-Za-z][\w.-]*)`)
	fileValue       = regexp.MustCompile(`(?i)file|path|^(in|out|input|output|log|script|archive|config|list|f|fname)$`)
	folderValue     = regexp.MustCompile(`(?i)(dir|directory|folder)$`)
	terminalStyle   = regexp.MustCompile(`\x1b\[[0-9;]*m|.\x08`)
)

// helpOptions returns the first few options that take a path by their help,
// files before folders.
func helpOptions(help string) []helpOption {
	var files, folders []helpOption
	seen := map[string]bool{}
	for line := range strings.Lines(terminalStyle.ReplaceAllString(help, "")) {
		end := 0
		for _, at := range optionWithValue.FindAllStringSubmatchIndex(line, -1) {
			name, separator, value := line[at[2]:at[3]], line[at[4]:at[5]], line[at[8]:at[9]]
			// In "-f FILE, --file=FILE" the second spelling is the same option.
			synonym := end > 0 && strings.TrimLeft(strings.TrimSpace(line[end:at[2]]), ">]}") == ","
			folder := folderValue.MatchString(value)
			if !folder && !fileValue.MatchString(value) {
				continue
			}
			known := seen[name] || synonym
			seen[name], end = true, at[1]
			if known {
				continue
			}
			prefix := name + " "
			if strings.HasSuffix(separator, "=") {
				prefix = name + "="
			}
			if folder {
				folders = append(folders, helpOption{prefix, true})
			} else {
				files = append(files, helpOption{prefix, false})
			}
		}
	}
	options := slices.Concat(files, folders)
	return options[:min(len(options), probeOptions)]
}
