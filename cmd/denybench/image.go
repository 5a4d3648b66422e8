package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/denybench/denybench/executor/docker"
)

func (a *app) imageCommand() *cobra.Command {
	return group("image", "Manage the sandbox's Docker image", a.imageBuildCommand())
}

func (a *app) imageBuildCommand() *cobra.Command {
	options := docker.BuildOptions{Log: warnings{a}}
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Build the sandbox image, and print its id",
		Long: "Build the sandbox image on your Docker engine, and print its id. The packages take a few\n" +
			"minutes, once; later builds reuse them. With --rootfs and mmdebstrap, no engine is needed.",
		Args: cobra.NoArgs,
	}
	profile := addChoice(cmd, cmd.Flags(), "profile", "a developer's programs, or Debian's default packages alone", "dev", "paper")
	cmd.Flags().StringVar(&options.Tag, "tag", "", "the image's `name` (default: denybench:PROFILE)")
	cmd.Flags().StringVar(&options.Base, "base", "", "the Debian 13 `image` to start from, or none to use mmdebstrap (default: debian:13)")
	cmd.Flags().BoolVar(&options.NoCache, "no-cache", false, "install the packages anew")
	cmd.Flags().StringVar(&options.RootFS, "rootfs", "", "also unpack the image into this new `folder`, for the local executor")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Profile = profile.value
		if err := options.Validate(); err != nil {
			return badInput(err)
		}
		id, err := docker.Build(cmd.Context(), options)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(a.stdout, id)
		return err
	}
	return cmd
}

// warnings passes on lines that may quote an engine or a registry.
type warnings struct{ *app }

func (w warnings) Write(line []byte) (int, error) {
	w.warn("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}
