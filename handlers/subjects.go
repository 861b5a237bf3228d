package handlers

import (
	"context"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/scheduler"
)

// withID hands a route the id in its path.
func withID(serve func(*gin.Context, scheduler.ID) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		id, err := scheduler.ParseID(c.Param("id"))
		if err != nil {
			return err
		}
		return serve(c, id)
	}
}

// with hands a route the job, user or other subject that its path names.
func with[T any](find func(context.Context, scheduler.ID) (T, error), serve func(*gin.Context, T) error) func(*gin.Context) error {
	return withID(func(c *gin.Context, id scheduler.ID) error {
		subject, err := find(c.Request.Context(), id)
		if err != nil {
			return err
		}
		return serve(c, subject)
	})
}

// withNew hands a route the zero subject, so that one function serves the forms for a new one and for a stored one.
func withNew[T any](serve func(*gin.Context, T) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		var subject T
		return serve(c, subject)
	}
}
