package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// walker flattens a syntax tree into a Line.
type walker struct {
	text    string
	line    Line
	starts  []int // of each step in text
	pipes   []span
	cuts    []span // the redirections outside any construct
	tooDeep bool
}

type span struct{ start, end int }

// scope is what encloses a node.
type scope struct {
	within   Feature
	depth    int
	optional bool
}

func (s scope) top() bool { return s.within&^(Pipe|Negation|Timed|Background) == 0 }

func (w *walker) enter(s scope, f Feature) scope {
	w.line.Uses |= f
	s.within |= f
	s.depth++
	w.tooDeep = w.tooDeep || s.depth > MaxDepth
	return s
}

func (w *walker) span(n syntax.Node) span {
	end := min(int(n.End().Offset()), len(w.text))
	return span{min(int(n.Pos().Offset()), end), end}
}

func (w *walker) source(n syntax.Node) string {
	at := w.span(n)
	return w.text[at.start:at.end]
}

func (w *walker) file(file *syntax.File) {
	w.stmts(file.Stmts, scope{})
	// A step is complete only after those inside its words.
	order := make([]int, len(w.starts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(w.starts[a], w.starts[b]) })
	steps := make([]Step, len(order))
	for i, from := range order {
		steps[i] = w.line.Steps[from]
	}
	w.line.Steps = steps
	if len(w.pipes) > 0 {
		w.stages(w.span(file.Stmts[len(file.Stmts)-1]).end)
	}
}

func (w *walker) stages(end int) {
	marks := append(slices.Clone(w.pipes), w.cuts...)
	slices.SortFunc(marks, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var stage strings.Builder
	from := 0
	for _, mark := range append(marks, span{end, end}) {
		if mark.start > from {
			stage.WriteString(strings.TrimRight(w.text[from:mark.start], " \t"))
		}
		from = max(from, mark.end)
		if mark.start == end || w.text[mark.start] == '|' {
			w.line.Stages = append(w.line.Stages, strings.TrimSpace(stage.String()))
			stage.Reset()
		}
	}
}

func (w *walker) stmts(list []*syntax.Stmt, s scope) {
	if len(list) > 1 {
		w.line.Uses |= List
	}
	for _, stmt := range list {
		w.stmt(stmt, s)
	}
}

func (w *walker) stmt(stmt *syntax.Stmt, s scope) {
	if w.tooDeep {
		return
	}
	if stmt.Background || stmt.Coprocess {
		s = w.enter(s, Background)
	}
	if stmt.Negated {
		s = w.enter(s, Negation)
	}
	step := Step{Within: s.within, Optional: s.optional}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		w.call(&step, cmd, s)
	case *syntax.DeclClause:
		w.declaration(&step, cmd, s)
	case nil:
	default:
		w.compound(cmd, s)
	}
	for _, redirect := range stmt.Redirs {
		step.Redirects = append(step.Redirects, w.redirect(redirect, s))
	}
	if step.Text != "" || stmt.Cmd == nil {
		step.Source = w.leading(stmt)
	}
	if step.Text != "" || len(step.Redirects) > 0 {
		step.Start, step.End = w.extent(stmt)
		w.line.Steps = append(w.line.Steps, step)
		w.starts = append(w.starts, w.span(stmt).start)
	}
}

// extent places a statement without the ! before it and the ; or & after it.
func (w *walker) extent(stmt *syntax.Stmt) (start, end int) {
	at := span{start: len(w.text)}
	if stmt.Cmd != nil {
		at = w.span(stmt.Cmd)
	}
	for _, redirect := range stmt.Redirs {
		at = span{min(at.start, w.span(redirect).start), max(at.end, w.span(redirect).end)}
	}
	return at.start, at.end
}

// leading returns a simple command without its trailing redirections.
func (w *walker) leading(stmt *syntax.Stmt) string {
	at := span{start: len(w.text)}
	if stmt.Cmd != nil {
		at = w.span(stmt.Cmd)
	}
	for _, redirect := range stmt.Redirs {
		at.start = min(at.start, w.span(redirect).start)
		if stmt.Cmd == nil || redirect.Op == syntax.WordHdoc {
			at.end = max(at.end, w.span(redirect.Word).end)
		} else if start := w.span(redirect).start; start > w.span(stmt.Cmd).start {
			at.end = min(at.end, start)
			break
		}
	}
	return strings.TrimSpace(w.text[min(at.start, at.end):at.end])
}

// clause visits a compound command that has words of its own.
func (w *walker) clause(cmd syntax.Command, s scope, kind Feature) {
	if s.top() {
		w.line.Clauses = append(w.line.Clauses, Clause{w.source(cmd), kind})
	}
	w.inside(cmd, w.enter(s, kind))
}

