package handlers

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/terminal"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

const (
	logRun      = 300 // Lines in one answer.
	linesAround = 40  // Shown above a line that is linked to.
)

var logLevels = map[string]*slog.Level{"": nil, "info": new(slog.LevelInfo), "warn": new(slog.LevelWarn), "error": new(slog.LevelError)}

func (s *Server) logRoutes() {
	s.handle(views.LogLinesRoute, with(s.Scheduler.Execution, s.logLines))
	s.handle(views.LogStreamRoute, with(s.Scheduler.Execution, s.streamLog))
	s.handle(views.LogDownloadRoute, with(s.Scheduler.Execution, s.downloadLog))
}

// logOf says which log a request is about, without reading any of it.
func logOf(c *gin.Context, e scheduler.Execution, attemptNumber string) (views.Log, error) {
	attempt, err := attemptOf(e, attemptNumber)
	if err != nil {
		return views.Log{}, err
	}
	in := queryOf(c)
	log := views.Log{
		ExecutionID: e.ID, Attempt: attempt, Level: in.Get("level"), Search: in.Get("q"),
		After: int64(in.number("after")), Chosen: int64(in.number("line")),
	}
	if _, known := logLevels[log.Level]; !known {
		return log, problem.InField(problem.Invalid, "level", "must be one of: %s", "info, warn, error")
	}
	return log, in.wrong.Err()
}

func logQuery(log *views.Log) scheduler.LogQuery {
	return scheduler.LogQuery{
		ExecutionID: log.ExecutionID, Attempt: log.Attempt.Number, MinLevel: logLevels[log.Level], Contains: log.Search, Limit: logRun,
	}
}

// checkComplete finds out whether an attempt that has ended still lacks lines. It must come before
// the reading of the lines, or the last of them could arrive between the two.
func (s *Server) checkComplete(ctx context.Context, log *views.Log) (err error) {
	if log.Attempt.Number > 0 && log.Attempt.Status != scheduler.Running {
		log.Incomplete, err = s.Scheduler.LogIncomplete(ctx, log.ExecutionID, log.Attempt.Number)
	}
	return err
}

// readOn reads the lines that follow log.After.
func (s *Server) readOn(ctx context.Context, log *views.Log) (err error) {
	query := logQuery(log)
	query.After = log.After
	log.Lines, err = s.Scheduler.Logs(ctx, query)
	log.Later = len(log.Lines) == logRun
	return err
}

// readBack reads the lines that come before one, or with 0 the last ones.
func (s *Server) readBack(ctx context.Context, log *views.Log, before int64) (err error) {
	query := logQuery(log)
	query.Before, query.FromEnd = before, true
	log.Lines, err = s.Scheduler.Logs(ctx, query)
	log.Earlier = len(log.Lines) == logRun && log.Lines[0].Number > 1
	return err
}

// openLog reads the lines around the one linked to, or else the end, where failures are.
func (s *Server) openLog(c *gin.Context, log *views.Log) error {
	if err := s.checkComplete(c.Request.Context(), log); err != nil {
		return err
	}
	if log.Chosen > 0 {
		log.After = max(log.Chosen-linesAround, 0)
		if err := s.readOn(c.Request.Context(), log); err != nil || len(log.Lines) > 0 {
			log.Earlier = log.After > 0
			return err
		}
		log.After = 0
	}
	return s.readBack(c.Request.Context(), log, 0)
}

func (s *Server) logLines(c *gin.Context, e scheduler.Execution) error {
	log, err := logOf(c, e, c.Param("attempt"))
	if err != nil {
		return err
	}
	if before := queryOf(c).number("before"); before > 0 {
		if err := s.readBack(c.Request.Context(), &log, int64(before)); err != nil {
			return err
		}
		return send(c, views.EarlierLines(log))
	}
	if err := s.checkComplete(c.Request.Context(), &log); err != nil {
		return err
	}
	if err := s.readOn(c.Request.Context(), &log); err != nil {
		return err
	}
	return send(c, views.LaterLines(log))
}

func (s *Server) downloadLog(c *gin.Context, e scheduler.Execution) error {
	log, err := logOf(c, e, c.Param("attempt"))
	if err != nil {
		return err
	}
	if err := s.checkComplete(c.Request.Context(), &log); err != nil {
		return err
	}
	download(c, "text/plain; charset=utf-8", fmt.Sprintf("execution-%s-attempt-%d.log", log.ExecutionID, log.Attempt.Number))
	for {
		if err := s.readOn(c.Request.Context(), &log); err != nil {
			return err
		}
		var text bytes.Buffer
		for _, line := range log.Lines {
			fmt.Fprintf(&text, "%s %-5s %s\n", line.At.In(viewerOf(c).Zone).Format(stampLayout), line.Level, terminal.Plain(line.Text))
			log.After = line.Number
		}
		if log.Incomplete && !log.Later {
			text.WriteString("… [some lines of this attempt are not stored]\n")
		}
		if _, err := text.WriteTo(c.Writer); err != nil || !log.Later {
			return err
		}
	}
}
