package views

import (
	"testing"

	"github.com/belfry/belfry/scheduler/schedule"
)

func TestBelfrysOwnErrorsAreTranslatedAndAHandlersAreNot(t *testing.T) {
	english := WithViewer(t.Context(), &Viewer{Language: schedule.English})
	chinese := WithViewer(t.Context(), &Viewer{Language: schedule.Chinese})
	for stored, want := range map[string]string{
		"2 of 6 parts failed; part 3: 100% full":          "6 个分片中有 2 个失败；分片 3：100% full",
		"1 of 2 parts failed; part 0: timed out after 1s": "2 个分片中有 1 个失败；分片 0：运行 1s 后超时",
		"timed out after 1m30s\ncancelled":                "运行 1m30s 后超时\ncancelled",
		"exit status 3: no such file":                     "退出码 3: no such file",
		"lost: the worker stopped renewing its lease":     "已丢失：工作进程不再续租",
		"timed out after asking twice":                    "timed out after asking twice",
		"Jobs":                                            "Jobs",
		"":                                                "",
	} {
		if got := errorWords(chinese, stored); got != want {
			t.Errorf("in Chinese, %q is %q, want %q", stored, got, want)
		}
		if got := errorWords(english, stored); got != stored {
			t.Errorf("in English, %q has become %q", stored, got)
		}
	}
}
