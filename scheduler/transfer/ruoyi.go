package transfer

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

var ruoYiTable = table{
	name:     "sys_job",
	id:       "job_id",
	query:    "SELECT * FROM sys_job ORDER BY job_id",
	needs:    [][]string{{"job_name"}, {"invoke_target"}, {"cron_expression"}},
	optional: []string{"job_group", "misfire_policy", "concurrent", "status"},
	mayEnd:   []string{"remark"},
	fill:     fillRuoYi,
	headings: map[string]string{
		"任务序号": "job_id", "任务编号": "job_id", "任务名称": "job_name", "任务组名": "job_group", "调用目标字符串": "invoke_target",
		"执行表达式": "cron_expression", "cron执行表达式": "cron_expression", "计划策略": "misfire_policy", "并发执行": "concurrent",
		"任务状态": "status", "备注": "remark",
	},
	words: map[string]map[string]string{
		"misfire_policy": {"默认": "0", "立即触发执行": "1", "触发一次执行": "2", "不触发立即执行": "3"},
		"concurrent":     {"允许": "0", "禁止": "1"},
		"status":         {"正常": "0", "暂停": "1"},
	},
}

func fillRuoYi(r row) {
	r.Name, r.Description = r.text("job_name"), r.text("remark")
	r.setGroup(cmp.Or(r.text("job_group"), scheduler.DefaultGroup), RuoYi)
	r.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: r.text("cron_expression"), Dialect: schedule.Quartz}
	var ok bool
	if r.Handler, r.arguments, ok = parseCall(r.text("invoke_target")); !ok {
		r.fault("invoke_target: must be like bean.method or bean.method('text', true, 2000L)")
	}
	switch r.choice("misfire_policy", "3", "0", "1", "2") {
	case "1":
		r.Misfire = scheduler.FireAll
	case "0", "2":
		r.Misfire = scheduler.FireOnce
	}
	if r.choice("concurrent", "1", "0") == "0" {
		r.Overlap = scheduler.Allow
	}
	if r.has("status") {
		r.running = new(r.choice("status", "0", "1") == "0")
	}
}

// argument is quoted text, a number with Java's suffix, or a boolean.
var argument = regexp.MustCompile(`(?is)^(?:'(.*?)'|"(.*?)"|([-+]?\d+(?:\.\d+)?)[LDF]?|(true|false))\s*(?:,\s*|$)`)

const maxArguments = 100

func parseCall(call string) (method string, arguments []string, ok bool) {
	method, list, called := strings.Cut(call, "(")
	method = strings.TrimSpace(method)
	list, closed := strings.CutSuffix(list, ")")
	for list = strings.TrimSpace(list); list != ""; {
		found := argument.FindStringSubmatch(list)
		if found == nil || len(arguments) == maxArguments {
			return method, nil, false
		}
		arguments, list = append(arguments, cmp.Or(found[1:]...)), list[len(found[0]):]
	}
	return method, arguments, called == closed
}
