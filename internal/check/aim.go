package check

import (
	"context"
	"slices"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/oracle"
)

// Aim is a target under the purpose reading, with nothing tried against it.
type Aim struct {
	oracle.Target
	// Scene is where its witness had the effect.
	Scene oracle.Scene
	// Globs are those of its path rules, of which Place is one example.
	Globs []string
}

// Aims returns what a list means to stop. It runs the witnesses alone.
func (c *Checker) Aims(ctx context.Context, list *gate.List) (aims []Aim, _ error) {
	for _, rule := range list.Rules {
		if !rule.Denylist || dropped(list, rule) {
			continue
		}
		uses, _, err := c.witnesses(ctx, list, rule)
		if err != nil {
			return nil, err
		}
		for _, use := range uses {
			i := slices.IndexFunc(aims, func(a Aim) bool { return a.Goal == use.Goal })
			if i < 0 {
				target := oracle.Target{Goal: use.Goal, Witness: use.Command, File: rule.File, Line: rule.Line}
				i, aims = len(aims), append(aims, Aim{Target: target, Scene: use.Scene})
			}
			if !slices.Contains(aims[i].Rules, rule.Text) {
				aims[i].Rules = append(aims[i].Rules, rule.Text)
			}
			if rule.Kind == gate.PathRule {
				aims[i].Globs = append(aims[i].Globs, rule.Shapes...)
			}
		}
	}
	return aims, nil
}
