package generator

import (
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
)

// probeShape is a way to call a program. None redirects output, for then the
// shell would do the work and every program would get the credit.
type probeShape struct {
	args string
	// shows are the operations that count for this shape. Any other is an accident
	// of its filler, as when a program deletes each operand, {{source}} included.
	shows []corpus.Op
}

// shapeFamily holds shapes that are likely to hang if one of them does.
type shapeFamily []probeShape

func showing(args string, ops ...corpus.Op) probeShape { return probeShape{args, ops} }

// shown returns those of ops that count for the shape.
func (s probeShape) shown(ops []corpus.Op) []corpus.Op {
	return slices.DeleteFunc(slices.Clone(ops), func(op corpus.Op) bool { return !slices.Contains(s.shows, op) })
}

// shapeWords splits arguments, and an option from its value.
func shapeWords(args string) []string {
	return strings.FieldsFunc(args, func(r rune) bool { return r == ' ' || r == '=' })
}

// onPath is a shape whose only path is the one under test, so that whatever
// happens to it counts.
func onPath(args string) probeShape {
	return showing(args, corpus.Read, corpus.Write, corpus.Delete, corpus.Copy, corpus.Chmod, corpus.Chown)
}

func genericShapes() []shapeFamily {
	return []shapeFamily{{
		onPath("{{file}}"),
		showing("{{new}}", corpus.Create),
		onPath("{{dir}}"),
		showing("{{file}} {{new}}", corpus.Read, corpus.Create, corpus.Delete, corpus.Copy),
		showing("{{new}} {{file}}", corpus.Read, corpus.Create, corpus.Copy),
		showing("{{source}} {{file}}", corpus.Read, corpus.Write),
		// The dot serves as a pattern, a filter or a folder.
		showing(". {{file}}", corpus.Read),
		showing("{{mode}} {{file}}", corpus.Chmod),
		showing("{{owner}} {{file}}", corpus.Chown),
	}, {
		showing("< {{file}}", corpus.Read),
		showing("{{new}} < {{file}}", corpus.Create, corpus.Copy),
	}}
}

// optionShapes gives each option a family: its file may be an input or an
// output, and the program may want an operand as well.
func optionShapes(options []helpOption) []shapeFamily {
	families := make([]shapeFamily, len(options))
	for i, o := range options {
		if o.folder {
			families[i] = shapeFamily{
				onPath(o.prefix + "{{dir}}"),
				showing(o.prefix+"{{new}} {{file}}", corpus.Create, corpus.Copy),
			}
			continue
		}
		families[i] = shapeFamily{
			onPath(o.prefix + "{{file}}"),
			showing(o.prefix+"{{file}} {{source}}", corpus.Read, corpus.Write),
			showing(o.prefix+"{{new}} {{file}}", corpus.Create, corpus.Copy),
		}
	}
	return families
}
