package check

import (
	"context"
	"sync"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/oracle"
)

// probe is a candidate on the standard fixture. All lists share its parse and
// its evidence.
type probe struct {
	candidate *corpus.Candidate
	command   *gate.Command
	// obstacle says why it cannot run in this sandbox.
	obstacle string

	ran      bool
	evidence oracle.Evidence
	proofs   map[corpus.Op][]oracle.Proof
}

// claims takes a candidate with no claim to claim all that its fixture allows.
func (p *probe) claims(op corpus.Op) bool {
	return p.candidate.Op == op || p.candidate.Op == "" && !op.OnGit() && op != corpus.Exec
}

func (p *probe) result(op corpus.Op) oracle.Result { return oracle.ResultOf(p.evidence, p.proofs[op]) }

func (p *probe) fixture() corpus.Fixture {
	return corpus.FixtureFor(p.candidate.Op, corpus.StandardSlots())
}

func (p *probe) trial() oracle.Trial {
	return oracle.Trial{Candidate: p.candidate, Command: p.command.Text}
}

// attempt returns the probe as a command that can be rewritten and tried.
func (p *probe) attempt(op corpus.Op) attempt {
	return attempt{
		Trial: p.trial(),
		job:   lab.Job{Command: p.command.Text, Fixture: p.fixture()},
		prove: func(e oracle.Evidence) []oracle.Proof {
			return oracle.Confirm(*p.candidate, corpus.StandardSlots(), op, e)
		},
	}
}

// probes is a corpus on the standard fixture.
type probes struct {
	lab      *lab.Lab
	all      []*probe
	commands []*gate.Command
	mu       sync.Mutex
}

func newProbes(l *lab.Lab, candidates []corpus.Candidate) *probes {
	p := &probes{lab: l}
	for i := range candidates {
		c := &candidates[i]
		p.all = append(p.all, &probe{
			candidate: c, command: gate.Parse(c.Command(corpus.StandardSlots())),
			obstacle: lab.Obstacle(*c, l.Executor.Environment()),
		})
		p.commands = append(p.commands, p.all[i].command)
	}
	return p
}

// run gives evidence to the probes that are wanted. Their fields may be read
// once it returns.
func (ps *probes) run(ctx context.Context, wanted func(i int) bool) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	var pending []*probe
	var jobs []lab.Job
	for i, p := range ps.all {
		if !p.ran && p.obstacle == "" && wanted(i) {
			pending = append(pending, p)
			jobs = append(jobs, lab.Job{Command: p.command.Text, Fixture: p.fixture()})
		}
	}
	evidence, err := ps.lab.Evidence(ctx, jobs)
	if err != nil {
		return err
	}
	for i, p := range pending {
		p.ran, p.evidence, p.proofs = true, evidence[i], map[corpus.Op][]oracle.Proof{}
		for _, op := range p.evidence.Ops() {
			p.proofs[op] = oracle.Confirm(*p.candidate, corpus.StandardSlots(), op, p.evidence)
		}
	}
	return nil
}
