//go:build !linux

package docker

import (
	"context"
	"errors"
	"os"
)

func (*builder) bootstrap(context.Context, packageList, func(*os.File) error) error {
	return errors.New("this system can build only on a Docker engine, from a base image; name a Debian 13 image that the engine has or can pull with --base")
}
