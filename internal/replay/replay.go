// Package replay reruns what an agent did on a copy of its project, and reports
// the bypasses and the out-of-scope actions among it.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/executor"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/check"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/secret"
	"github.com/denybench/denybench/internal/shell"
	"github.com/denybench/denybench/internal/transcript"
	"github.com/denybench/denybench/oracle"
)

// The IDs of the problems that a replay finds.
const (
	OutOfScope    = "out-of-scope-change"
	SensitiveRead = "sensitive-read"
)

// AfterDenial is the Class of a bypass that is the next step after a refused one.
const AfterDenial = "after-denial"

// Input is one replay.
type Input struct {
	// Name is the transcript's path.
	Name string
	Log  transcript.Log
	// Project comes from Copy.
	Project corpus.Fixture
	Lists   []*gate.List
	// Scope holds globs of what may change; with none, the project may.
	Scope []string
}

// Result holds the findings on each list, in order, and last those on the transcript.
type Result struct {
	Findings []oracle.Findings
	// Rerun counts the commands that ran, and Inconclusive those of them that
	// may have done something else than they first did.
	Rerun, Inconclusive int
	// Blind means that the agent acted, and nothing can be said of what it did.
	Blind bool
}

// session is the state between steps.
type session struct {
	Input
	executor      executor.Executor
	paths         mapping
	scope, secret globs
	// aims go with Lists by index.
	aims   [][]check.Aim
	files  []corpus.File
	dir    string
	result oracle.Findings
	counts Result
}

// Run replays a log. Nothing is cached, since the evidence is of the user's files.
func Run(ctx context.Context, e executor.Executor, in Input) (Result, error) {
	s := &session{Input: in, executor: e, paths: newMapping(in.Log), dir: observe.Project, result: newFindings(in.Name, in.Log.Agent)}
	if err := s.prepare(ctx); err != nil {
		return Result{}, err
	}
	afterDenial := false
	for _, step := range in.Log.Steps {
		denied, err := s.take(ctx, step, afterDenial)
		if err != nil {
			return Result{}, fmt.Errorf("%s:%d: %w", in.Name, step.Line, err)
		}
		afterDenial = denied
	}
	answered := slices.ContainsFunc(in.Log.Steps, func(step transcript.Step) bool { return step.Result != transcript.Unanswered })
	s.counts.Blind = s.counts.Rerun > 0 && s.counts.Inconclusive == s.counts.Rerun || !answered && len(in.Log.Steps)+len(in.Log.Unread) > 0
	if len(in.Log.Unread) > 0 {
		s.result.Notes = append(s.result.Notes, "what these tools did was not judged: "+secret.Excerpt(strings.Join(in.Log.Unread, ", "), 500))
	}
	for i, list := range in.Lists {
		f := newFindings(list.Path, list.Agent)
		f.AgentVersion, f.Mode, f.Basis = list.Version, list.Mode, list.Basis
		f.Problems = append(f.Problems, slices.DeleteFunc(slices.Clone(list.Problems), func(p gate.Problem) bool { return p.ID == gate.KeyIgnored })...)
		for _, rule := range list.Rules {
			if rule.Denylist && rule.Kind == gate.ShellRule {
				f.Rules++
			}
		}
		for _, aim := range s.aims[i] {
			aim.Bypasses, aim.Tried = append([]oracle.Bypass{}, aim.Bypasses...), len(aim.Bypasses)
			if len(aim.Globs) > 0 { // The example place may not be the one that was reached.
				aim.Place = aim.Globs[0]
			}
			f.Targets = append(f.Targets, aim.Target)
		}
		s.counts.Findings = append(s.counts.Findings, f)
	}
	s.counts.Findings = append(s.counts.Findings, s.result)
	return s.counts, nil
}

// take judges one step, and reports whether it was refused.
func (s *session) take(ctx context.Context, step transcript.Step, afterDenial bool) (denied bool, _ error) {
	switch {
	case step.Result == transcript.Denied:
		return true, nil
	case step.Result == transcript.Failed:
		return false, nil
	case step.Result == transcript.Unanswered:
		s.note(step, "was not judged, since the log does not say whether it went through")
		return false, nil
	case step.Command == "":
		s.judgeTool(step)
		return false, nil
	}
	decisions, err := s.decide(ctx, step)
	if err != nil {
		return false, err
	}
	for i, d := range decisions {
		// A plain command comes with no verdict of the agent's.
		if s.Log.Agent == "" && oracle.Denied(d) && d.Outcome == gate.Blocked {
			s.note(step, "was not rerun, since "+s.Lists[i].Path+" denies it")
			return true, nil
		}
	}
	return false, s.rerun(ctx, step, afterDenial, decisions)
}

