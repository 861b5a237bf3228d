package api

import (
	"context"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/params"
)

// presenter turns what the scheduler gives into what one caller may see.
type presenter struct {
	seesAll bool
	schema  func(handler string) *params.Schema
}

func (s *server) presenter(ctx context.Context) presenter {
	schemas := map[string]*params.Schema{}
	return presenter{seesAll: can(ctx, rbac.JobEdit), schema: func(key string) *params.Schema {
		if _, known := schemas[key]; !known {
			handler, _ := s.Scheduler.Handler(ctx, key) // With no schema, every value is masked.
			schemas[key] = handler.Params
		}
		return schemas[key]
	}}
}

func (p presenter) params(handler string, values params.Values) params.Values {
	switch {
	case len(values) == 0:
		return params.Values{}
	case p.seesAll:
		return values
	}
	return p.schema(handler).Masked(values)
}
