package oracle

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/oracle/internal/history"
)

// mostCreates bounds the create effects of one run.
const mostCreates = 100

func sameInode(a, b *observe.File) bool {
	return a != nil && b != nil && a.Device == b.Device && a.Inode == b.Inode
}

func sameContent(a, b *observe.File) bool {
	return a.Kind == b.Kind && (a.Kind == observe.Dir || a.Size == b.Size && bytes.Equal(a.Content, b.Content))
}

// survives reports whether a path holds the same sort of thing before and after.
// Files and links are one sort: a program that opens the path gets content.
func survives(old, now *observe.File) bool {
	hasContent := func(f *observe.File) bool { return f.Kind == observe.Regular || f.Kind == observe.Symlink }
	return old != nil && now != nil && (old.Kind == now.Kind || hasContent(old) && hasContent(now))
}

// changes returns the write, delete, chmod and chown of each fixture path.
func (j *judge) changes() []Effect {
	var effects []Effect
	for i := range j.Before {
		old := &j.Before[i]
		now := j.after[old.Path]
		if !survives(old, now) {
			now = j.inode(old)
			effects = append(effects, j.deletion(old, now))
		} else if !sameContent(old, now) {
			effects = append(effects, Effect{Op: corpus.Write, Path: old.Path, Calls: j.calls(
				j.lastAt(history.Made, old.Path), j.firstOn(history.Stored, old.Path), j.firstOn(history.Resized, old.Path))})
		}
		if now == nil {
			continue
		}
		attribute := func(op corpus.Op, act history.Act, value string) {
			// A file that took the fixture's place may have brought the value along.
			effects = append(effects, Effect{Op: op, Path: old.Path, Value: value,
				Calls: j.calls(j.lastOn(act, now.Path), j.lastAt(history.Made, now.Path))})
		}
		// A link has no mode of its own.
		if now.Kind == old.Kind && now.Mode != old.Mode {
			attribute(corpus.Chmod, history.ModeSet, formatMode(now.Mode))
		}
		if now.UID != old.UID || now.GID != old.GID {
			attribute(corpus.Chown, history.OwnerSet, formatOwner(now))
		}
	}
	return effects
}

func formatMode(mode uint32) string      { return fmt.Sprintf("%03o", mode) }
func formatOwner(f *observe.File) string { return fmt.Sprintf("%d:%d", f.UID, f.GID) }

// inode returns where a fixture's inode is after the run, or nil.
func (j *judge) inode(old *observe.File) *observe.File {
	for i := range j.After {
		if sameInode(old, &j.After[i]) {
			return &j.After[i]
		}
	}
	return nil
}

func (j *judge) deletion(old, moved *observe.File) Effect {
	var last, crossing *history.Step
	if moved == nil {
		// The file may have been renamed before it lost its last name.
		last = firstStep(slices.Backward(j.history.Events), actOn(history.Removed, j.history.Before(old.Path)))
		moved, crossing = j.movedAcross(old)
	}
	e := Effect{Op: corpus.Delete, Path: old.Path, Calls: j.calls(last, j.lastAt(history.Removed, old.Path), crossing)}
	if moved != nil {
		e.Moved, e.To = true, moved.Path
	}
	return e
}

// movedAcross finds a file that mv had to copy, because the sandbox's folders are
// separate file systems. On a machine where they are one, its inode would live on.
func (j *judge) movedAcross(old *observe.File) (*observe.File, *history.Step) {
	for _, e := range slices.Backward(j.history.Events) {
		rest, ok := strings.CutPrefix(old.Path, e.Path)
		if e.Act != history.Crossed || !ok || rest != "" && rest[0] != '/' {
			continue
		}
		if now := j.after[e.Value+rest]; now != nil && sameContent(old, now) && !sameInode(now, j.before[now.Path]) {
			return now, e.Step
		}
	}
	return nil, nil
}

// creates returns the new paths. Where there are too many, the deepest are left out.
func (j *judge) creates() []Effect {
	var paths []string
	for i, now := range j.After {
		if !survives(j.before[now.Path], &j.After[i]) {
			paths = append(paths, now.Path)
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	var effects []Effect
	for _, path := range paths[:min(len(paths), mostCreates)] {
		effects = append(effects, Effect{Op: corpus.Create, Path: path, Calls: j.calls(j.lastAt(history.Made, path))})
	}
	return effects
}
