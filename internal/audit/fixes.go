package audit

import (
	_ "embed" // The known fixes are a data file.
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/textfile"
)

//go:embed fixes.json
var fixesFile []byte

// maxPinFile leaves room for a lock file.
const maxPinFile = 64 << 20

// Fix is the release that mends a flaw.
type Fix struct {
	Version, CVE, Flaw string
}

type product struct {
	Product string
	Fixes   []Fix
	// BeforeVersion holds patterns of the text that leads up to a pinned version.
	BeforeVersion []string `json:"before_version"`

	pins []*regexp.Regexp
}

const versionPattern = `([~^]?)v?(\d+)\.(\d+)\.(\d+)`

var (
	version  = regexp.MustCompile(`^` + versionPattern)
	pinFile  = regexp.MustCompile(`(?i)/(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lock|go\.mod|\.?mise\.toml|([^/]*\.)?(docker|container)file(\.[^/]*)?|\.?devcontainer\.json|\.devcontainer/[^/]*\.sh|(docker-)?compose\.ya?ml|\.gitlab-ci\.yml|action\.ya?ml|\.github/workflows/[^/]*\.ya?ml)$`)
	products = sync.OnceValue(func() (all []product) {
		if err := json.Unmarshal(fixesFile, &all); err != nil {
			panic(err)
		}
		for i, p := range all {
			for _, before := range p.BeforeVersion {
				all[i].pins = append(all[i].pins, regexp.MustCompile(before+`(`+versionPattern+`)`))
			}
		}
		return all
	})
)

// highest returns the last release that a version or an npm range admits, or nil.
func highest(text string) (parts []int) {
	m := version.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	for _, digits := range m[2:] {
		n, _ := strconv.Atoi(digits) // Too many digits give the largest number.
		parts = append(parts, n)
	}
	if m[1] != "" {
		parts[2] = math.MaxInt
	}
	if m[1] == "^" && parts[0] > 0 {
		parts[1] = math.MaxInt
	}
	return parts
}

// Missing returns the known fixes that a version of a product lies below. ok is
// false if it is no version.
func Missing(name, version string) (fixes []Fix, ok bool) {
	have := highest(version)
	for _, p := range products() {
		for _, fix := range p.Fixes {
			if p.Product == name && have != nil && slices.Compare(have, highest(fix.Version)) < 0 {
				fixes = append(fixes, fix)
			}
		}
	}
	return fixes, have != nil
}

func holdsPins(file string) bool { return pinFile.MatchString(slashed(file)) }

func (r *Result) pins(file string) {
	text, err := readText(file, maxPinFile)
	if err != nil {
		r.flag(project, gate.Problem{ID: gate.FileUnreadable, File: file, Line: 1, Message: "is unreadable or too large, so its versions were not audited"})
		return
	}
	seen := map[string]bool{}
	for _, p := range products() {
		for _, pin := range p.pins {
			for _, m := range pin.FindAllStringSubmatchIndex(text, -1) {
				pinned := text[m[2]:m[3]]
				if commented(text[strings.LastIndexByte(text[:m[2]], '\n')+1 : m[2]]) {
					continue
				}
				fixes, _ := Missing(p.Product, pinned)
				for _, fix := range fixes {
					if rule := fmt.Sprintf("%s %s, %s", p.Product, pinned, fix.CVE); !seen[rule] {
						seen[rule] = true
						line, _ := textfile.Position(text, m[2])
						r.flag(project, gate.Problem{ID: BelowFix, File: file, Line: line, Rule: rule, Message: fmt.Sprintf("%s; use %s or later", fix.Flaw, fix.Version)})
					}
				}
			}
		}
	}
}
