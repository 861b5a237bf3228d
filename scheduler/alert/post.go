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
	"net/url"

	"github.com/belfry/belfry/internal/base/outbound"
)

// format is how one kind of receiver is spoken to over HTTP.
type format struct {
	body func(m message, secret string) any
	// sign is nil where the signature is part of the body, or there is none.
	sign func(request *http.Request, body []byte, m message, secret string)
	// accepted reads the body of a 2xx reply. It is nil where the status says it all.
	accepted func(reply []byte) bool
}

var formats = map[Kind]format{
	Webhook:  {body: webhookBody, sign: signWebhook},
	Slack:    {body: slackBody, accepted: saysOK},
	DingTalk: {body: dingTalkBody, sign: signDingTalk, accepted: hasZero("errcode")},
	WeCom:    {body: weComBody, accepted: hasZero("errcode")},
	Feishu:   {body: feishuBody, accepted: hasZero("code")},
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
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("User-Agent", "Belfry")
	if f.sign != nil {
		f.sign(request, body, m, c.Secret)
	}
	response, err := client.Do(request)
	if withURL, failed := errors.AsType[*url.Error](err); failed {
		return withURL.Err
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(response.Body, replyLimit)) // One cut short is judged as it is.
	if response.StatusCode/100 != 2 || f.accepted != nil && !f.accepted(reply) {
		return rejectedError(response.Status + " " + string(reply))
	}
	return nil
}

func signature(key []byte, text string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
