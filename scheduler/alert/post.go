package alert

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/belfry/belfry/internal/base/outbound"
)

// format is how one kind of receiver is spoken to over HTTP.
type format struct {
	body func(m message, secret string) any
	// sign is nil where the signature is part of the body, or there is none.
	sign func(request *http.Request, body []byte, m message, c credentials)
	// verdict reads the body of a 2xx reply. It is nil where the status says it all.
	verdict func(reply []byte) (accepted, understood bool)
}

var formats = map[Kind]format{
	Webhook:  {body: webhookBody, sign: signWebhook},
	Slack:    {body: slackBody, verdict: saysOK},
	DingTalk: {body: dingTalkBody, sign: signDingTalk, verdict: hasZero("errcode")},
	WeCom:    {body: weComBody, verdict: hasZero("errcode")},
	Feishu:   {body: feishuBody, verdict: hasZero("code")},
}

// A redirect is a failure: following it would take the message somewhere that no admin chose.
var client = &http.Client{
	Transport:     outbound.Transport(),
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

const replyLimit = 16 << 10

func post(ctx context.Context, f format, c credentials, m message) error {
	body, err := json.Marshal(f.body(m, c.Secret))
	if err != nil {
		return err
	}
	var written atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(info httptrace.WroteRequestInfo) { written.Store(info.Err == nil) },
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("User-Agent", "Belfry")
	if f.sign != nil {
		f.sign(request, body, m, c)
	}
	response, err := client.Do(request)
	if withURL, failed := errors.AsType[*url.Error](err); failed && written.Load() {
		return doubtError{withURL.Err}
	} else if failed {
		return withURL.Err
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(response.Body, replyLimit)) // One cut short is judged as it is.
	accepted, understood := response.StatusCode/100 == 2, true
	if accepted && f.verdict != nil {
		accepted, understood = f.verdict(reply)
	}
	refusal := rejectedError(response.Status + " " + string(reply))
	switch {
	case accepted:
		return nil
	case understood:
		return refusal
	}
	return doubtError{refusal}
}

func signature(key []byte, text string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
