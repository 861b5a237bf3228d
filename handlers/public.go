package handlers

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/static"
	"github.com/belfry/belfry/views"
)

// publicRoutes are open to all and look nobody up, so that they answer while the stores do not.
func (s *Server) publicRoutes() {
	s.engine.GET(s.BasePath+views.AssetRoute.Pattern, serveAsset)
	s.engine.GET(s.BasePath+"/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	s.engine.GET(s.BasePath+"/readyz", s.readiness)
}

func serveAsset(c *gin.Context) {
	// In a rolling deploy a page may ask for another node's version, which must not be cached as that.
	if c.Param("version") == static.Version() {
		c.Header("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(c.Writer, c.Request, static.Files, "assets"+c.Param("file"))
}

func (s *Server) readiness(c *gin.Context) {
	if s.Scheduler.Health().Ready {
		c.String(http.StatusOK, "ok\n")
	} else {
		c.String(http.StatusServiceUnavailable, "not ready\n")
	}
}