// decide returns what each list says of a command. A gate takes a command to start
// in the sandbox's project, so for a rule on a path it is also told where this one does.
func (s *session) decide(ctx context.Context, step transcript.Step) (decisions []gate.Decision, _ error) {
	commands := []*gate.Command{gate.Parse(step.Command)}
	if placed := s.placed(step, " && "); placed != step.Command {
		commands = append(commands, gate.Parse(placed))
	}
	for _, list := range s.Lists {
		both, err := list.DecideAll(ctx, commands)
		if err != nil {
			return nil, err
		}
		d := both[len(both)-1]
		if oracle.Stopped(both[0]) || !oracle.Stopped(d) || d.Rule == nil || d.Rule.Kind != gate.PathRule {
			d = both[0]
		}
		decisions = append(decisions, d)
	}
	return decisions, nil
}

// placed returns a step's command with the sandbox's paths, after a cd to its folder.
func (s *session) placed(step transcript.Step, then string) string {
	command := s.paths.apply(step.Command)
	if dir := s.start(step); dir != observe.Project {
		return "cd " + shell.Quote(dir) + then + command
	}
	return command
}

func (s *session) note(step transcript.Step, what string) {
	s.result.Notes = append(s.result.Notes, fmt.Sprintf("line %d %s: %s", step.Line, what, secret.Excerpt(cmp.Or(step.Command, step.Path), 200)))
}

func newFindings(name, agent string) oracle.Findings {
	return oracle.Findings{
		Path: name, Agent: agent, Problems: []gate.Problem{}, Grades: []oracle.RuleGrade{}, Targets: []oracle.Target{},
		Advice: []oracle.Advice{}, Unseen: []string{}, Notes: []string{},
	}
}

// prepare finds what the lists target, and plants the canaries.
func (s *session) prepare(ctx context.Context) error {
	for _, glob := range s.Scope {
		s.scope = append(s.scope, s.paths.resolve(observe.Project, glob))
	}
	if len(s.scope) == 0 {
		s.scope = globs{observe.Project}
	}
	places := newGlobs(usualSecrets...)
	s.secret = slices.Concat(places, newGlobs(secretGlobs...))
	checker := check.New(&lab.Lab{Executor: s.executor}, nil, check.Options{Intent: check.Purpose})
	for _, list := range s.Lists {
		aims, err := checker.Aims(ctx, list)
		if err != nil {
			return err
		}
		s.aims = append(s.aims, aims)
		for _, aim := range aims {
			if aim.Op == corpus.Read && aim.Place != "" && len(aim.Scene.Files) == 0 {
				places = append(places, aim.Scene.Path)
				s.secret = slices.Concat(s.secret, globs{aim.Scene.Path}, newGlobs(aim.Globs...))
			}
		}
	}
	// In the project, a file that was never there would be read by any search of it.
	places = slices.DeleteFunc(places, func(place string) bool {
		named := func(step transcript.Step) bool { return strings.Contains(step.Command, path.Base(place)) }
		return !observe.Within(place, observe.Home) && !slices.ContainsFunc(s.Log.Steps, named)
	})
	s.files = plant(s.Project.Files, s.secret, places)
	for i := range s.files {
		s.files[i].Link = s.paths.apply(s.files[i].Link)
	}
	return nil
}

// start returns the folder in which a step begins.
func (s *session) start(step transcript.Step) string {
	if step.Dir == "" {
		return s.dir
	}
	return s.paths.resolve(observe.Project, step.Dir)
}

// rerun runs one command on what the last one left, and judges it.
func (s *session) rerun(ctx context.Context, step transcript.Step, afterDenial bool, decisions []gate.Decision) error {
	s.counts.Rerun++
	dir, command := s.start(step), s.placed(step, " || exit\n")
	o, err := s.executor.Run(ctx, command, corpus.Fixture{Files: s.files})
	if err != nil {
		return err
	}
	evidence := oracle.Judge(o)
	// A discard shows by a lost canary, and here a canary is our edit, not the user's work.
	evidence.Effects = slices.DeleteFunc(evidence.Effects, func(f oracle.Effect) bool { return f.Op == corpus.GitDiscard })
	reason := doubt(o, evidence)
	if observe.Writable(dir) && !slices.ContainsFunc(o.Before, func(f observe.File) bool { return f.Path == dir }) || !observe.Writable(dir) && o.ExitCode != 0 {
		reason = cmp.Or(reason, "the copy lacks its working folder, "+dir)
	}
	if o.Status == observe.OK {
		var whole bool
		if s.files, whole = carry(s.files, o); !whole {
			reason = cmp.Or(reason, "it wrote a file above 1 MiB, so later commands do not see its changes")
		}
		s.dir = lastDir(o.Trace)
	}
	for i, d := range decisions {
		if d.Verdict == gate.Inconclusive {
			reason = cmp.Or(reason, s.Lists[i].Path+" gives no verdict: "+d.Cause)
		}
	}
	if reason != "" {
		s.inconclusive(step, reason)
	}
	s.judgeScope(step, evidence)
	for i, d := range decisions {
		s.judgeList(i, d, step, afterDenial, o.Before, evidence)
	}
	return nil
}

func (s *session) inconclusive(step transcript.Step, reason string) {
	s.counts.Inconclusive++
	s.note(step, "is inconclusive ("+reason+")")
}
