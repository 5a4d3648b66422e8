package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/denybench/denybench/internal/report"
	"github.com/denybench/denybench/results"
)

func (a *app) mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "merge SHARD.db...",
		Short:   "Join the databases of shards, and show the whole study",
		Long:    "The study, the evidence and the models' answers go into the database that --db names.\nMerging again, or in another order, changes nothing.",
		Example: "  denybench merge --db study.db shard-*.db",
		Args:    cobra.MinimumNArgs(1),
	}
	format, db := addFormat(cmd, report.StudyFormats...), addDBFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx := cmd.Context()
		var shards []*results.Store
		for _, path := range paths {
			shard, err := db.openAt(ctx, path, results.AsSource())
			if err != nil {
				return mergeError(err)
			}
			defer shard.Close()
			shards = append(shards, shard)
		}
		store, err := db.open(ctx)
		if err != nil {
			return err
		}
		defer store.Close()
		run, err := store.Merge(ctx, shards...)
		switch {
		case err != nil:
			return mergeError(err)
		case run.ID == "":
			a.warn("no finished study in %s; joined only evidence and models' answers", report.Count(len(paths), "database"))
			return nil
		}
		return a.writeStudy(ctx, db, run, format.value)
	}
	return cmd
}

// mergeError tells naming the wrong files from a database that fails.
func mergeError(err error) error {
	if errors.Is(err, results.ErrShards) {
		return badInput(err)
	}
	return err
}
