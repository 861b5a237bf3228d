package handlers

import (
	"cmp"
	"net/url"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) poolRoutes() {
	s.handle(views.PoolsRoute, s.pools)
	s.handle(views.PoolRoute, with(s.Scheduler.Pool, s.pool))
	s.handle(views.NewPoolRoute, withNew(s.editPool))
	s.handle(views.CreatePoolRoute, withNew(s.savePool))
	s.handle(views.EditPoolRoute, with(s.Scheduler.Pool, s.editPool))
	s.handle(views.UpdatePoolRoute, with(s.Scheduler.Pool, s.savePool))
	s.handle(views.DeletePoolRoute, with(s.Scheduler.Pool, s.deletePool))
}

func (s *Server) pools(c *gin.Context) error {
	pools, err := s.Scheduler.Pools(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.Pools(pools))
}

func (s *Server) pool(c *gin.Context, pool scheduler.Pool) (err error) {
	use := views.PoolUse{Pool: pool}
	if use.Members, err = s.Scheduler.PoolMembers(c.Request.Context(), pool.ID); err != nil {
		return err
	}
	if views.ExecutionsRoute.Allows(viewerOf(c)) {
		if use.InPlaces, use.NextInLine, err = s.Scheduler.ExecutionsInPool(c.Request.Context(), pool, views.PoolExecutionsShown); err != nil {
			return err
		}
	}
	return s.render(c, views.Pool(use))
}

func (s *Server) editPool(c *gin.Context, pool scheduler.Pool) error {
	return s.render(c, views.PoolForm(pool, views.NewForm(url.Values{
		"name": {pool.Name}, "limit": {strconv.Itoa(cmp.Or(pool.Limit, 1))}, "version": {strconv.Itoa(pool.Version)},
	})))
}

// savePool saves the pool form, over a stored pool unless that is zero.
func (s *Server) savePool(c *gin.Context, stored scheduler.Pool) error {
	in := formOf(c)
	definition := scheduler.PoolDefinition{Name: in.Get("name"), Limit: in.number("limit")}
	in.wrong.AddRest(definition.Validate())
	var saved scheduler.Pool
	err := in.wrong.Err()
	switch {
	case err != nil:
	case stored.ID == 0:
		saved, err = s.Scheduler.CreatePool(c.Request.Context(), definition)
	default:
		saved, err = s.Scheduler.UpdatePool(c.Request.Context(), stored.ID, in.version(), definition)
	}
	if err != nil {
		return s.render(c, views.PoolForm(stored, s.refused(c, err)))
	}
	return s.goTo(c, views.PoolRoute.To(saved.ID), phrase.New("“%s” is saved.", saved.Name))
}

func (s *Server) deletePool(c *gin.Context, pool scheduler.Pool) error {
	if err := s.Scheduler.DeletePool(c.Request.Context(), pool.ID); err != nil {
		return err
	}
	return s.goTo(c, views.PoolsRoute.To(), phrase.New("“%s” is deleted.", pool.Name))
}
