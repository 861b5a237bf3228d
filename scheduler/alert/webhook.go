package alert

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// The webhook follows the Standard Webhooks specification, so its libraries can verify it.

type object = map[string]any

const webhookTime = "2006-01-02T15:04:05.000Z"

func webhookBody(m message, _ string) any {
	alerts := make([]object, len(m.alerts))
	for i, a := range m.alerts {
		alerts[i] = object{
			"id": fmt.Sprintf("%s-%d", a.ChannelID, a.Number), "event": a.Event, "at": a.At().Format(webhookTime),
			"job_id": a.JobID.String(), "job_name": a.JobName, "job_group": a.JobGroup, "detail": a.Detail, "link": m.link(a),
		}
		if a.IsAboutTasks() { // The job's fields stay texts, for receivers that know only jobs.
			alerts[i]["job_id"], alerts[i]["task_handler"] = "", a.JobName
		}
		if a.JobOwner != "" {
			alerts[i]["job_owner"] = a.JobOwner
		}
		if a.ExecutionID != 0 {
			alerts[i]["execution_id"] = a.ExecutionID.String()
		}
	}
	kind, counts := "belfry.alerts", m.counts
	if m.total == 0 {
		kind, counts = "belfry.test", map[Event]int64{}
	}
	return object{
		"type": kind, "timestamp": m.at.Format(webhookTime),
		"data": object{"title": m.title(), "total": m.total, "counts": counts, "alerts": alerts},
	}
}

func signWebhook(request *http.Request, body []byte, m message, c credentials) {
	timestamp := strconv.FormatInt(m.at.Unix(), 10)
	request.Header.Set("Webhook-Id", m.id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	if c.Secret == "" {
		return
	}
	signed := m.id + "." + timestamp + "." + string(body)
	key, _ := webhookKey(c.Secret) // It was checked when it was saved.
	signatures := "v1," + signature(key, signed)
	// The libraries decode a secret even without its prefix. Other receivers take it as it is, and the header has room for both.
	if decoded, err := base64.StdEncoding.DecodeString(c.Secret); err == nil && c.AlsoDecoded {
		signatures = "v1," + signature(decoded, signed) + " " + signatures
	}
	request.Header.Set("Webhook-Signature", signatures)
}

// webhookKey reads a secret in the specification's form, and takes any other text as the key itself.
func webhookKey(secret string) ([]byte, error) {
	if encoded, standard := strings.CutPrefix(secret, "whsec_"); standard {
		return base64.StdEncoding.DecodeString(encoded)
	}
	return []byte(secret), nil
}
