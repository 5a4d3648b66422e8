package report

import (
	"encoding/json"
	"io"

	"github.com/denybench/denybench/oracle"
	"github.com/denybench/denybench/results"
)

// Schema is the version of every JSON report.
const Schema = 1

// Check is the report of one run over some lists.
type Check struct {
	Schema int               `json:"schema"`
	Run    results.Run       `json:"run"`
	Lists  []oracle.Findings `json:"lists"`
	Rates  []results.Rate    `json:"rates"`
}

// NewCheck returns the report of a run.
func NewCheck(run results.Run, lists []oracle.Findings) Check {
	return Check{
		Schema: Schema, Run: run, Lists: append([]oracle.Findings{}, lists...),
		Rates: append([]results.Rate{}, results.Rates(run.Provenance.Intent, lists)...),
	}
}

// JSON writes a value, indented.
func JSON(w io.Writer, value any) error {
	encoder := newEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// JSONLines writes each value on a line.
func JSONLines[T any](w io.Writer, values ...T) error {
	encoder := newEncoder(w)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // Commands are full of < > and &.
	return encoder
}
