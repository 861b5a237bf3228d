package handlers

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/text/language"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

// The page's script sets the first three.
const (
	languageCookie = "belfry_language"
	zoneCookie     = "belfry_zone"
	themeCookie    = "belfry_theme"
	flashCookie    = "belfry_flash"
	warningCookie  = "belfry_warning"
	signInCookie   = "belfry_sign_in"
)

func (s *Server) newViewer(c *gin.Context, route views.Route) *views.Viewer {
	return &views.Viewer{
		Language: languageOf(c), Zone: zoneOf(c), Theme: cookie(c, themeCookie),
		Now: s.Scheduler.Now(), Route: route, URL: c.Request.URL,
		BasePath: s.BasePath, Version: s.Version, ReadOnly: s.Scheduler.ReadOnly(), Health: s.Scheduler.Health(),
		NoAgents: !s.Agents.Offered(), SignIn: s.signInWays(),
	}
}

func viewerOf(c *gin.Context) *views.Viewer { return views.ViewerOf(c.Request.Context()) }

// languageOf prefers the viewer's own choice to the browser's.
func languageOf(c *gin.Context) schedule.Language {
	preferred, _, _ := language.ParseAcceptLanguage(c.GetHeader("Accept-Language"))
	for _, tag := range append([]language.Tag{language.Make(cookie(c, languageCookie))}, preferred...) {
		base, _, _ := tag.Raw()
		if spoken := schedule.Language(base.String()); spoken == schedule.English || spoken == schedule.Chinese {
			return spoken
		}
	}
	return schedule.English
}

func zoneOf(c *gin.Context) *time.Location {
	zone, err := schedule.LoadZone(cookie(c, zoneCookie))
	if err != nil {
		return time.UTC
	}
	return zone
}

func cookie(c *gin.Context, name string) string {
	value, _ := c.Cookie(name)
	return value
}

// takeCookie reads a cookie that is meant for one page, and removes it.
func (s *Server) takeCookie(c *gin.Context, name string) string {
	value := cookie(c, name)
	if value != "" {
		s.setCookie(c, name, "", 0)
	}
	return value
}

// warnNextPage has the next whole page show a message that stays until it is closed.
func (s *Server) warnNextPage(c *gin.Context, message phrase.Phrase) {
	s.setCookie(c, warningCookie, message.In(viewerOf(c).Catalogue()), time.Minute)
}

// setCookie with an empty value removes the cookie.
func (s *Server) setCookie(c *gin.Context, name, value string, lasts time.Duration) {
	if value == "" {
		lasts = -time.Second
	}
	http.SetCookie(c.Writer, &http.Cookie{
		Name: name, Value: url.QueryEscape(value), Path: s.BasePath + "/", MaxAge: int(lasts.Seconds()),
		HttpOnly: true, Secure: strings.HasPrefix(web.Origin(c.Request), "https:"), SameSite: http.SameSiteLaxMode,
	})
}
