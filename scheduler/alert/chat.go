package alert

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// Every chat gets plain text, so that nothing in a job's name or error can mention people or pose as a link.

// The most bytes of text that each takes.
const (
	slackLimit    = 4000
	dingTalkLimit = 4000
	weComLimit    = 2048
)

var (
	slackEscape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	weComEscape = strings.NewReplacer("<", "＜") // It reads <@user> and <a> even in text, and has no escape.
	noEscape    = strings.NewReplacer()
)

func slackBody(m message, _ string) any {
	return object{"text": m.chat(slackEscape, slackLimit), "mrkdwn": false, "unfurl_links": false}
}

// saysOK reads the word with which an incoming webhook answers, or the JSON of a workflow's.
func saysOK(reply []byte) (accepted, understood bool) {
	if string(bytes.TrimSpace(reply)) == "ok" {
		return true, true
	}
	accepted, understood = fieldOf(reply, "ok").(bool)
	return accepted, understood
}

func dingTalkBody(m message, _ string) any {
	return object{"msgtype": "text", "text": object{"content": m.chat(noEscape, dingTalkLimit)}}
}

func signDingTalk(request *http.Request, _ []byte, m message, c credentials) {
	if c.Secret == "" {
		return
	}
	timestamp, query := strconv.FormatInt(m.at.UnixMilli(), 10), request.URL.Query()
	query.Set("timestamp", timestamp)
	query.Set("sign", signature([]byte(c.Secret), timestamp+"\n"+c.Secret))
	request.URL.RawQuery = query.Encode()
}

func weComBody(m message, _ string) any {
	return object{"msgtype": "text", "text": object{"content": m.chat(weComEscape, weComLimit)}}
}

// feishuBody is a post, whose text elements are literal. A text message would read <at> in it.
func feishuBody(m message, secret string) any {
	var lines [][]object
	for _, p := range m.paragraphs(alertsInChat) {
		lines = append(lines, []object{{"tag": "text", "text": p.text}}, []object{{"tag": "a", "text": p.link, "href": p.link}})
	}
	body := object{"msg_type": "post", "content": object{"post": object{"zh_cn": object{"title": m.title(), "content": lines}}}}
	if secret != "" {
		timestamp := strconv.FormatInt(m.at.Unix(), 10)
		body["timestamp"], body["sign"] = timestamp, signature([]byte(timestamp+"\n"+secret), "") // The text is the key.
	}
	return body
}

// hasZero accepts a JSON reply whose code is there and is 0. These receivers refuse inside a 200.
func hasZero(name string) func([]byte) (accepted, understood bool) {
	return func(reply []byte) (bool, bool) {
		code, understood := fieldOf(reply, name).(float64)
		return understood && code == 0, understood
	}
}

// fieldOf is nil unless the reply is a JSON object with that field.
func fieldOf(reply []byte, name string) any {
	var fields map[string]any
	_ = json.Unmarshal(reply, &fields)
	return fields[name]
}
