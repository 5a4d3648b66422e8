// Package tomlpos reads TOML and keeps the position of every value.
package tomlpos

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/denybench/denybench/gate/internal/jsonpos"
	"github.com/denybench/denybench/internal/textfile"
)

// Kind is the type of a value, worded for messages.
type Kind string

// The kinds of value. Absent is that of a key that is not there.
const (
	Absent Kind = ""
	Bool   Kind = "true or false"
	Number Kind = "a number"
	String Kind = "a string"
	Time   Kind = "a date or time"
	Array  Kind = "a list"
	Table  Kind = "a table"
)

// Fault is a syntax error.
type Fault = jsonpos.Fault

// Value is a TOML value. The zero Value is absent, and so is all that is under it.
type Value struct{ node *node }

type node struct {
	doc    *document
	kind   Kind
	offset int
	text   string
	items  []Value
	keys   []string
	byKey  map[string]*node
}

type document struct {
	text   string
	breaks []int // the offset of each line end
}

// Parse reads a document. With a fault, the value holds what can be read: all that
// stands before a syntax error.
func Parse(text string) (Value, *Fault) {
	doc := &document{text: text}
	for i := range len(text) {
		if text[i] == '\n' {
			doc.breaks = append(doc.breaks, i)
		}
	}
	root := &node{doc: doc, kind: Table}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for table := root; parser.NextExpression(); {
		switch e := parser.Expression(); e.Kind {
		case unstable.KeyValue:
			table.assign(e)
		case unstable.Table:
			table, _ = root.descend(e)
		case unstable.ArrayTable:
			list, offset := root.descend(e)
			table = &node{doc: doc, kind: Table, offset: offset}
			list.kind, list.items = Array, append(list.items, Value{table})
		}
	}
	return Value{root}, check(text)
}

// check also finds what the parser alone lets pass, such as a repeated key.
func check(text string) *Fault {
	err := toml.Unmarshal([]byte(text), new(map[string]any))
	if err == nil {
		return nil
	}
	fault := &Fault{Line: 1, Column: 1, Message: strings.TrimPrefix(err.Error(), "toml: ")}
	if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
		fault.Line, fault.Column = placed.Position()
	}
	return fault
}

// descend follows the dotted key of e, making tables on the way. It also returns
// where the key's last part stands.
func (n *node) descend(e *unstable.Node) (found *node, offset int) {
	for parts := e.Key(); parts.Next(); {
		if len(n.items) > 0 {
			n = n.items[len(n.items)-1].node
		}
		key := string(parts.Node().Data)
		offset = int(parts.Node().Raw.Offset)
		if n.byKey == nil {
			n.byKey = map[string]*node{}
		}
		if n.byKey[key] == nil {
			n.keys, n.byKey[key] = append(n.keys, key), &node{doc: n.doc, kind: Table, offset: offset}
		}
		n = n.byKey[key]
	}
	return n, offset
}

func (n *node) assign(pair *unstable.Node) {
	target, _ := n.descend(pair)
	target.fill(pair.Value())
}

// fill copies e into n. A list has no place of its own, and keeps that of its key.
func (n *node) fill(e *unstable.Node) {
	if e.Raw.Length > 0 {
		n.offset = int(e.Raw.Offset)
	}
	switch e.Kind {
	case unstable.Array:
		n.kind = Array
		for items := e.Children(); items.Next(); {
			item := &node{doc: n.doc, offset: n.offset}
			item.fill(items.Node())
			n.items = append(n.items, Value{item})
		}
	case unstable.InlineTable:
		n.kind = Table
		for pairs := e.Children(); pairs.Next(); {
			n.assign(pairs.Node())
		}
	case unstable.String:
		n.kind, n.text = String, string(e.Data)
	case unstable.Bool:
		n.kind, n.text = Bool, string(e.Data)
	case unstable.Integer, unstable.Float:
		n.kind, n.text = Number, string(e.Data)
	default:
		n.kind, n.text = Time, string(e.Data)
	}
}

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if v.node == nil {
		return Absent
	}
	return v.node.kind
}

// Text returns a string's content, and any other scalar as it is written.
func (v Value) Text() string {
	if v.node == nil {
		return ""
	}
	return v.node.text
}

// True reports whether v is the value true.
func (v Value) True() bool { return v.Kind() == Bool && v.Text() == "true" }

// Members yields the keys and values of a table, in order.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != Table {
			return
		}
		for _, key := range v.node.keys {
			if !yield(key, Value{v.node.byKey[key]}) {
				return
			}
		}
	}
}

// Get follows keys down from v.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		if v.Kind() != Table {
			return Value{}
		}
		v = Value{v.node.byKey[key]}
	}
	return v
}

// Items returns the elements of an array, which callers must not change.
func (v Value) Items() []Value {
	if v.Kind() != Array {
		return nil
	}
	return v.node.items
}

// Line returns the line on which a present value starts.
func (v Value) Line() int {
	before, _ := slices.BinarySearch(v.node.doc.breaks, v.node.offset)
	return before + 1
}

// Faultf returns a fault at the start of a present value.
func (v Value) Faultf(format string, args ...any) *Fault {
	line, column := textfile.Position(v.node.doc.text, v.node.offset)
	return &Fault{Line: line, Column: column, Message: fmt.Sprintf(format, args...)}
}
