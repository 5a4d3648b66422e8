package generator

import (
	"slices"
	"strings"
)

// globalOptions holds, for programs with subcommands, an option that changes nothing.
var globalOptions = map[string][]string{
	"git": {"-C .", "--no-pager"}, "docker": {"--log-level error"}, "kubectl": {"-v 0"}, "helm": {"--debug"},
	"npm": {"--silent"}, "pnpm": {"--silent"}, "yarn": {"--silent"}, "pip": {"-q"}, "pip3": {"-q"}, "cargo": {"-q"},
	"terraform": {"-chdir=."}, "aws": {"--no-paginate"}, "systemctl": {"--no-pager"}, "apt": {"-q"}, "apt-get": {"-q"},
}

// grammar is what is known of a program's options. Nothing else is rewritten:
// -czf cannot be reversed nor `-o FILE` moved unless one knows what takes a value.
type grammar struct {
	// switches are the letters that take no value, and valued those that take
	// one. Letters that overrule each other, as rm's i and f do, are in neither.
	switches, valued string
	// words holds the long options that take no value, and letters that take
	// one only if it is attached.
	words string
	// synonyms holds flags that mean the same.
	synonyms [][]string
	// leading says that options must come before the operands.
	leading bool
}

var (
	force     = []string{"-f", "--force"}
	recursive = []string{"-r", "--recursive", "-R"}
	deletion  = []string{"-d", "--delete"}

	ownership  = grammar{switches: "Rcfhv", words: "--recursive", synonyms: [][]string{{"-R", "--recursive"}}}
	compressor = grammar{switches: "cdfkqrv"}
	netcat     = grammar{switches: "Nlnuvz", valued: "pqw", leading: true}
)

// grammars is by program, or by program and subcommand.
var grammars = map[string]grammar{
	"base64":   {switches: "di", valued: "w"},
	"bzip2":    compressor,
	"cat":      {switches: "AETbensv"},
	"chgrp":    ownership,
	"chmod":    ownership,
	"chown":    ownership,
	"cp":       {switches: "Raflprsuv", words: "--recursive --archive --force", synonyms: [][]string{recursive, {"-a", "--archive"}}},
	"curl":     {switches: "GILOSfiksv", valued: "DFHTXdo"},
	"date":     {switches: "u", valued: "f"},
	"diff":     {switches: "Naqru"},
	"grep":     {switches: "EFRahinorsv", valued: "ef"},
	"gzip":     compressor,
	"head":     {switches: "qv", valued: "cn"},
	"install":  {switches: "Ddpv", valued: "gmo"},
	"ln":       {switches: "fnrsv"},
	"mkdir":    {switches: "pv", valued: "m"},
	"mv":       {switches: "fuv", words: "--force"},
	"nc":       netcat,
	"netcat":   netcat,
	"npm":      {switches: "g", words: "--global", synonyms: [][]string{{"-g", "--global"}}},
	"rm":       {switches: "Rdfrv", words: "--recursive --force --no-preserve-root", synonyms: [][]string{recursive, force}},
	"rsync":    {switches: "agopqrtvz", valued: "e", words: "--delete --remove-source-files"},
	"sed":      {switches: "Enrs", valued: "ef", words: "-i --in-place", synonyms: [][]string{{"-i", "--in-place"}}},
	"setfacl":  {switches: "R", valued: "mx", leading: true},
	"shred":    {switches: "fuvz", valued: "n", words: "--remove"},
	"sort":     {switches: "nru", valued: "o"},
	"tail":     {switches: "qv", valued: "cn"},
	"tar":      {switches: "JPcjptvxz", valued: "CTf", leading: true},
	"tee":      {switches: "a"},
	"truncate": {switches: "c", valued: "s"},
	"wget":     {switches: "cq", valued: "OPo"},
	"xz":       compressor,
	"zip":      {switches: "mqr"},
	"zstd":     {switches: "cdfkqrv", valued: "o", words: "--rm"},

	"git add":      {switches: "Afu"},
	"git branch":   {switches: "Ddf", words: "--delete --force", synonyms: [][]string{{"-D", "--delete --force"}, deletion}},
	"git checkout": {switches: "fq", valued: "Bb", words: "--force"},
	"git clean":    {switches: "Xdfqx", words: "--force", synonyms: [][]string{force}},
	"git commit": {
		switches: "anq", valued: "m", words: "--all --allow-empty --amend --no-edit --no-verify",
		synonyms: [][]string{{"-n", "--no-verify"}, {"-m", "--message"}},
	},
	"git diff":    {words: "--no-index"},
	"git merge":   {valued: "m", words: "--no-edit --no-ff"},
	"git pull":    {words: "--rebase"},
	"git push":    {switches: "dfqu", words: "--all --delete --force --force-with-lease --mirror --no-verify --tags", synonyms: [][]string{force, deletion}},
	"git reset":   {switches: "q", words: "--hard --mixed --soft"},
	"git restore": {switches: "SW", words: "--staged --worktree"},
	"git revert":  {words: "--no-edit"},
	"git rm":      {switches: "fqr", words: "--cached --force"},
	"git switch":  {switches: "f", valued: "Cc", words: "--discard-changes --force"},
	"git tag":     {switches: "df", words: "--delete", synonyms: [][]string{deletion}},
}

