package builtin

import (
	"reflect"
	"sync"

	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// Request is the params of http.request.
type Request struct {
	URL           string            `json:"url" label:"URL" required:"true" masked:"url" help:"It must be under a prefix that Belfry's configuration allows."`
	Method        string            `json:"method" label:"Method" options:"GET,POST,PUT,PATCH,DELETE,HEAD,OPTIONS" default:"GET"`
	Body          string            `json:"body" label:"Body" multiline:"true" masked:"true" sentto:"url" help:"Give its type in a Content-Type header."`
	Headers       map[string]string `json:"headers" label:"Headers" credentials:"true" sentto:"url" help:"Keys, tokens and cookies are sealed, and kept while they show as a mask. Only those who can edit jobs see the other values."`
	Authorization job.Secret        `json:"authorization" label:"Authorization" sentto:"url" help:"The whole value of the header, such as Bearer and a token."`

	SuccessStatuses string `json:"success_statuses" label:"Success statuses" max:"200" help:"Such as 2xx, 304, 404-410. If empty, any 2xx."`
	SuccessText     string `json:"success_text" label:"Success text" max:"1000" help:"The run fails unless the reply has exactly this text in it."`
	FailureText     string `json:"failure_text" label:"Failure text" max:"1000" help:"The run fails if the reply has exactly this text in it."`
	KeepReply       string `json:"keep_reply" label:"Reply to keep" options:"4KiB,1MiB,none" help:"How much of its start becomes the result. If empty, 4KiB."`
}

var requestSchema = sync.OnceValue(func() *params.Schema {
	schema, _ := params.Of(reflect.TypeFor[Request]()) // Registering the handler reports any mistake in the tags.
	return schema
})
