package transfer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/belfry/belfry/scheduler/executor"
	"github.com/belfry/belfry/scheduler/transfer"
)

func TestRowsStayOnTheirExecutorsUnlessTheirHandlersAreHere(t *testing.T) {
	const file = "id,app_name,job_desc,author,schedule_type,schedule_conf,executor_handler,executor_param,executor_route_strategy,executor_block_strategy\n" +
		"1,billing,stays, 李雷 ,NONE,,settle,\" a ${due} \",SHARDING_BROADCAST,SERIAL_EXECUTION\n" +
		"2,billing,here,,NONE,,test.send,https://a.example,FIRST,COVER_EARLY\n" +
		"3,billing,mapped,,NONE,,old,https://b.example,FIRST,DISCARD_LATER\n" +
		"4,,no app,,NONE,,settle,,FIRST,DISCARD_LATER\n"
	s := newSite(t, executor.ForChecking())
	options := in(transfer.XXLJob)
	options.Mapping = map[string]string{"old": "test.send"}
	plan := s.plan(file, options)
	var got strings.Builder
	for _, item := range plan.Items {
		d := item.Job()
		fmt.Fprintf(&got, "%s %s %q %s %q %s %t\n", item.Action, d.Group, d.Owner, d.Handler, fmt.Sprint(d.Params), d.Overlap, d.FanOut.Everywhere)
	}
	s.equal(got.String(), `
create billing "李雷" xxl.executor "map[app:billing handler:settle param: a $${due} ]" queue true
create billing "" test.send "map[loud:false url:https://a.example]" replace false
create billing "" test.send "map[loud:false url:https://b.example]" forbid false
blocked xxl-job "" settle "map[]" forbid false`)
	s.holds(s.text(plan), "its app_name is empty")
	s.holds(s.text(s.plan("job_desc,executor_handler,job_cron\na,settle,0 0 1 * * ?\n", options)), "add the column app_name")
	s.holds(s.text(s.with(send).plan(file, options)), "give the nodes a token")
}

func TestAnExecutorsNumberIsDroppedOnlyWhereNoAppStandsForIt(t *testing.T) {
	s := newSite(t)
	plan := s.plan("job_desc,job_group,executor_handler,job_cron,app_name\na,1,test.send,0 0 1 * * ?,billing\nb,2,test.send,0 0 1 * * ?,\n", in(transfer.XXLJob))
	s.equal(fmt.Sprint(plan.Notes), "[these columns do not carry over, in this many rows: job_group (1)]")
}

// family gives a table of rows, each as its id, whether its schedule is "on", "off" or "none", and its children.
func family(rows ...string) string {
	file := "id,job_desc,schedule_type,schedule_conf,trigger_status,child_jobid,executor_handler\n"
	for _, row := range rows {
		cells := strings.SplitN(row+" ", " ", 3)
		own := map[string]string{"on": "FIX_RATE,60,1", "off": "FIX_RATE,60,0", "none": "NONE,,0"}[cells[1]]
		file += fmt.Sprintf("%s,job%s,%s,%q,test.send\n", cells[0], cells[0], own, cells[2])
	}
	return file
}

func TestEveryWayInWhichARowStartsBecomesAJob(t *testing.T) {
	for name, c := range map[string]struct {
		rows       []string
		want, note string
	}{
		"a chain whose children are stopped": {
			[]string{"3 off", "2 none 3", "1 on 2, 2，99"},
			"job3<job2 job2<job1 job1:rate", "its own schedule is stopped",
		},
		"a missing child":       {[]string{"1 on 99"}, "job1:rate", "its child job 99 is not among these rows"},
		"a schedule of its own": {[]string{"1 on 2", "2 on"}, "job1:rate job2:rate job2 (after job1)<job1", "is started in 2 ways"},
		"several parents": {
			[]string{"2 on 3", "1 off 3", "3 none 4", "4 none"},
			"job2:rate job1:rate:off job3<job1 job3 (after job2)<job2 job4<job3 job4 (after job3 (after job2))<job3 (after job2)", "is started in 2 ways",
		},
		"a cycle":                     {[]string{"1 on 2", "2 none 1"}, "job1:rate job2<job1", "its child job 1 would make a cycle"},
		"a cycle that nothing starts": {[]string{"2 none 1", "1 none 2"}, "job2<job1 job1:manual:off", "would make a cycle"},
		"its own child":               {[]string{"1 off 1"}, "job1:rate:off", "would make a cycle"},
	} {
		t.Run(name, func(t *testing.T) {
			s, file := newSite(t), family(c.rows...)
			plan := s.plan(file, in(transfer.XXLJob))
			var got []string
			for _, item := range plan.Items {
				d := item.Job()
				words := d.Name + ":" + string(d.Schedule.Kind)
				for _, parent := range d.Schedule.Jobs.Refs() {
					words = d.Name + "<" + parent.Name
				}
				if !item.Enabled() {
					words += ":off"
				}
				got = append(got, words)
			}
			s.equal(strings.Join(got, " "), c.want)
			s.holds(s.text(plan), c.note)
			s.holds(s.apply(file, in(transfer.XXLJob)), fmt.Sprint(len(got), " created"))
			s.holds(s.apply(file, in(transfer.XXLJob)), fmt.Sprint(len(got), " unchanged"))
		})
	}
}

func TestDiamondsInARowDoNotMultiplyWithoutBound(t *testing.T) {
	rows := []string{"1 on 2,3"}
	for id := 2; id < 18; id++ {
		rows = append(rows, fmt.Sprintf("%d none %d,%d", id, id/2*2+2, id/2*2+3))
	}
	s := newSite(t)
	plan := s.plan(family(rows...), in(transfer.XXLJob))
	s.holds(s.text(plan), "a workflow can have at most 200 steps")
	if blocked := plan.Count(transfer.Blocked); blocked > 0 || len(plan.Items) > 200*len(rows) {
		t.Errorf("%d of %d jobs are blocked", blocked, len(plan.Items))
	}
}

func TestAPlanSaysWhichJobsTheOldSchedulerRuns(t *testing.T) {
	s := newSite(t)
	switches := func(text string) (said []string) {
		for line := range strings.Lines(text) {
			if state, found := strings.CutSuffix(line, " in the old scheduler\n"); found {
				said = append(said, strings.TrimPrefix(state, "    it is "))
			}
		}
		return said
	}
	plan := s.plan(family("1 on 3", "2 off", "3 none"), in(transfer.XXLJob))
	s.equal(strings.Join(switches(s.text(plan)), ", "), "switched on, stopped, switched on")

	var encoded, printed bytes.Buffer
	var sent transfer.SentPlan
	s.ok(plan.WriteJSON(&encoded, false))
	s.holds(encoded.String(), `"enabled_in_source":true`, `"enabled_in_source":false`)
	s.ok(json.Unmarshal(encoded.Bytes(), &sent))
	s.ok(sent.WriteText(&printed))
	s.equal(strings.Join(switches(printed.String()), ", "), "switched on, stopped, switched on")

	for format, file := range map[string]string{
		transfer.XXLJob: "job_desc,executor_handler,job_cron\na,test.send,0 0 1 * * ?\n",
		transfer.YAML:   "version: 2\njobs:\n- {name: a, handler: test.send, schedule: {kind: manual}, enabled: true}\n",
	} {
		if said := switches(s.text(s.plan(file, in(format)))); len(said) > 0 {
			t.Errorf("a plan in the format %s says %v, which its file does not", format, said)
		}
	}
}
