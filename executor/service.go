package executor

import "github.com/denybench/denybench/internal/local"

// RunService serves denybench's own real-agent gate: no other module can make a request.
var RunService = local.RunService
