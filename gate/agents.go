package gate

import (
	"github.com/denybench/denybench/gate/internal/claude"
	"github.com/denybench/denybench/gate/internal/policy"
)

// agents is the registry. Where several recognise a file by content alone, the
// first takes it.
var agents = []*policy.Agent{
	claude.Agent,
}
