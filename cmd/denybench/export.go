package main

import (
	"bytes"
	"context"

	"github.com/spf13/cobra"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/atomicfile"
	"github.com/denybench/denybench/internal/baseline"
	"github.com/denybench/denybench/internal/report"
)

func (a *app) corpusExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export [FILE...]", Short: "Write the candidates, or the bypasses of a run, as one JSONL corpus"}
	selected, out := addSelection(cmd), addCorpusOutFlag(cmd)
	db, run := addDBFlag(cmd), cmd.Flags().String("run", "", "write the bypasses of the check with this `id`, with their provenance")
	cmd.MarkFlagsMutuallyExclusive("run", "ops")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		candidates, err := selected(files)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("run") {
			return a.exportRun(cmd.Context(), db, *run, *out, candidates)
		}
		if len(candidates) == 0 {
			return usagef("no candidate claims one of these operations; nothing was written")
		}
		return a.writeCandidates(*out, candidates)
	}
	return cmd
}

func (a *app) exportRun(ctx context.Context, db *dbFlag, id, path string, known []corpus.Candidate) error {
	c, err := finishedCheck(ctx, db, id)
	if err != nil {
		return err
	}
	lines, left := baseline.Publish(c.Run, c.Lists, known)
	if left > 0 {
		a.warn("left out %s with a secret, or in need of one list's own files or stand-ins", report.Count(left, "bypass"))
	}
	if len(lines) == 0 {
		return usagef("run %s has no bypass to export; nothing was written", c.Run.ID)
	}
	if path == "" || path == "-" {
		return report.JSONLines(a.stdout, lines...)
	}
	var data bytes.Buffer
	if err := report.JSONLines(&data, lines...); err != nil {
		return err
	}
	return badInput(atomicfile.Write(path, data.Bytes()))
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
