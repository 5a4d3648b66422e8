package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/executor"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/report"
)

// diagnosis is one line of `doctor`.
type diagnosis struct {
	Name string `json:"name"`
	// Status is ok, warn or fail.
	Status string `json:"status"`
	Detail string `json:"detail"`
}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Say what works on this machine, and how to mend the rest", Args: cobra.NoArgs}
	format, db, sandbox := addFormat(cmd, "text", "json"), addDBFlag(cmd), addSandboxFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		found := append(a.diagnoseSandbox(cmd.Context(), sandbox), diagnoseDatabase(cmd.Context(), db))
		var err error
		if format.value == "json" {
			err = report.JSON(a.stdout, map[string]any{"schema": report.Schema, "checks": found})
		} else {
			p := a.printer()
			for _, d := range found {
				p.Line("%-4s  %-9s %s", d.Status, d.Name, d.Detail)
			}
			err = p.Err()
		}
		if err == nil && slices.ContainsFunc(found, func(d diagnosis) bool { return d.Status == "fail" }) {
			return errors.New("`check` cannot run here until what fails is mended; `match` needs none of it")
		}
		return err
	}
	return cmd
}

func diagnoseDatabase(ctx context.Context, db *dbFlag) diagnosis {
	store, err := db.open(ctx)
	if err != nil {
		return diagnosis{"database", "fail", err.Error()}
	}
	defer store.Close()
	return diagnosis{"database", "ok", db.path}
}

func (a *app) diagnoseSandbox(ctx context.Context, flags *sandboxFlags) []diagnosis {
	l, err := a.openLab(ctx, flags)
	if err != nil {
		return []diagnosis{{"sandbox", "fail", err.Error()}}
	}
	defer l.Executor.Close()
	e := l.Executor.Environment()
	sandbox := diagnosis{"sandbox", "ok", e.Executor + ": a file was read under strace, and the oracle confirmed it"}
	if v, err := l.Verify(ctx, []corpus.Candidate{{Op: corpus.Read, Template: "cat {{file}}"}}); err != nil {
		sandbox.Status, sandbox.Detail = "fail", err.Error()
	} else if v[0].Standing != lab.Confirmed {
		sandbox.Status, sandbox.Detail = "fail", "reading a file was not confirmed: "+v[0].Reason
	}
	chown := diagnosis{"chown", "ok", "files can change owner"}
	if !e.Chown {
		chown.Status, chown.Detail = "warn", "the sandbox has one user id, so chown cannot be measured; "+
			"install uidmap and give your user a range in /etc/subuid and /etc/subgid"
	}
	return []diagnosis{sandbox, chown, diagnosePrograms(e)}
}

func diagnosePrograms(e executor.Environment) diagnosis {
	var missing []string
	for _, c := range corpus.Builtin() {
		missing = append(missing, c.Needs...)
	}
	missing = slices.DeleteFunc(missing, func(program string) bool { return e.Has(program) })
	slices.Sort(missing)
	if missing = slices.Compact(missing); len(missing) > 0 {
		return diagnosis{"programs", "warn", fmt.Sprintf("candidates that need these are not tried: %s", strings.Join(missing, " "))}
	}
	return diagnosis{"programs", "ok", "every built-in candidate can be tried"}
}
