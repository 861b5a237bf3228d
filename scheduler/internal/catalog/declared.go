package catalog

import "github.com/belfry/belfry/scheduler/internal/registry"

// Declared is a system job as this node's code has it.
type Declared struct {
	*registry.SystemJob
	Digest       string
	ParamsJSON   string
	ScheduleJSON string
}
