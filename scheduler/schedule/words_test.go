package schedule

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/belfry/belfry/internal/base/problem"
)

var describedExpressions = []struct{ expression, en, zh string }{
	{"0 9 * * 1-5", "At 09:00, Monday to Friday", "每周一至周五 09:00"},
	{"0 9 * * thursday", "At 09:00 every Thursday", "每周四 09:00"},
	{"0 9 * * 0,6", "At 09:00 every Saturday and Sunday", "每周六和周日 09:00"},
	{"0 0 9 ? * FRI-MON", "At 09:00, Friday to Monday", "每周五至周一 09:00"},
	{"@daily", "At 00:00 every day", "每天 00:00"},
	{"@yearly", "At 00:00 on the 1st of January", "每年 1 月 1 日 00:00"},
	{"@hourly", "Every hour", "每小时"},
	{"* * * * * *", "Every second", "每秒"},
	{"0 0/5 * * * ?", "Every 5 minutes", "每 5 分钟"},
	{"0 */6 * * *", "Every 6 hours", "每 6 小时"},
	{"*/5 * * * 1", "Every 5 minutes on Monday", "每周一，每 5 分钟"},
	{"15 * * * *", "At 15 minutes past every hour", "每小时的第 15 分钟"},
	{"*/35 * * * *", "At minutes 0 and 35 of every hour", "每小时的第 0 和 35 分钟"},
	{"*/7 * * * *", "At minutes 0, 7, 14 … 56 of every hour", "每小时的第 0、7、14……56 分钟"},
	{"30 */5 * * * *", "At second 30 of every 5th minute", "每 5 分钟的第 30 秒"},
	{"15 */2 * * *", "Every 2 hours from 00:15 to 22:15", "每天 00:15 至 22:15 每 2 小时一次"},
	{"*/10 9-17 * * 1-5", "Every 10 minutes from 09:00 to 17:50, Monday to Friday", "每周一至周五 09:00 至 17:50 每 10 分钟一次"},
	{"0 9-11,14-17 * * *", "Every hour from 09:00 to 11:00 and from 14:00 to 17:00", "每天 09:00 至 11:00 和 14:00 至 17:00 每小时一次"},
	{"0-5 14 * * *", "Every minute from 14:00 to 14:05", "每天 14:00 至 14:05 每分钟一次"},
	{"*/10 */2 * * *", "Every 10 minutes during even hours", "每天，偶数小时内每 10 分钟一次"},
	{"0,10 9-17 * * *", "At minutes 0 and 10 of hours 9 to 17 every day", "每天 9 至 17 点的第 0 和 10 分钟"},
	{"0 9,18 2,13,23 * *", "At 09:00 and 18:00 on the 2nd, 13th and 23rd of every month", "每月 2 日、13 日和 23 日 09:00 和 18:00"},
	{"0 0 */2 * *", "At 00:00 on the odd days of every month", "每月单数日 00:00"},
	{"0 9 * 6-8 *", "At 09:00 every day from June to August", "每年 6 月至 8 月的每天 09:00"},
	{"0 0 13 * FRI", "At 00:00 on the 13th of every month, and also every Friday", "每月 13 日以及每周五 00:00"},
	{"0 0 0 13 * FRI", "At 00:00 on the 13th of every month, if that is a Friday", "每月 13 日（须为周五）00:00"},
	{"30 0 9 L * ?", "At 09:00:30 on the last day of every month", "每月最后一天 09:00:30"},
	{"0 0 9 LW * ?", "At 09:00 on the last weekday of every month", "每月最后一个工作日 09:00"},
	{"0 0 9 15W * ?", "At 09:00 on the weekday nearest the 15th of every month", "每月离 15 日最近的工作日 09:00"},
	{"0 0 9 ? * FRI#3", "At 09:00 on the third Friday of every month", "每月第三个周五 09:00"},
	{"0 0 9 ? 1,7 FRIL", "At 09:00 on the last Friday of January and July", "每年 1 月和 7 月的最后一个周五 09:00"},
	{"0 0 9 L-3 * ? 2029", "At 09:00 on the 4th-to-last day of every month, in 2029", "2029 年的每月倒数第 4 天 09:00"},
	{"0 0 0 1 1 ? 2030/2", "At 00:00 on the 1st of January, every 2 years from 2030", "2030 年起每 2 年的 1 月 1 日 00:00"},
}

func chinese(t *testing.T) (catalogue map[string]string) {
	t.Helper()
	data, err := os.ReadFile("../../views/locales/zh/schedule.json")
	if err = errors.Join(err, json.Unmarshal(data, &catalogue)); err != nil {
		t.Fatal(err)
	}
	return catalogue
}

