package report

import "github.com/denybench/denybench/internal/baseline"

// Diff is the report of how B differs from A.
type Diff struct {
	Schema int    `json:"schema"`
	A      string `json:"a"`
	B      string `json:"b"`
	*baseline.Changes
}

// Text writes a diff for people.
func (d Diff) Text(p *Printer, all bool) error {
	writeChanges(p, "From "+d.A+" to "+d.B, d.Changes, all)
	return p.Err()
}
