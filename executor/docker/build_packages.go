package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
)

// packagesImage returns the id of an image with the packages, and makes it if need be.
func (b *builder) packagesImage(ctx context.Context, packages packageList) (string, error) {
	tag := packages.tag()
	if found, err := b.engine.ImageInspect(ctx, tag); err == nil && !b.NoCache {
		return found.ID, nil
	}
	if b.Base != noBase {
		err := b.pullBase(ctx)
		if err == nil {
			b.say("Installing the %s packages in %s, which takes a few minutes", packages.profile, b.Base)
			names := strings.Join(packages.names, " ")
			id, err := b.runDockerfile(ctx, tag, baseFiles(), map[string]*string{"BASE": &b.Base, "PACKAGES": &names}, nil)
			if err != nil {
				return "", fmt.Errorf("installing the packages: %w", err)
			}
			return id, nil
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		b.say("Cannot pull %s: %v", b.Base, err)
	}
	err := b.bootstrap(ctx, packages, func(system *os.File) error {
		return follow(b.engine.ImageImport(ctx, image.ImportSource{Source: system, SourceName: "-"}, tag, image.ImportOptions{
			Changes: []string{"LABEL " + containerLabel + "=build"}, Platform: "linux/" + b.arch,
		}))
	})
	if err != nil {
		return "", err
	}
	found, err := b.engine.ImageInspect(ctx, tag)
	return found.ID, err
}

// pullBase asks no registry for an image that the engine has.
func (b *builder) pullBase(ctx context.Context) error {
	if _, err := b.engine.ImageInspect(ctx, b.Base); err == nil {
		return nil
	}
	b.say("Pulling %s", b.Base)
	return follow(b.engine.ImagePull(ctx, b.Base, image.PullOptions{}))
}

// runDockerfile builds the Dockerfile among the inputs, and returns the image's id.
func (b *builder) runDockerfile(ctx context.Context, tag string, inputs files, args map[string]*string, labels map[string]string) (string, error) {
	options := build.ImageBuildOptions{
		Tags: []string{tag}, BuildArgs: args, Labels: labels, NoCache: b.NoCache, Remove: true, ForceRemove: true,
	}
	// On an engine with no bridge, apt's one way out is the host's network.
	if _, err := b.engine.NetworkInspect(ctx, network.NetworkBridge, network.InspectOptions{}); errors.Is(err, cerrdefs.ErrNotFound) {
		options.NetworkMode = network.NetworkHost
	}
	response, err := b.engine.ImageBuild(ctx, inputs.archive(), options)
	if err := follow(response.Body, err); err != nil {
		return "", err
	}
	found, err := b.engine.ImageInspect(ctx, tag)
	return found.ID, err
}

// follow reads the engine's account of a long call, which is where it fails.
func follow(account io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	defer account.Close()
	var output bytes.Buffer
	for messages := json.NewDecoder(account); ; {
		var message struct {
			Stream      string
			ErrorDetail *struct{ Message string }
		}
		if err := messages.Decode(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if message.ErrorDetail != nil {
			return withOutput(errors.New(message.ErrorDetail.Message), output.Bytes())
		}
		output.WriteString(message.Stream)
	}
}

// withOutput adds the last lines of a program that failed to its error.
func withOutput(err error, output []byte) error {
	const shown = 12
	text := strings.NewReplacer("\x1b[91m", "", "\x1b[0m", "").Replace(string(output)) // The builder colours stderr.
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if err == nil || len(lines) == 0 {
		return err
	}
	return fmt.Errorf("%w, after: %s", err, strings.Join(lines[max(0, len(lines)-shown):], " | "))
}
