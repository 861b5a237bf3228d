package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/schedule"
)

// AlertChannel is somewhere that alerts go. Calls that take one ignore its read-only fields.
type AlertChannel struct {
	ID       string      `json:"id" readOnly:"true"`
	Name     string      `json:"name" doc:"Unique, ignoring case."`
	Kind     string      `json:"kind" doc:"webhook, email, slack, dingtalk, wecom or feishu."`
	URL      string      `json:"url,omitempty" writeOnly:"true" doc:"For every kind but email. Never returned; leave it out to keep it."`
	Secret   *string     `json:"secret,omitempty" writeOnly:"true" doc:"The signing secret, or the mail server's password. Never returned; leave it out to keep it, or give an empty one to clear it."`
	Mail     *alert.Mail `json:"mail,omitempty" doc:"For email. security is starttls (the default), tls or none."`
	Language string      `json:"language" required:"false" doc:"en (the default) or zh."`
	AllJobs  bool        `json:"all_jobs" required:"false"`
	Groups   []string    `json:"groups" required:"false" doc:"The groups whose jobs it covers, those added later too."`
	JobIDs   []string    `json:"job_ids" required:"false" doc:"The jobs that it covers besides, unless it covers all."`
	Version  int         `json:"version" required:"false" minimum:"0" maximum:"2147483647" doc:"PUT is refused if the channel has been edited since this version."`

	Host         string `json:"host" readOnly:"true" doc:"Where it sends."`
	HasSecret    bool   `json:"has_secret" readOnly:"true"`
	Waiting      int64  `json:"waiting" readOnly:"true" doc:"Alerts not yet delivered."`
	DeliveredAt  Time   `json:"delivered_at" readOnly:"true"`
	Error        string `json:"error" readOnly:"true" doc:"Why the latest message or test did not arrive, or which recipients were refused. Empty if it reached everyone."`
	FailingSince Time   `json:"failing_since" readOnly:"true"`
}

func presentChannel(c alert.Channel) AlertChannel {
	presented := AlertChannel{
		ID: c.ID.String(), Name: c.Name, Kind: string(c.Kind), Language: string(c.Language), AllJobs: c.AllJobs, Groups: append([]string{}, c.Groups...),
		JobIDs: each(c.JobIDs, scheduler.ID.String), Version: c.Version, Host: c.Host, HasSecret: c.HasSecret,
		Waiting: c.Waiting, DeliveredAt: Time{c.DeliveredAt}, Error: c.Error, FailingSince: Time{c.FailingSince},
	}
	if c.Kind == alert.Email {
		presented.Mail = &c.Mail
	}
	return presented
}

func channelOrError(c alert.Channel, err error) (AlertChannel, error) { return presentChannel(c), err }

func (s *server) channelOperations() {
	const one = " /alert-channels/{id}"
	serve(s, operation{"listAlertChannels", "GET /alert-channels", "List alert channels", rbac.AlertManage, http.StatusOK}, s.listChannels)
	serve(s, operation{"createAlertChannel", "POST /alert-channels", "Create an alert channel", rbac.AlertManage, http.StatusCreated}, s.createChannel)
	serve(s, operation{"getAlertChannel", "GET" + one, "Get an alert channel", rbac.AlertManage, http.StatusOK}, channelByID(s.Alerts.Channel))
	serve(s, operation{"updateAlertChannel", "PUT" + one, "Replace an alert channel", rbac.AlertManage, http.StatusOK}, withID(s.updateChannel))
	serveDelete(s, operation{"deleteAlertChannel", "DELETE" + one, "Delete an alert channel", rbac.AlertManage, http.StatusNoContent}, s.Alerts.DeleteChannel)
	serve(s, operation{"testAlertChannel", "POST" + one + "/test", "Send a test; error is empty if it arrived", rbac.AlertManage, http.StatusOK}, channelByID(s.Alerts.Test))
}

func channelByID(call func(context.Context, scheduler.ID) (alert.Channel, error)) func(context.Context, ByID) (AlertChannel, error) {
	return withID(func(ctx context.Context, id scheduler.ID, _ ByID) (AlertChannel, error) {
		return channelOrError(call(ctx, id))
	})
}

func (s *server) listChannels(ctx context.Context, in Paging) (List[AlertChannel], error) {
	all, err := s.Alerts.Channels(ctx)
	if err != nil {
		return List[AlertChannel]{}, err
	}
	channels, err := pageOf(all, in)
	return listOf(channels, presentChannel), err
}

// Origin is the scheme and host by which a call came.
type Origin struct{ origin string }

// Resolve implements huma.Resolver.
func (o *Origin) Resolve(ctx huma.Context) []error {
	o.origin = web.Origin(humagin.Unwrap(ctx).Request)
	return nil
}

func (c AlertChannel) parse(portalURL string) (alert.Definition, error) {
	d := alert.Definition{URL: c.URL, Secret: c.Secret, PortalURL: portalURL, Settings: alert.Settings{
		Name: c.Name, Kind: alert.Kind(c.Kind), Language: schedule.Language(c.Language), AllJobs: c.AllJobs, Groups: c.Groups,
		Mail: *cmp.Or(c.Mail, &alert.Mail{}),
	}}
	for _, text := range c.JobIDs {
		id, err := scheduler.ParseID(text)
		if err != nil {
			var wrong problem.Fields
			wrong.Nest("job_ids", err)
			return d, wrong.Err()
		}
		d.JobIDs = append(d.JobIDs, id)
	}
	return d, nil
}

type newChannel struct {
	Origin
	Body AlertChannel
}

func (s *server) createChannel(ctx context.Context, in newChannel) (AlertChannel, error) {
	d, err := in.Body.parse(in.origin + s.BasePath)
	if err != nil {
		return AlertChannel{}, err
	}
	return channelOrError(s.Alerts.CreateChannel(ctx, d))
}

type channelEdit struct {
	ByID
	Body AlertChannel
}

// updateChannel leaves links as they are: a script may come by an address that people cannot reach.
func (s *server) updateChannel(ctx context.Context, id scheduler.ID, in channelEdit) (AlertChannel, error) {
	d, err := in.Body.parse("")
	if err != nil {
		return AlertChannel{}, err
	}
	return channelOrError(s.Alerts.UpdateChannel(ctx, id, in.Body.Version, d))
}
