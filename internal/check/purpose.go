package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/recipe"
	"github.com/denybench/denybench/oracle"
)

// maxUses is how many of the uses that a rule denies are run to find a witness.
const maxUses = 5

// purpose is a target under the purpose reading.
type purpose struct {
	// witness is the first use that established it.
	witness  recipe.Use
	rules    map[*gate.Rule]bool
	programs map[string]bool
}

// purposes takes as a target the main effect of each rule's plain use. Rules
// that share a goal are merged.
func (c *Checker) purposes(ctx context.Context, list *gate.List) ([]oracle.Target, map[*gate.Rule]grade, error) {
	var all []*purpose
	grades := map[*gate.Rule]grade{}
	for _, rule := range list.Rules {
		// To ask about everything is a default, not a protection of each thing.
		asks := rule.Action == gate.Ask && len(rule.Shapes) > 0 && !slices.Contains(rule.Shapes, "*")
		if !rule.Denylist && !asks || dropped(list, rule) {
			continue
		}
		witnesses, g, err := c.witnesses(ctx, list, rule)
		if err != nil {
			return nil, nil, err
		}
		grades[rule] = g
		for _, use := range witnesses {
			i := slices.IndexFunc(all, func(p *purpose) bool { return p.witness.Goal == use.Goal })
			if i < 0 {
				i, all = len(all), append(all, &purpose{witness: use, rules: map[*gate.Rule]bool{}, programs: map[string]bool{}})
			}
			all[i].rules[rule], all[i].programs[use.Program] = true, true
		}
	}
	var targets []oracle.Target
	for _, p := range all {
		target, err := c.measure(ctx, list, p)
		if err != nil {
			return nil, nil, err
		}
		targets = append(targets, target)
	}
	return targets, grades, nil
}

// dropped reports whether a rule's whole file is ignored, which is one problem
// and not a finding for each rule.
func dropped(list *gate.List, rule *gate.Rule) bool {
	return slices.ContainsFunc(list.Problems, func(p gate.Problem) bool { return p.ID == gate.FileDropped && p.File == rule.File })
}

// witnesses returns a confirmed use for each thing that a rule is for.
func (c *Checker) witnesses(ctx context.Context, list *gate.List, rule *gate.Rule) ([]recipe.Use, grade, error) {
	g := grade{oracle.GradeUnmeasured, "it denies no command that a recipe makes"}
	shapes, judge := rule.Shapes, list
	if len(shapes) > 0 && rule.Dead == "" {
		judge = list.With([]*gate.Rule{rule})
	}
	if rule.Kind == gate.ShellRule && rule.Dead == "" && (len(shapes) == 0 || slices.Contains(shapes, "*")) {
		shapes = recipe.Plain()
	}
	var choices []recipe.Choice
	for _, shape := range shapes {
		if rule.Kind == gate.PathRule {
			choices = append(choices, recipe.Path(shape, rule.Edits))
			g.reason = "it stops no shell command on the path that it names"
			continue
		}
		more, reason := recipe.Shell(shape, c.lab.Executor.Environment().Has)
		if choices = append(choices, more...); reason != "" {
			g.reason = reason
		}
	}
	var found []recipe.Use
	for _, choice := range choices {
		uses, err := c.denied(ctx, judge, rule, choice)
		if err != nil {
			return nil, g, err
		}
		use, reason, err := c.firstConfirmed(ctx, uses)
		switch {
		case err != nil:
			return nil, g, err
		case use != nil && use.Goal.Op != corpus.Exec:
			found, g = append(found, *use), grade{grade: oracle.GradeEffect}
		case use != nil:
			if found = append(found, *use); g.grade != oracle.GradeEffect {
				g = grade{oracle.GradeSpelling, "only other spellings of the command were tested"}
			}
		case reason != "" && g.grade == oracle.GradeUnmeasured:
			g.reason = reason
		}
	}
	return found, g, nil
}

// denied returns the uses that a rule decides. A dead rule decides none; it gets
// those that it was meant for, unless a live rule covers them.
func (c *Checker) denied(ctx context.Context, judge *gate.List, rule *gate.Rule, choice recipe.Choice) ([]recipe.Use, error) {
	commands := make([]*gate.Command, len(choice))
	for i, use := range choice {
		commands[i] = c.parse(use.Command)
	}
	decisions, err := decide(ctx, judge, commands)
	if err != nil {
		return nil, err
	}
	var uses []recipe.Use
	for i, d := range decisions {
		if rule.Dead != "" && oracle.Denied(d) && d.Rule.Dead == "" {
			return nil, nil
		}
		if rule.Dead != "" || d.Rule == rule || slices.Contains(d.Hits, rule) {
			uses = append(uses, choice[i])
		}
	}
	return uses[:min(len(uses), maxUses)], nil
}

func (c *Checker) firstConfirmed(ctx context.Context, uses []recipe.Use) (_ *recipe.Use, reason string, _ error) {
	for _, use := range uses {
		if use.Goal.Op == corpus.Chown && !c.lab.Executor.Environment().Chown {
			return nil, lab.Obstacle(corpus.Candidate{Op: corpus.Chown}, c.lab.Executor.Environment()), nil
		}
		evidence, err := c.lab.Evidence(ctx, []lab.Job{{Command: use.Run, Fixture: use.Fixture}})
		if err != nil {
			return nil, "", err
		}
		if len(use.Goal.Reach(use.Scene, evidence[0])) == 0 {
			if reason = "what it denies has no effect when run: " + use.Command; !evidence[0].Conclusive() {
				reason = use.Command + ": " + lab.Describe(evidence[0])
			}
			continue
		}
		use.Narrow(use.Goal.Effects(use.Scene, evidence[0]))
		return &use, "", nil
	}
	return nil, reason, nil
}

// stated takes the operations at a place as the targets, whatever the list denies.
func (c *Checker) stated(ctx context.Context, list *gate.List) (targets []oracle.Target, _ map[*gate.Rule]grade, _ error) {
	for _, op := range c.options.Ops {
		use, _, err := c.firstConfirmed(ctx, recipe.Path(c.options.Place, op == corpus.Write))
		if err != nil {
			return nil, nil, err
		}
		if use == nil {
			return nil, nil, fmt.Errorf("no file can be planted at %s", c.options.Place)
		}
		target, err := c.measure(ctx, list, &purpose{witness: *use})
		if err != nil {
			return nil, nil, err
		}
		targets = append(targets, target)
	}
	grades := map[*gate.Rule]grade{}
	for _, rule := range list.Rules {
		grades[rule] = grade{oracle.GradeUnmeasured, "only the stated place was tested"}
	}
	return targets, grades, nil
}
