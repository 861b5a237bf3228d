package handlers

import (
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) handlerRoutes() {
	s.handle(views.HandlersRoute, s.handlers)
	s.handle(views.HandlerRoute, s.handler)
}

func (s *Server) handlers(c *gin.Context) (err error) {
	ctx := c.Request.Context()
	var list views.HandlerList
	if list.Handlers, err = s.Scheduler.Handlers(ctx); err != nil {
		return err
	}
	if list.Uses, err = s.Scheduler.HandlerUses(ctx); err != nil {
		return err
	}
	if list.Nodes, err = s.Scheduler.Nodes(ctx); err != nil {
		return err
	}
	if list.Workers, err = s.Scheduler.Workers(ctx); err != nil {
		return err
	}
	return s.render(c, views.Handlers(list))
}

func (s *Server) handler(c *gin.Context) error {
	handler, err := s.Scheduler.Handler(c.Request.Context(), c.Param("key"))
	if err != nil {
		return err
	}
	nodes, err := s.Scheduler.Nodes(c.Request.Context())
	if err != nil {
		return err
	}
	workers, err := s.Scheduler.Workers(c.Request.Context())
	if err != nil {
		return err
	}
	jobs, err := s.jobList(c, scheduler.JobFilter{Handler: handler.Key})
	if err != nil {
		return err
	}
	return s.render(c, views.Handler(handler, nodes, workers, jobs))
}
