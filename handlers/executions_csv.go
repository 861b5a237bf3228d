package handlers

import (
	"encoding/csv"
	"regexp"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/views"
)

// byteOrderMark is how a spreadsheet knows that a CSV file is UTF-8.
const byteOrderMark = "\ufeff"

// executionsCSV streams every execution that the filters match. A spreadsheet rounds an id to 15
// digits, so the page column carries it whole.
func (s *Server) executionsCSV(c *gin.Context) error {
	filter, err := executionFilter(c)
	if err != nil {
		return err
	}
	ctx, zone := c.Request.Context(), viewerOf(c).Zone
	download(c, "text/csv; charset=utf-8", "executions.csv")
	file := csv.NewWriter(c.Writer)
	records := [][]string{{
		byteOrderMark + "id", "job", "group", "handler", "status", "reason", "count", "trigger", "triggered_by", "node", "attempts",
		"scheduled_at", "started_at", "finished_at", "duration_ms", "error", "page", "last_scheduled_at", "key",
	}}
	stamp := func(at time.Time) string {
		if at.IsZero() {
			return ""
		}
		return at.In(zone).Format(stampLayout)
	}
	for filter.Limit, filter.Cursor = web.HistoryBatch, ""; ; records = nil {
		batch, err := s.Scheduler.Executions(ctx, filter)
		if err != nil {
			return err
		}
		for _, e := range batch.Items {
			job, key := e.JobName, ""
			if e.Task != nil {
				job, key = "", e.Task.Key
			}
			records = append(records, []string{
				e.ID.String(), inert(job), inert(e.JobGroup), inert(e.Handler), string(e.Status), inert(e.ReasonText()),
				strconv.FormatInt(e.Count, 10), string(e.Trigger), inert(e.Actor), inert(e.Node), strconv.Itoa(e.Attempt),
				stamp(e.ScheduledAt), stamp(e.StartedAt), stamp(e.FinishedAt), strconv.FormatInt(e.Duration().Milliseconds(), 10),
				inert(e.Error), views.ExecutionRoute.To(e.ID).URL(ctx), stamp(e.LastScheduledAt), inert(key),
			})
		}
		if err := file.WriteAll(records); err != nil || batch.Next == "" {
			return err
		}
		filter.Cursor = batch.Next
	}
}

// formulaStart also looks past semicolons, tabs and line ends, where some spreadsheets start a new cell.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[-=+@－＝＋＠])`)

// inert keeps a spreadsheet from reading users' text as a formula.
func inert(text string) string { return formulaStart.ReplaceAllString(text, "$1'$2") }
