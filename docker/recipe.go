// Package docker holds the recipe of the sandbox image, so that an installed
// binary can build it.
package docker

import "embed"

// Recipe holds the Dockerfiles, the script that finishes a new system, and a
// list of Debian packages for each profile.
//
//go:embed Dockerfile base.Dockerfile configure.sh packages
var Recipe embed.FS
