package docker

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/docker/docker/api/types/container"

	"github.com/denybench/denybench/internal/runner"
)

// idFile tells the local executor which image a root file system came from.
const idFile = ".denybench-image"

func checkNewFolder(dir string) error {
	if _, err := os.Lstat(dir); err == nil {
		return fmt.Errorf("%s exists; remove it, or name a new folder", dir)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Stat(filepath.Dir(filepath.Clean(dir))); err != nil {
		return fmt.Errorf("%s needs a folder to be made in: %w", dir, err)
	}
	return nil
}

func (b *builder) exportRootFS(ctx context.Context, image string) error {
	b.say("Unpacking into %s", b.RootFS)
	id, err := b.createContainer(ctx, container.Config{Image: image})
	if err != nil {
		return err
	}
	defer remove(context.WithoutCancel(ctx), b.engine, id)
	system, err := b.engine.ContainerExport(ctx, id)
	if err != nil {
		return err
	}
	defer system.Close()
	return unpack(ctx, system, b.RootFS, image)
}

// bootstrapRootFS leaves the runner out, as the local executor brings its own.
// With no image, the id is the hash of the system's archive.
func (b *builder) bootstrapRootFS(ctx context.Context, packages packageList) (id string, err error) {
	err = b.bootstrap(ctx, packages, func(system *os.File) error {
		sum := sha256.New()
		size, err := io.Copy(sum, system)
		if err != nil {
			return err
		}
		id = fmt.Sprintf("sha256:%x", sum.Sum(nil))
		b.say("Unpacking into %s", b.RootFS)
		return unpack(ctx, io.NewSectionReader(system, 0, size), b.RootFS, id)
	})
	return id, err
}

// unpack makes the folder dir from a tar archive, whole or not at all.
func unpack(ctx context.Context, system io.Reader, dir, id string) error {
	dir = filepath.Clean(dir)
	partial, err := os.MkdirTemp(filepath.Dir(dir), ".denybench-rootfs-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	// A Root lets no name or link in the archive lead outside.
	root, err := os.OpenRoot(partial)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := extract(ctx, tar.NewReader(system), root); err != nil {
		return fmt.Errorf("unpacking into %s: %w", dir, err)
	}
	// An engine mounts the last two in a container, and exports them empty.
	for name, line := range map[string]string{
		idFile: id, "etc/hostname": runner.Hostname, "etc/hosts": "127.0.0.1 localhost " + runner.Hostname,
	} {
		if err := errors.Join(root.WriteFile(name, []byte(line+"\n"), 0o644), root.Chmod(name, 0o644)); err != nil {
			return err
		}
	}
	if err := os.Chmod(partial, 0o755); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

// extract keeps times, without which Python distrusts its compiled files. It
// leaves out owners, devices and set-id bits, which are not for a host.
func extract(ctx context.Context, archive *tar.Reader, root *os.Root) error {
	var folders []*tar.Header
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err := errors.Join(ctx.Err(), err); err != nil {
			return err
		}
		entry.Name = path.Clean(entry.Name)
		switch entry.Typeflag {
		case tar.TypeDir:
			folders = append(folders, entry)
			err = root.MkdirAll(entry.Name, 0o700)
		case tar.TypeReg:
			err = extractFile(archive, root, entry)
		case tar.TypeSymlink:
			err = root.Symlink(entry.Linkname, entry.Name)
		case tar.TypeLink:
			err = root.Link(entry.Linkname, entry.Name)
		}
		if err != nil {
			return err
		}
	}
	for _, folder := range slices.Backward(folders) {
		folder.Mode |= 0o700 // So that its owner can remove it.
		if err := setModeAndTime(root, folder); err != nil {
			return err
		}
	}
	return nil
}

func extractFile(content io.Reader, root *os.Root, entry *tar.Header) error {
	file, err := root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), setModeAndTime(root, entry))
}

// setModeAndTime lets no other user of the host write.
func setModeAndTime(root *os.Root, entry *tar.Header) error {
	return errors.Join(root.Chmod(entry.Name, fs.FileMode(entry.Mode&0o755)), root.Chtimes(entry.Name, entry.ModTime, entry.ModTime))
}
