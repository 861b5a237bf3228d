package docs_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

// guides use bold type only for words that the reader must find in the portal.
var guides = []string{"first-job.md", "nightly-workflow.md", "python-worker.md", "leaving-cron.md", "leaving-xxl-job.md"}

func TestGuidesNameLabelsThatThePortalHas(t *testing.T) {
	// Every text of the portal has its Chinese, so the catalogues list them all.
	labels := map[string]string{}
	for _, catalogue := range files(t, "../views/locales/zh/*.json") {
		must(t, json.Unmarshal([]byte(read(t, catalogue)), &labels))
	}
	for _, guide := range guides {
		named := regexp.MustCompile(`\*\*([^*]+)\*\*`).FindAllStringSubmatch(prose(t, guide), -1)
		if len(named) == 0 {
			t.Errorf("%s names no label", guide)
		}
		for _, bold := range named {
			if label := strings.Join(strings.Fields(bold[1]), " "); labels[label] == "" {
				t.Errorf("%s: the portal has no label %q", guide, label)
			}
		}
	}
}
