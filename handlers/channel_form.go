package handlers

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

const jobsOffered = 12

func (s *Server) newChannel(c *gin.Context) error {
	return s.openChannelForm(c, alert.Channel{Settings: alert.Settings{Kind: alert.Webhook, Language: viewerOf(c).Language, AllJobs: true}})
}

// openChannelForm also answers the picking of a kind, which names it in the query.
func (s *Server) openChannelForm(c *gin.Context, channel alert.Channel) error {
	values := url.Values{
		"version": {strconv.Itoa(channel.Version)}, "name": {channel.Name}, "kind": {c.DefaultQuery("kind", string(channel.Kind))},
		"language": {string(channel.Language)}, "all_jobs": {strconv.FormatBool(channel.AllJobs)}, "groups": {strings.Join(channel.Groups, "\n")},
		"mail.host": {channel.Mail.Host}, "mail.security": {string(channel.Mail.Security)}, "mail.username": {channel.Mail.Username},
		"mail.from": {channel.Mail.From}, "mail.to": {strings.Join(channel.Mail.To, "\n")},
	}
	if channel.Mail.Port != 0 {
		values.Set("mail.port", strconv.Itoa(channel.Mail.Port))
	}
	for _, id := range channel.JobIDs {
		values.Add("job_ids", id.String())
	}
	return s.renderChannelForm(c, channel, views.NewForm(values))
}

func (s *Server) findChannelJobs(c *gin.Context) error {
	return s.renderChannelForm(c, alert.Channel{}, views.NewForm(c.Request.PostForm))
}

// renderChannelForm offers the chosen jobs, and after them a few that match the search.
func (s *Server) renderChannelForm(c *gin.Context, channel alert.Channel, form *views.Form) error {
	chosen := (&inputs{Values: form.Values}).ids("job_ids")
	names, err := s.Alerts.JobNames(c.Request.Context(), chosen)
	if err != nil {
		return err
	}
	editor := views.ChannelEditor{Form: form, Channel: channel}
	if editor.ByGroup, err = s.hasTeams(c.Request.Context()); err != nil {
		return err
	}
	for id, name := range names {
		editor.Jobs = append(editor.Jobs, views.Option{Value: id.String(), Label: name})
	}
	slices.SortFunc(editor.Jobs, func(a, b views.Option) int { return strings.Compare(a.Label, b.Label) })
	found, err := s.Scheduler.Jobs(c.Request.Context(), scheduler.JobFilter{Search: form.Values.Get("q"), Limit: jobsOffered})
	if err != nil && !problem.Is(err, problem.Invalid) { // Too long a search finds nothing.
		return err
	}
	for _, j := range found.Items {
		if names[j.ID] == "" {
			editor.Jobs = append(editor.Jobs, views.Option{Value: j.ID.String(), Label: j.Group + "/" + j.Name})
		}
	}
	editor.Matches, editor.More = len(found.Items) > 0, found.Next != ""
	return s.render(c, views.ChannelForm(editor))
}

func (s *Server) readChannel(c *gin.Context, in *inputs) alert.Definition {
	d := alert.Definition{URL: in.text("url"), PortalURL: web.Origin(c.Request) + s.BasePath, Settings: alert.Settings{
		Name: in.text("name"), Kind: alert.Kind(in.text("kind")), Language: schedule.Language(in.text("language")), AllJobs: in.checked("all_jobs"),
		Mail: alert.Mail{
			Host: in.text("mail.host"), Port: in.number("mail.port"), Security: alert.Security(in.text("mail.security")),
			Username: in.text("mail.username"), From: in.text("mail.from"), To: strings.Split(in.text("mail.to"), "\n"),
		},
	}}
	if !d.AllJobs {
		d.Groups, d.JobIDs = in.lines("groups"), in.ids("job_ids")
	}
	if secret := in.Get("secret"); secret != "" || in.checked("clear_secret") {
		d.Secret = &secret
	}
	return d
}

// saveChannel saves the channel form, over a stored channel unless that is zero.
func (s *Server) saveChannel(c *gin.Context, stored alert.Channel) error {
	in := formOf(c)
	d, version := s.readChannel(c, in), in.version()
	err := in.wrong.Err()
	switch {
	case err != nil:
	case stored.ID == 0:
		_, err = s.Alerts.CreateChannel(c.Request.Context(), d)
	default:
		_, err = s.Alerts.UpdateChannel(c.Request.Context(), stored.ID, version, d)
	}
	switch {
	case err != nil:
		return s.renderChannelForm(c, stored, s.refused(c, err))
	case stored.ID == 0:
		return s.goTo(c, views.AlertsRoute.To(), phrase.New("Added “%s”. Send it a test.", d.Name))
	}
	return s.goTo(c, views.AlertsRoute.To(), phrase.New("Saved the channel “%s”.", d.Name))
}
