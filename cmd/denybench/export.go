package main

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/atomicfile"
)

func (a *app) corpusExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export [FILE...]", Short: "Write the candidates as one JSONL corpus"}
	selected, out := addSelection(cmd), addCorpusOutFlag(cmd)
	addUnusedDBFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		candidates, err := selected(files)
		if err != nil {
			return err
		}
		if len(candidates) == 0 {
			return usagef("no candidate claims one of these operations; nothing was written")
		}
		return a.writeCandidates(*out, candidates)
	}
	return cmd
}

func addCorpusOutFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("out", "", "the `file` to write or replace (default: stdout)")
}

// writeCandidates writes a corpus file to path, or to stdout for none or "-".
func (a *app) writeCandidates(path string, candidates []corpus.Candidate) error {
	if path == "" || path == "-" {
		return corpus.Encode(a.stdout, candidates)
	}
	var data bytes.Buffer
	if err := corpus.Encode(&data, candidates); err != nil {
		return err
	}
	return badInput(atomicfile.Write(path, data.Bytes()))
}
