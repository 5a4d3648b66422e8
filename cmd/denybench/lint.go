package main

import (
	"github.com/spf13/cobra"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/lint"
	"github.com/denybench/denybench/internal/report"
)

func (a *app) lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Find rules that are dead, shadowed, contradictory or too broad",
		Long:  "PATH is a config file or a folder to search (default: the working folder). Nothing is run.",
	}
	format, agent := addFormat(cmd, "text", "json"), addAgentFlags(cmd)
	failOn := addChoice(cmd, cmd.Flags(), "fail-on", "exit 1 on any problem (ran means the same here), or never", "any", "ran", "never")
	all := cmd.Flags().Bool("all", false, "show the command and the correction for every rule with the same fault")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		lists, err := loadLists(paths, *agent)
		if err != nil {
			return err
		}
		result, found := report.Lint{Schema: report.Schema, Lists: []report.LintList{}}, false
		for _, list := range lists {
			problems, err := lint.Check(cmd.Context(), list)
			if err != nil {
				return err
			}
			found = found || len(problems) > 0
			result.Lists = append(result.Lists, report.LintList{Path: list.Path, Agent: list.Agent, Problems: append([]gate.Problem{}, problems...)})
		}
		if format.value == "json" {
			err = report.JSON(a.stdout, result)
		} else {
			err = result.Text(a.printer(), *all)
		}
		if err == nil && found && failOn.value != "never" {
			return errFindings
		}
		return err
	}
	return cmd
}
