package handlers

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) mappingRoutes() {
	find := func(ctx context.Context, id scheduler.ID) (rbac.Mapping, error) {
		return s.Access.Mapping(ctx, int64(id))
	}
	s.handle(views.MappingsRoute, s.mappings)
	s.handle(views.NewMappingRoute, withNew(s.editMapping))
	s.handle(views.CreateMappingRoute, withNew(s.saveMapping))
	s.handle(views.EditMappingRoute, with(find, s.editMapping))
	s.handle(views.UpdateMappingRoute, with(find, s.saveMapping))
	s.handle(views.DeleteMappingRoute, with(find, s.deleteMapping))
}

func (s *Server) mappings(c *gin.Context) error {
	mappings, err := s.Access.Mappings(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.Mappings(mappings))
}

func (s *Server) editMapping(c *gin.Context, m rbac.Mapping) error {
	return s.renderMappingForm(c, m, views.NewForm(url.Values{
		"claim": {cmp.Or(m.Claim, "groups")}, "value": {m.Value}, "role": {cmp.Or(m.Grant.Role, rbac.Support)},
		"groups": {strings.Join(m.Grant.Groups, "\n")}, "version": {strconv.Itoa(m.Version)},
	}))
}

func (s *Server) renderMappingForm(c *gin.Context, stored rbac.Mapping, form *views.Form) error {
	roles, err := s.Access.Roles(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.MappingForm(stored, form, roles))
}

// saveMapping saves the form, over a stored mapping unless that is zero.
func (s *Server) saveMapping(c *gin.Context, stored rbac.Mapping) error {
	in := formOf(c)
	edited := rbac.Mapping{
		ID: stored.ID, Version: in.version(), Claim: in.Get("claim"), Value: in.Get("value"), Grant: rbac.Grant{Role: in.Get("role"), Groups: in.lines("groups")},
	}
	save := s.Access.UpdateMapping
	if stored.ID == 0 {
		save = s.Access.CreateMapping
	}
	saved, err := save(c.Request.Context(), edited)
	if err != nil {
		return s.renderMappingForm(c, stored, s.refused(c, err))
	}
	return s.goTo(c, views.MappingsRoute.To(), phrase.New("“%s” is saved.", saved.Condition()))
}

func (s *Server) deleteMapping(c *gin.Context, m rbac.Mapping) error {
	if err := s.Access.DeleteMapping(c.Request.Context(), m.ID, queryOf(c).version()); err != nil {
		return refreshOnConflict(c, err)
	}
	return s.done(c, phrase.New("“%s” is deleted.", m.Condition()))
}
