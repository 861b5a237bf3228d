// Package xxl speaks the wire protocol of xxl-job's executors, in versions 2.3 to 3.5. It keeps no state.
package xxl

import (
	"bytes"
	"encoding/json"
)

// The headers. Only version 3.5 has AppHeader.
const (
	TokenHeader = "XXL-JOB-ACCESS-TOKEN"
	AppHeader   = "XXL-JOB-APPNAME"
)

// The codes of replies and results. CodeTimeout is only a result's.
const (
	CodeOK      = 200
	CodeFailed  = 500
	CodeTimeout = 502
)

// Reply is the answer to any call, in either direction.
type Reply struct {
	Code    int    `json:"code"`
	Message string `json:"msg,omitempty"`
}

// Registration is what an executor says of itself, every 20 or 30 seconds.
type Registration struct {
	Group   string `json:"registryGroup"`
	App     string `json:"registryKey"`
	Address string `json:"registryValue"`
}

// Result is an executor's report of one run.
type Result struct {
	LogID   int64  `json:"logId"`
	Code    int    `json:"handleCode"`
	Message string `json:"handleMsg"`
}

// Callback is a batch of results.
type Callback []Result

// UnmarshalJSON takes the array of versions before 3.5, and the object that 3.5 wraps it in.
func (c *Callback) UnmarshalJSON(encoded []byte) error {
	if bytes.HasPrefix(encoded, []byte("[")) {
		return json.Unmarshal(encoded, (*[]Result)(c))
	}
	var wrapped struct {
		List []Result `json:"callbackList"`
	}
	err := json.Unmarshal(encoded, &wrapped)
	*c = wrapped.List
	return err
}

// Run asks an executor to call a handler.
type Run struct {
	JobID   int32  `json:"jobId"`
	Handler string `json:"executorHandler"`
	Param   string `json:"executorParams"`
	Timeout int32  `json:"executorTimeout"` // In seconds. 0 is none.
	LogID   int64  `json:"logId"`
	SentAt  int64  `json:"logDateTime"`
	Shard   int    `json:"broadcastIndex"`
	Shards  int    `json:"broadcastTotal"`
}

// runRequest adds what no caller may choose. Any glue type but BEAN would have the executor run source text.
type runRequest struct {
	Run
	BlockStrategy string `json:"executorBlockStrategy"`
	GlueType      string `json:"glueType"`
	GlueSource    string `json:"glueSource"`
	GlueUpdatedAt int64  `json:"glueUpdatetime"`
}

type jobRequest struct {
	JobID int32 `json:"jobId"`
}

// logRequest has the time under both of its names, since 3.5 mended the spelling.
type logRequest struct {
	LogID     int64 `json:"logId"`
	SentAt    int64 `json:"logDateTime"`
	SentAtOld int64 `json:"logDateTim"`
	From      int   `json:"fromLineNum"`
}

// logReply has the page under both of its names, since 3.3 changed it.
type logReply struct {
	Reply
	Data    *logPage `json:"data"`
	Content *logPage `json:"content"`
}

type logPage struct {
	To    int    `json:"toLineNum"`
	Text  string `json:"logContent"`
	IsEnd bool   `json:"isEnd"`
}
