package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/transfer"
)

func (s *server) transferOperations() {
	serveFile(s, operation{"exportJobs", "GET /export", "Export dynamic jobs as YAML, without secrets", rbac.JobList, http.StatusOK}, "application/yaml", s.exportJobs)
	serveFile(s, operation{"importJobs", "POST /import", "Plan an import of the body, and apply it whole or not at all", rbac.JobAdd, http.StatusOK}, "application/json", s.importJobs)
}

// fileRequest is a request whose body is a file, and not JSON.
type fileRequest struct {
	body io.Reader
	size int64
}

// serveFile adds an operation that reads and writes as it goes, since either side may be large.
func serveFile[In any](s *server, op operation, contentType string, call func(context.Context, *In, fileRequest, io.Writer) error) {
	described := s.describe(op)
	described.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{contentType: {}}}}
	huma.Register(s.api, described, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(stream huma.Context) {
			c := humagin.Unwrap(stream)
			c.Header("Content-Type", contentType)
			switch err := call(ctx, in, fileRequest{c.Request.Body, c.Request.ContentLength}, c.Writer); {
			case err == nil:
			case c.Writer.Size() > 0:
				_ = s.explain(ctx, err)     // It logs the cause.
				panic(http.ErrAbortHandler) // Only a broken connection can still say that the answer is not whole.
			default:
				writeProblem(c, s.explain(ctx, err))
			}
		}}, nil
	})
	if described.Method == http.MethodPost { // Told of a body any sooner, huma would read it.
		s.api.OpenAPI().Paths[described.Path].Post.RequestBody = &huma.RequestBody{
			Required: true, Description: "The file itself, of at most 32 MiB and 100,000 jobs.",
			Content: map[string]*huma.MediaType{"application/octet-stream": {}},
		}
	}
}

type exportQuery struct {
	IDs []string `query:"id,explode" doc:"The jobs to export. All dynamic jobs by default."`
}

func (s *server) exportJobs(ctx context.Context, in *exportQuery, _ fileRequest, out io.Writer) error {
	return transfer.Export(ctx, s.Scheduler, in.IDs, out)
}

type importQuery struct {
	Format      string   `query:"format" doc:"yaml (the default), crontab, cron.d, xxl-job or ruoyi."`
	Encoding    string   `query:"encoding" doc:"utf-8 (the default), gb18030 or utf-16."`
	Zone        string   `query:"zone" doc:"Of the cron schedules that name none. Every format but yaml needs it."`
	Group       string   `query:"group" doc:"For the jobs that another scheduler puts in no group of their own."`
	DryRun      bool     `query:"dry_run" doc:"Answer with the plan, and change nothing."`
	Enable      bool     `query:"enable" doc:"Enable new jobs, unless the file marks them as stopped."`
	Map         []string `query:"map,explode" doc:"OLD=NEW: use a registered handler in place of one that the file names."`
	SkipBlocked bool     `query:"skip_blocked" doc:"Leave blocked entries out, and import the rest."`
	Fingerprint string   `query:"fingerprint" doc:"That of a dry run. Any other plan is then refused with 409."`
}

func (s *server) importJobs(ctx context.Context, in *importQuery, file fileRequest, out io.Writer) error {
	if file.size > transfer.MaxBytes {
		return transfer.TooLarge()
	}
	options := transfer.Options{
		Format: in.Format, Encoding: in.Encoding, Zone: in.Zone, Group: in.Group, Enable: in.Enable, Mapping: map[string]string{},
	}
	for _, pair := range in.Map {
		old, key, ok := strings.Cut(pair, "=")
		if !ok {
			return problem.InField(problem.Invalid, "map", "must be like OLD=NEW")
		}
		options.Mapping[old] = key
	}
	plan, err := transfer.NewPlan(ctx, s.Scheduler, file.body, options)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return web.Unreadable(err)
	}
	if err == nil && !in.DryRun {
		_, err = plan.Apply(ctx, transfer.Choices{Seen: in.Fingerprint, SkipBlocked: in.SkipBlocked})
	}
	if err != nil {
		return err
	}
	return plan.WriteJSON(out, !in.DryRun)
}