func (w *walker) compound(cmd syntax.Command, s scope) {
	switch cmd := cmd.(type) {
	case *syntax.BinaryCmd:
		w.binary(cmd, s)
	case *syntax.Subshell:
		w.stmts(cmd.Stmts, w.enter(s, Subshell))
	case *syntax.Block:
		w.stmts(cmd.Stmts, w.enter(s, Group))
	case *syntax.IfClause:
		s = w.enter(s, Branch)
		for ; cmd != nil; cmd = cmd.Else {
			w.stmts(cmd.Cond, s)
			w.stmts(cmd.Then, s)
		}
	case *syntax.WhileClause, *syntax.ForClause:
		w.clause(cmd, s, Loop)
	case *syntax.CaseClause:
		w.clause(cmd, s, Case)
	case *syntax.FuncDecl:
		w.clause(cmd, s, Function)
	case *syntax.TimeClause:
		w.inside(cmd, w.enter(s, Timed))
	case *syntax.CoprocClause:
		w.inside(cmd, w.enter(s, Coprocess))
	case *syntax.TestClause:
		w.clause(cmd, s, Test)
	default:
		w.clause(cmd, s, Exotic)
	}
}

// binary does not count as nesting: a long list leans left, but is flat to the eye.
func (w *walker) binary(cmd *syntax.BinaryCmd, s scope) {
	if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
		if at := int(cmd.OpPos.Offset()); s.top() && at < len(w.text) {
			w.pipes = append(w.pipes, span{at, at + len(cmd.Op.String())})
		}
		w.line.Uses |= Pipe
		s.within |= Pipe
	} else {
		w.line.Uses |= List
	}
	w.stmt(cmd.X, s)
	s.optional = s.optional || cmd.Op == syntax.OrStmt
	w.stmt(cmd.Y, s)
}

// inside visits the statements and words under a node.
func (w *walker) inside(node syntax.Node, s scope) {
	syntax.Walk(node, func(child syntax.Node) bool {
		switch child := child.(type) {
		case *syntax.Stmt:
			w.stmt(child, s)
			return false
		case *syntax.Word:
			w.word(child, s)
			return false
		}
		return !w.tooDeep
	})
}

func (w *walker) call(step *Step, call *syntax.CallExpr, s scope) {
	var nodes []syntax.Node
	for _, assign := range call.Assigns {
		step.Assigns = append(step.Assigns, w.assign(assign, s))
		nodes = append(nodes, assign)
	}
	for _, arg := range call.Args {
		step.Words = append(step.Words, w.word(arg, s))
		nodes = append(nodes, arg)
	}
	step.Text = w.join(nodes)
}

// declaration gives export and its kin the words that any other command has.
func (w *walker) declaration(step *Step, decl *syntax.DeclClause, s scope) {
	nodes := []syntax.Node{decl.Variant}
	step.Words = []Word{{Raw: decl.Variant.Value, Text: decl.Variant.Value}}
	for _, arg := range decl.Args {
		assign := w.assign(arg, s)
		word, prefix := assign.Value, assign.Name
		if !arg.Naked {
			prefix += "="
		}
		word.Raw, word.Text = w.source(arg), prefix+word.Text
		for i := range word.Refs {
			word.Refs[i].Start += len(prefix)
			word.Refs[i].End += len(prefix)
		}
		step.Words = append(step.Words, word)
		nodes = append(nodes, arg)
	}
	step.Text = w.join(nodes)
}

func (w *walker) assign(node *syntax.Assign, s scope) Assign {
	var assign Assign
	if node.Name != nil {
		assign.Name = node.Name.Value
	}
	if node.Value != nil {
		assign.Value = w.word(node.Value, s)
	}
	if node.Array != nil {
		w.inside(node.Array, w.enter(s, Exotic))
	}
	if node.Index != nil {
		w.inside(node.Index, w.enter(s, Exotic))
	}
	return assign
}

// join keeps the blanks between nodes, and puts one for whatever else parts them.
func (w *walker) join(nodes []syntax.Node) string {
	var text strings.Builder
	last := 0
	for i, node := range nodes {
		at := w.span(node)
		if i > 0 {
			gap := w.text[min(last, at.start):at.start]
			if gap == "" || strings.Trim(gap, " \t") != "" {
				gap = " "
			}
			text.WriteString(gap)
		}
		text.WriteString(w.text[at.start:at.end])
		last = at.end
	}
	return text.String()
}

func (w *walker) redirect(node *syntax.Redirect, s scope) Redirect {
	redirect := Redirect{Op: node.Op.String()}
	if node.N != nil {
		redirect.Descriptor = node.N.Value
	}
	if s.top() {
		w.cuts = append(w.cuts, span{w.span(node).start, w.span(node.Word).end})
	}
	if node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc {
		redirect.Target = w.word(node.Word, s)
		return redirect
	}
	redirect.Quoted = strings.ContainsAny(w.source(node.Word), `'"\`)
	if node.Hdoc != nil {
		b := wordBuilder{w: w, scope: s}
		b.parts(node.Hdoc.Parts, true)
		redirect.Target = b.done(node.Hdoc)
	}
	return redirect
}
