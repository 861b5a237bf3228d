// Package protocol is what workers and nodes say to each other. The tags also describe it in the API's OpenAPI document.
package protocol

import "encoding/json"

// The limits of the protocol.
const (
	BodyLimit      = 8 << 20 // In bytes. It has room for the longest result, with every character escaped.
	MostHandlers   = 500     // Of one worker.
	MostItems      = 500     // In the answer to one poll.
	MostConcurrent = 10_000  // Attempts of one worker.
	MostLines      = 10_000  // In one call.
)

// TimeLayout is that of every time in the API.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// Registration is a worker's account of itself.
type Registration struct {
	Name        string            `json:"name" doc:"What pages call it, such as its host's name."`
	Labels      map[string]string `json:"labels,omitempty"`
	Concurrency int               `json:"concurrency,omitempty" doc:"The most attempts that it has at once. The default is 1."`
	Handlers    []Announcement    `json:"handlers"`
}

// Announcement describes one of a worker's handlers.
type Announcement struct {
	Key          string          `json:"key"`
	Description  string          `json:"description,omitempty"`
	ParamsSchema json.RawMessage `json:"params_schema,omitempty" doc:"A JSON Schema of an object. Without one, any params are accepted."`
	Formerly     []string        `json:"formerly,omitempty" doc:"Earlier keys that still work."`
	Markdown     bool            `json:"markdown,omitempty" doc:"Its result is Markdown."`
}

// Keys are all that a job may name the handler by.
func (a Announcement) Keys() []string { return append([]string{a.Key}, a.Formerly...) }

// Welcome answers a registration.
type Welcome struct {
	ID       string   `json:"id"`
	Lease    string   `json:"lease" doc:"An attempt that no heartbeat names for this long is taken over." example:"10s"`
	Warnings []string `json:"warnings,omitempty" doc:"For the worker's own log."`
}

// Poll asks for attempts.
type Poll struct {
	Wait string `json:"wait,omitempty" doc:"How long to wait for work. The default is 20s, and a longer wait than 1m is cut to that." example:"20s"`
	Max  *int   `json:"max,omitempty" minimum:"0" doc:"The most attempts to give. The default is 1."`
}

// Assignments answers a poll.
type Assignments struct {
	Items []Assignment `json:"items"`
}

// Assignment is one attempt for a worker to make.
type Assignment struct {
	Token          string           `json:"token" doc:"Names this attempt in heartbeats and in its finish."`
	ExecutionID    string           `json:"execution_id"`
	IdempotencyKey string           `json:"idempotency_key" doc:"The same in every attempt, and different for each part of a fan-out."`
	Attempt        int              `json:"attempt"`
	Handler        string           `json:"handler"`
	Params         map[string]any   `json:"params" doc:"With defaults and secrets filled in."`
	ScheduledAt    string           `json:"scheduled_at" format:"date-time"`
	Zone           string           `json:"zone" doc:"The time zone of the job's schedule."`
	Item           string           `json:"item"`
	Shard          int              `json:"shard"`
	Shards         int              `json:"shards"`
	Upstream       []UpstreamResult `json:"upstream"`
	JobID          string           `json:"job_id"`
	JobName        string           `json:"job_name"`
	JobGroup       string           `json:"job_group"`
	Trigger        string           `json:"trigger"`
	TimeoutMS      int64            `json:"timeout_ms" doc:"It is 0 for no timeout."`
	Traceparent    string           `json:"traceparent,omitempty" doc:"The attempt's span, as a W3C traceparent. It is left out while tracing is off."`
}

// UpstreamResult is how a job ended that this one runs directly after.
type UpstreamResult struct {
	JobID       string `json:"job_id"`
	JobName     string `json:"job_name"`
	JobGroup    string `json:"job_group"`
	ExecutionID string `json:"execution_id"`
	Status      string `json:"status"`
	Result      string `json:"result"`
}

// Heartbeat renews the leases of the attempts that it names.
type Heartbeat struct {
	Attempts []AttemptReport `json:"attempts,omitempty"`
}

// AttemptReport is what is new of one attempt.
type AttemptReport struct {
	Token string       `json:"token"`
	Lines []WorkerLine `json:"lines,omitempty"`
	Done  *int64       `json:"done,omitempty"`
	Total *int64       `json:"total,omitempty"`
}

// WorkerLine is one line of an attempt's log.
type WorkerLine struct {
	Number int64  `json:"number" doc:"From 1 in each attempt. A line that is sent again is stored once."`
	Level  string `json:"level,omitempty" doc:"DEBUG, INFO, WARN or ERROR. Any other is INFO."`
	Text   string `json:"text"`
}

// Orders answers a heartbeat.
type Orders struct {
	Cancel []string          `json:"cancel" doc:"The tokens of the attempts to stop."`
	Causes map[string]string `json:"causes,omitempty" doc:"By token: cancelled, timeout or lost."`
}

// The causes for which an attempt is to stop.
const (
	Cancelled = "cancelled"
	TimedOut  = "timeout"
	Lost      = "lost"
)

// Finish is how an attempt ended, with the last of its log.
type Finish struct {
	AttemptReport
	Status     string          `json:"status" enum:"SUCCESS,FAILED,SKIPPED,CANCELLED" doc:"CANCELLED hands the attempt over, unless Belfry asked for it."`
	Error      string          `json:"error,omitempty" doc:"Or the reason for SKIPPED."`
	Permanent  bool            `json:"permanent,omitempty" doc:"The failure is not to be retried."`
	Result     json.RawMessage `json:"result,omitempty" doc:"Text, or any other JSON value."`
	ExitCode   *int32          `json:"exit_code,omitempty" doc:"Of a command."`
	DurationMS *int64          `json:"duration_ms,omitempty" minimum:"0" doc:"How long the handler ran. With it, a finish that an outage delays is no timeout."`
}
