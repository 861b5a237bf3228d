// Package clienterr turns a service's refusals into the public errors of the Go client. The stand-in
// in jobtest uses it too, so that both refuse alike.
package clienterr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/job"
)

var kinds = map[problem.Kind]error{
	problem.Invalid: job.ErrInvalid, problem.TooLarge: job.ErrInvalid,
	problem.Unauthenticated: job.ErrForbidden, problem.Forbidden: job.ErrForbidden,
	problem.NotFound: job.ErrNotFound, problem.Conflict: job.ErrConflict,
	problem.TooMany: job.ErrUnavailable, problem.Unavailable: job.ErrUnavailable,
}

// Of gives a refusal as a job.Refusal. Any other error passes unchanged.
func Of(err error) error {
	refused, is := errors.AsType[*problem.Error](err)
	if !is {
		return err
	}
	public := &job.Refusal{Message: refused.Error(), Causes: []error{kinds[refused.Kind]}}
	if len(refused.Fields) > 0 {
		public.Fields = map[string]string{}
	}
	for _, field := range refused.Fields {
		public.Fields[field.Name] = strings.TrimPrefix(public.Fields[field.Name]+"; "+field.Message.String(), "; ")
	}
	if refused.Cause != nil {
		public.Causes = append(public.Causes, refused.Cause)
	}
	return public
}

// TaskField names a field of one task among count.
func TaskField(index, count int, name string) string {
	if count == 1 {
		return name
	}
	return fmt.Sprintf("tasks[%d].%s", index, name)
}