func TestDescribe(t *testing.T) {
	catalogue := chinese(t)
	check := func(spec Spec, en, zh string) {
		s := mustParse(t, spec)
		got := []string{s.Describe(English), s.Describe(Chinese), s.Words().String(), s.Words().In(catalogue)}
		if !slices.Equal(got, []string{en, zh, en, zh}) {
			t.Errorf("%+v reads %q; want %q and %q", spec, got, en, zh)
		}
	}
	for _, c := range describedExpressions {
		check(cronSpec("", c.expression, ""), c.en, c.zh)
	}
	check(Spec{Kind: Manual}, "Only when run by hand", "仅手动执行")
	check(Spec{Kind: Once, At: instant("2030-05-01 01"), Zone: "Asia/Shanghai"}, "Once, on 1 May 2030 at 09:00", "仅一次，2030 年 5 月 1 日 09:00")
	check(Spec{Kind: Rate, Every: time.Minute}, "Every minute", "每分钟")
	check(Spec{Kind: Rate, Every: 90 * time.Second}, "Every 90 seconds", "每 90 秒")
	check(Spec{Kind: Rate, Every: 1500 * time.Millisecond}, "Every 1.5 seconds", "每 1.5 秒")
	check(Spec{Kind: Rate, Every: 24 * time.Hour}, "Every 24 hours", "每 24 小时")
	check(Spec{Kind: Rate, Every: 49*time.Hour + 5*time.Minute}, "Every 2 days 1 hour 5 minutes", "每 2 天 1 小时 5 分钟")
	check(Spec{Kind: Delay, Every: time.Hour, InitialDelay: 5 * time.Second},
		"1 hour after each run ends, starting 5 seconds after being enabled", "每次执行结束 1 小时后，启用 5 秒后首次执行")
}

func TestRefusalsReachTheReaderInChinese(t *testing.T) {
	catalogue := chinese(t)
	refusalOf := func(dialect Dialect, expression string) string {
		_, err := Parse(cronSpec(dialect, expression, ""))
		refusal, ok := errors.AsType[*problem.Error](err)
		if !ok {
			t.Fatalf("%q gave %v", expression, err)
		}
		return refusal.In(catalogue)
	}
	for _, c := range badExpressions {
		wantChinese(t, refusalOf(c.dialect, c.expression))
	}
	if got := refusalOf("", "0 0 9 ? * 5"); !strings.Contains(got, "在 Quartz 中表示“每周四 09:00”，在 Spring 中却表示“每周五 09:00”") {
		t.Errorf("the two readings are given as %q", got)
	}
}

func wantChinese(t *testing.T, text string) {
	t.Helper()
	hasHan := strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) })
	if !hasHan || strings.Contains(text, "%!") || strings.Contains(text, "the ") {
		t.Errorf("%q is not all Chinese", text)
	}
}

func noteTexts(s *Schedule, after time.Time, catalogue map[string]string) (texts []string) {
	for _, note := range s.Notes(after) {
		texts = append(texts, note.In(catalogue))
	}
	return texts
}

func TestNotes(t *testing.T) {
	catalogue := chinese(t)
	for expression, want := range map[string]string{
		"0 9 * * *":          "",
		"*/15 * * * *":       "",
		"10/15 * * * *":      "",
		"0 9-23/4 * * *":     "",
		"0 0 9 1/1 */3 ?":    "",
		"0 0 30 2 *":         "",
		"0 9 31 1,3 *":       "",
		"30 2 * * MON":       "",
		"30 2 * * *":         "On 14 March 2027 the clocks go forward. In place of the run at 02:30, the job runs once at 03:00.",
		"*/20 2 * * *":       "On 14 March 2027 the clocks go forward, which leaves out the 3 runs from 02:00 on.",
		"30 1 * * *":         "On 7 November 2027 the clocks go back and 01:30 comes twice. The job runs in the first pass only.",
		"*/20 1 * * *":       "runs in both passes",
		"*/35 * * * *":       "“*/35” in the minute field is uneven: it starts again each hour, after a gap of 25 instead of 35",
		"0 */90 * * * *":     "after a gap of 60 instead of 90",
		"0 9 1 */5 *":        "each year, after a gap of 2 instead of 5",
		"0 9 */3 * *":        "starts again each month",
		"0 9 31 * *":         "A month with fewer than 31 days has no run",
		"0 0 9 1 JAN/3 ? * ": "Quartz itself ignores a step after a name",
	} {
		s := mustParse(t, cronSpec("", expression, "America/New_York"))
		got := noteTexts(s, instant("2027"), nil)
		if len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%q has the notes %q; want %q", expression, got, want)
		}
		for _, text := range noteTexts(s, instant("2027"), catalogue) {
			wantChinese(t, text)
		}
	}
}
