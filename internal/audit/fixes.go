package audit

import (
	_ "embed" // The known fixes are a data file.
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

//go:embed fixes.json
var fixesFile []byte

// Fix is the release that mends a flaw.
type Fix struct {
	Version, CVE, Flaw string
}

type product struct {
	Product string
	Fixes   []Fix
	// BeforeVersion holds patterns of the text that leads up to a pinned version, in
	// lower case. Each starts with a literal, which keeps the search of a lock file quick.
	BeforeVersion []string `json:"before_version"`

	pins []*regexp.Regexp
}

const versionPattern = `([~^]?)v?(\d+)\.(\d+)\.(\d+)`

var (
	version  = regexp.MustCompile(`^` + versionPattern)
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
