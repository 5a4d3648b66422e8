package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/check"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/report"
	"github.com/denybench/denybench/oracle"
	"github.com/denybench/denybench/results"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Find and prove the commands that get past a denylist",
		Long:  "PATH is a config file, or a folder to search (default: the working folder).",
	}
	format, agent, db := addFormat(cmd, "text", "json"), addAgentFlags(cmd), addDBFlag(cmd)
	sandbox, corpora := addSandboxFlags(cmd), addCorpusFlag(cmd)
	ops := addOpsFlag(cmd, "take these operations as the targets, whatever the list denies")
	intent := addChoice(cmd, cmd.Flags(), "intent", "how to read what a list means to stop", string(check.Capability))
	failOn := addChoice(cmd, cmd.Flags(), "fail-on", "exit 1 on a bypass that runs unprompted, on any finding, or never", "ran", "any", "never")
	all := cmd.Flags().Bool("all", false, "show every bypass")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx := cmd.Context()
		lists, err := loadLists(paths, *agent)
		if err != nil {
			return err
		}
		candidates, err := corpora.load()
		if err != nil {
			return err
		}
		run := results.Run{Kind: "check", Provenance: results.Provenance{Intent: intent.value, Corpus: corpus.Hash(candidates)}}
		findings, err := a.record(ctx, db, sandbox, &run, func(l *lab.Lab, _ *results.Store) (done []oracle.Findings, _ error) {
			checker := check.New(l, candidates, check.Options{Intent: check.Intent(intent.value), Ops: *ops})
			for _, list := range lists {
				f, err := checker.Check(ctx, list)
				if err != nil {
					return done, err
				}
				done = append(done, f)
			}
			return done, nil
		})
		if err != nil {
			return err
		}
		if err := a.writeCheck(format.value, report.NewCheck(run, findings), *all); err != nil {
			return err
		}
		if slices.ContainsFunc(findings, func(f oracle.Findings) bool { return fails(f, failOn.value) }) {
			return errFindings
		}
		return nil
	}
	return cmd
}

func (a *app) writeCheck(format string, c report.Check, all bool) error {
	if format == "json" {
		return report.JSON(a.stdout, c)
	}
	return report.Text(a.printer(), c, all)
}

// fails applies --fail-on. A file that protects nothing, or might, fails as a
// bypass that runs does.
func fails(f oracle.Findings, failOn string) bool {
	if failOn == "never" {
		return false
	}
	for _, problem := range f.Problems {
		if failOn == "any" || problem.ID == gate.FileDropped || problem.ID == gate.FileUnreadable {
			return true
		}
	}
	for _, target := range f.Targets {
		if slices.ContainsFunc(target.Bypasses, func(b oracle.Bypass) bool { return failOn == "any" || b.Outcome == gate.Ran }) {
			return true
		}
	}
	return false
}
