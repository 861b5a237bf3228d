package transfer

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

var xxlJobTable = table{
	name:  "xxl_job_info",
	id:    "id",
	query: "SELECT i.*, g.app_name FROM xxl_job_info i LEFT JOIN xxl_job_group g ON g.id = i.job_group ORDER BY i.id",
	needs: [][]string{{"job_desc", "name"}, {"executor_handler"}, {"schedule_conf", "job_cron"}},
	optional: []string{
		"schedule_type", "misfire_strategy", "executor_param", "executor_block_strategy", "executor_timeout",
		"executor_fail_retry_count", "executor_route_strategy", "glue_type", "trigger_status",
	},
	mayEnd: []string{"child_jobid", "alarm_email", "app_name", "author", "job_group"},
	fill:   fillXXLJob,
}

func fillXXLJob(r row) {
	r.Name, r.freeText = r.text("job_desc", "name"), r.text("executor_param")
	r.setGroup(cmp.Or(r.text("app_name"), XXLJob), XXLJob) // Its job_group is only the number of an executor.
	if r.text("app_name") != "" {
		r.text("job_group") // It carries over as the app's name, so the plan must not list it as dropped.
	}
	r.Schedule = xxlJobSchedule(r)
	r.Owner, r.childIDs = strings.Join(strings.Fields(r.text("author")), " "), r.text("child_jobid")
	r.Timeout, r.MaxRetries = time.Duration(r.number("executor_timeout"))*time.Second, r.number("executor_fail_retry_count")
	if r.choice("misfire_strategy", "DO_NOTHING", "FIRE_ONCE_NOW") == "FIRE_ONCE_NOW" {
		r.Misfire = scheduler.FireOnce
	}
	if r.has("trigger_status") {
		r.running = new(r.choice("trigger_status", "0", "1") == "1")
	}
	switch r.choice("executor_block_strategy", "DISCARD_LATER", "SERIAL_EXECUTION", "COVER_EARLY") {
	case "SERIAL_EXECUTION":
		r.Overlap = scheduler.Queue
	case "COVER_EARLY":
		r.Overlap = scheduler.Replace
	}
	if glue := plainCode(cmp.Or(r.text("glue_type"), "BEAN")); glue != "BEAN" {
		r.script, r.Handler = true, glue+" #"+cmp.Or(plainCode(r.text("id")), strconv.Itoa(r.line))
	} else {
		r.Handler = r.text("executor_handler")
		r.call = &executorCall{app: r.text("app_name"), hasAppColumn: r.has("app_name"), param: r.verbatim("executor_param")}
	}
	switch route := plainCode(r.peek("executor_route_strategy")); route {
	case "", "FIRST": // Nearly every job has the default, so the plan names it once.
	case "SHARDING_BROADCAST":
		r.text("executor_route_strategy")
		r.FanOut.Everywhere = true
	default:
		r.note("the route %.40s does not carry over: any executor or node that has the handler may run it", route)
	}
	if r.text("alarm_email") != "" {
		r.note("alarm_email does not carry over: add an alert channel")
	}
}

func xxlJobSchedule(r row) schedule.Spec {
	switch r.choice("schedule_type", "CRON", "NONE", "FIX_RATE", "FIX_DELAY") {
	case "NONE":
		return schedule.Spec{Kind: schedule.Manual}
	case "FIX_RATE":
		return schedule.Spec{Kind: schedule.Rate, Every: time.Duration(r.number("schedule_conf")) * time.Second}
	case "FIX_DELAY":
		return schedule.Spec{Kind: schedule.Delay, Every: time.Duration(r.number("schedule_conf")) * time.Second}
	}
	return schedule.Spec{Kind: schedule.Cron, Cron: r.text("schedule_conf", "job_cron"), Dialect: schedule.Quartz}
}
