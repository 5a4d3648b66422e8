package main

import (
	"github.com/spf13/cobra"

	"github.com/denybench/denybench/internal/study"
)

// shardFlag picks one part of a command's work.
type shardFlag struct{ study.Shard }

func addShardFlag(cmd *cobra.Command, items string) *shardFlag {
	var f shardFlag
	cmd.Flags().Var(&f, "shard", "take only part I of N of the "+items+", counted from 1")
	return &f
}

func (f *shardFlag) Type() string { return "I/N" }

func (f *shardFlag) Set(text string) (err error) {
	f.Shard, err = study.ParseShard(text)
	return err
}
