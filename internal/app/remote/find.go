package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/internal/base/typed"
)

// ErrNoSuchJob is in the error for a name that fits no job.
var ErrNoSuchJob = errors.New("there is no such job that this token may see")

var idPattern = regexp.MustCompile(`^p?\d+$`)

// IsID reports whether a text has the form of an id. A name may have it too.
func IsID(text string) bool { return idPattern.MatchString(text) }

// FindJob finds the one job that is meant by GROUP/NAME, or else by a name alone, or else by an id.
func (c *Client) FindJob(ctx context.Context, name string) (Job, error) {
	return c.findJob(ctx, name, "")
}

// FindJobEvenIfDeleted is FindJob for a question about the past.
func (c *Client) FindJobEvenIfDeleted(ctx context.Context, name string) (Job, error) {
	job, err := c.findJob(ctx, name, "")
	if errors.Is(err, ErrNoSuchJob) {
		return c.findJob(ctx, name, "deleted")
	}
	return job, err
}

func (c *Client) findJob(ctx context.Context, name, state string) (Job, error) {
	if strings.TrimSpace(name) == "" {
		return Job{}, errors.New("name a job, as GROUP/NAME")
	}
	var found []Job
	for at, letter := range name {
		if letter != '/' { // Groups and names may hold slashes, so any of them could be the one between.
			continue
		}
		jobs, err := c.jobsWith(ctx, url.Values{"group": {name[:at]}, "name": {name[at+1:]}}, state)
		if err != nil {
			return Job{}, err
		}
		found = append(found, jobs...)
	}
	if len(found) == 0 {
		var err error
		if found, err = c.jobsWith(ctx, url.Values{"name": {name}}, state); err != nil {
			return Job{}, err
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return Job{}, ambiguous(name, found)
	case IsID(name):
		var job Job
		if err := c.Get(ctx, "/jobs/"+name, nil, &job); !Refused(err, http.StatusNotFound) {
			return job, err
		}
	}
	return Job{}, fmt.Errorf("%s: %w", terminal.Line(name), ErrNoSuchJob)
}

// jobsWith finds none by what cannot be a name. The API would take a blank one for no filter at all.
func (c *Client) jobsWith(ctx context.Context, names url.Values, state string) ([]Job, error) {
	for key := range names {
		if name := strings.TrimSpace(names.Get(key)); name == "" || utf8.RuneCountInString(name) > typed.NameLimit {
			return nil, nil
		}
	}
	if state != "" {
		names.Set("state", state)
	}
	return List[Job](ctx, c, "/jobs", names)
}

const mostChoices = 5

func ambiguous(name string, jobs []Job) error {
	var choices []string
	for _, job := range jobs[:min(len(jobs), mostChoices)] {
		choices = append(choices, fmt.Sprintf("%s (id %s)", job, job.ID))
	}
	if len(jobs) > mostChoices {
		choices = append(choices, "…")
	}
	return fmt.Errorf("%s fits %d jobs, so give its group too, or its id: %s", terminal.Line(name), len(jobs), strings.Join(choices, ", "))
}
