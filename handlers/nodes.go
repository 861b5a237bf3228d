package handlers

import (
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) nodeRoutes() {
	s.handle(views.NodesRoute, s.nodes)
	s.handle(views.DrainNodeRoute, s.drain(true, phrase.New("The node takes no new work."), phrase.New("The worker takes no new work.")))
	s.handle(views.UndrainNodeRoute, s.drain(false, phrase.New("The node is taking work again."), phrase.New("The worker is taking work again.")))
}

func (s *Server) nodes(c *gin.Context) error {
	nodes, err := s.Scheduler.Nodes(c.Request.Context())
	if err != nil {
		return err
	}
	executors, err := s.Executors.Executors(c.Request.Context())
	if err != nil {
		return err
	}
	workers, err := s.Scheduler.Workers(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.Nodes(nodes, workers, executors))
}

func (s *Server) drain(drained bool, ofNode, ofWorker phrase.Phrase) func(*gin.Context) error {
	return func(c *gin.Context) error {
		if err := s.Scheduler.DrainNode(c.Request.Context(), c.Param("id"), drained); err != nil {
			return err
		}
		if scheduler.IsWorkerID(c.Param("id")) {
			return s.done(c, ofWorker)
		}
		return s.done(c, ofNode)
	}
}