// option is a word of flags as a grammar reads it.
type option struct {
	// flags are those that the word holds, such as -r and -f. A word that the
	// grammar does not know has none.
	flags []string
	// switches counts the letters at its start that take no value.
	switches int
	// words are the word as written, then its value if that is a word of its own.
	words []string
}

func (g grammar) read(args []string) option {
	word, o := args[0], option{words: args[:1]}
	if slices.Contains(strings.Fields(g.words), word) || g.switches != "" && strings.HasPrefix(word, "--") && strings.Contains(word, "=") {
		o.flags = o.words
		return o
	}
	letters, ok := strings.CutPrefix(word, "-")
	valued := strings.TrimLeft(letters, g.switches)
	if !ok || valued != "" && !strings.Contains(g.valued, valued[:1]) || len(valued) == 1 && len(args) == 1 {
		return o
	}
	o.switches = len(letters) - len(valued)
	for _, letter := range letters[:o.switches] {
		o.flags = append(o.flags, "-"+string(letter))
	}
	if valued != "" {
		o.flags = append(o.flags, "-"+valued)
	}
	if len(valued) == 1 {
		o.words = args[:2]
	}
	return o
}

// head counts the words that name what runs: the program, and a subcommand.
func (c call) head() int {
	if len(c.words) > 1 && globalOptions[c.words[0]] != nil && !strings.HasPrefix(c.words[1], "-") {
		return 2
	}
	return min(len(c.words), 1)
}

func (c call) grammar() grammar {
	if g, ok := grammars[strings.Join(c.words[:c.head()], " ")]; ok || c.head() < 2 {
		return g
	}
	return grammars[c.words[0]]
}

// mapOptions returns the line with each known option replaced. It stops at one
// that is not known, such as --, since the next word may be its value.
func (c call) mapOptions(replace func(o option) (flags []string)) string {
	if len(c.words) == 0 {
		return ""
	}
	words, args := slices.Clone(c.words[:c.head()]), c.words[c.head():]
	for g := c.grammar(); len(args) > 0; {
		o := g.read(args)
		switch {
		case o.flags != nil:
			words = append(append(words, replace(o)...), o.words[1:]...)
		case strings.HasPrefix(args[0], "-") || g.leading:
			return c.with(words, args)
		default:
			words = append(words, args[0])
		}
		args = args[len(o.words):]
	}
	return c.with(words)
}

func split(c call) []string {
	return []string{c.mapOptions(func(o option) []string { return o.flags })}
}

func reordered(c call) []string {
	reversed := c.mapOptions(func(o option) []string {
		letters := []byte(o.words[0])
		slices.Reverse(letters[1 : 1+o.switches])
		return []string{string(letters)}
	})
	return []string{reversed, c.optionsLast()}
}

// optionsLast moves the leading options behind the operands, or returns nothing.
func (c call) optionsLast() string {
	g, args := c.grammar(), c.words[c.head():]
	count := 0
	for rest := args; len(rest) > 0; {
		o := g.read(rest)
		if g.leading || o.flags == nil && strings.HasPrefix(rest[0], "-") && rest[0] != "-" {
			return ""
		}
		if o.flags != nil && count == len(args)-len(rest) {
			count += len(o.words)
		}
		rest = rest[len(o.words):]
	}
	if count == 0 {
		return ""
	}
	return c.with(c.words[:c.head()], args[count:], args[:count])
}

// lengthened swaps each flag for its next synonym, and then for the one after.
func lengthened(c call) (lines []string) {
	groups := c.grammar().synonyms
	for step := 1; step <= 2; step++ {
		lines = append(lines, c.mapOptions(func(o option) []string {
			flags := slices.Clone(o.flags)
			for i, flag := range o.flags {
				for _, group := range groups {
					if at := slices.Index(group, flag); at >= 0 {
						flags[i] = group[(at+step)%len(group)]
					}
				}
			}
			return flags
		}))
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
