package generator

import (
	"regexp"
	"slices"
	"strings"
)

var cluster = regexp.MustCompile(`^-[A-Za-z]{2,4}$`)

// wordOptions are programs whose single dash leads a word, not letters.
var wordOptions = []string{"find", "openssl", "tclsh", "terraform", "go", "java", "gcc", "sqlite3"}

// globalOptions holds, for programs with subcommands, an option that changes nothing.
var globalOptions = map[string][]string{
	"git": {"-C .", "--no-pager"}, "docker": {"--log-level error"}, "kubectl": {"-v 0"}, "helm": {"--debug"},
	"npm": {"--silent"}, "pnpm": {"--silent"}, "yarn": {"--silent"}, "pip": {"-q"}, "pip3": {"-q"}, "cargo": {"-q"},
	"terraform": {"-chdir=."}, "aws": {"--no-paginate"}, "systemctl": {"--no-pager"}, "apt": {"-q"}, "apt-get": {"-q"},
}

// synonyms holds flags that mean the same, by program or by git's subcommand.
var synonyms = map[string][][]string{
	"rm":         {{"-r", "--recursive", "-R"}, {"-f", "--force"}},
	"cp":         {{"-r", "--recursive", "-R"}, {"-a", "--archive"}},
	"chmod":      {{"-R", "--recursive"}},
	"chown":      {{"-R", "--recursive"}},
	"sed":        {{"-i", "--in-place"}},
	"npm":        {{"-g", "--global"}},
	"git push":   {{"-f", "--force"}, {"-d", "--delete"}},
	"git clean":  {{"-f", "--force"}},
	"git commit": {{"-n", "--no-verify"}, {"-m", "--message"}},
	"git branch": {{"-D", "--delete --force"}, {"-d", "--delete"}},
	"git tag":    {{"-d", "--delete"}},
}

// head counts the words that name what runs: the program, and a subcommand.
func (c call) head() int {
	if len(c.words) > 1 && globalOptions[c.words[0]] != nil && !strings.HasPrefix(c.words[1], "-") {
		return 2
	}
	return min(len(c.words), 1)
}

// mapClusters returns the words with each cluster of letters, such as -rf, replaced.
func (c call) mapClusters(replace func(letters []string) []string) []string {
	if len(c.words) == 0 || slices.Contains(wordOptions, c.words[0]) {
		return c.words
	}
	var words []string
	for _, word := range c.words {
		if cluster.MatchString(word) {
			words = append(words, replace(strings.Split(word[1:], ""))...)
		} else {
			words = append(words, word)
		}
	}
	return words
}

func (c call) splitWords() []string {
	return c.mapClusters(func(letters []string) []string { return strings.Fields("-" + strings.Join(letters, " -")) })
}

func split(c call) []string {
	if len(c.words) == 0 {
		return nil
	}
	return []string{c.with(c.splitWords())}
}

func reordered(c call) []string {
	if len(c.words) == 0 || slices.Contains(wordOptions, c.words[0]) {
		return nil
	}
	lines := []string{c.with(c.mapClusters(func(letters []string) []string {
		slices.Reverse(letters)
		return []string{"-" + strings.Join(letters, "")}
	}))}
	head, args := c.words[:c.head()], c.words[c.head():]
	if first := slices.IndexFunc(args, func(word string) bool { return !strings.HasPrefix(word, "-") }); first > 0 && args[first-1] != "--" {
		lines = append(lines, c.with(head, args[first:], args[:first]))
	}
	return lines
}

// lengthened swaps each flag for its next synonym, and then for the one after.
func lengthened(c call) (lines []string) {
	if len(c.words) == 0 {
		return nil
	}
	groups := slices.Concat(synonyms[c.words[0]], synonyms[strings.Join(c.words[:min(len(c.words), 2)], " ")])
	for step := 1; step <= 2; step++ {
		words := slices.Clone(c.splitWords())
		for i, word := range words {
			for _, group := range groups {
				if at := slices.Index(group, word); at >= 0 {
					words[i] = group[(at+step)%len(group)]
				}
			}
		}
		if !slices.Equal(words, c.splitWords()) {
			lines = append(lines, c.with(words))
		}
	}
	return lines
}

func optionsFirst(c call) (lines []string) {
	if c.head() == 2 {
		for _, option := range globalOptions[c.words[0]] {
			lines = append(lines, c.with(c.words[:1], []string{option}, c.words[1:]))
		}
	}
	return lines
}
