package handlers

import (
	"net/url"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/views"
)

func (s *Server) clearExecutionsDialog(c *gin.Context) error {
	ctx := c.Request.Context()
	filter, err := executionFilter(c)
	if err != nil {
		return err
	}
	filter.FinishedBy = viewerOf(c).Now
	clearing := views.Clearing{Filter: filter}
	if filter.JobID != 0 {
		if clearing.Job, err = s.Scheduler.JobOrDeleted(ctx, filter.JobID); err != nil {
			return err
		}
	}
	if clearing.Count, err = s.Scheduler.CountClearable(ctx, filter); err != nil {
		return err
	}
	form := views.NewForm(url.Values{views.CountedAtInput: {strconv.FormatInt(filter.FinishedBy.UnixMilli(), 10)}})
	return s.render(c, views.ClearExecutions(clearing, form))
}

// clearExecutions spares what has finished since its dialog counted.
func (s *Server) clearExecutions(c *gin.Context) error {
	filter, err := executionFilter(c)
	if err != nil {
		return err
	}
	if countedAt, err := strconv.ParseInt(c.PostForm(views.CountedAtInput), 10, 64); err == nil {
		filter.FinishedBy = time.UnixMilli(countedAt)
	}
	cleared, err := s.Scheduler.ClearExecutions(c.Request.Context(), filter)
	if err != nil {
		return err
	}
	return s.done(c, phrase.Count(cleared, "%d execution is deleted.", "%d executions are deleted.", cleared))
}
