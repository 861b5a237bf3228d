//go:build integration

package transfer_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/transfer"
)

func TestAnotherSchedulersDatabase(t *testing.T) {
	s := newSite(t)
	server := testserver.StartMySQL(t)
	db, err := sql.Open("mysql", server.DSN("")+"?multiStatements=true")
	s.ok(err)
	defer db.Close()
	const password = "p@ss/w0rd"
	_, err = db.ExecContext(t.Context(), `
		CREATE DATABASE old CHARACTER SET utf8mb4;
		CREATE TABLE old.xxl_job_group (id INT, app_name TEXT, title TEXT);
		CREATE TABLE old.xxl_job_info (id INT, job_group INT, JOB_DESC TEXT, add_time DATETIME, job_cron TEXT, executor_handler TEXT, executor_param TEXT);
		INSERT INTO old.xxl_job_group VALUES (1, 'billing', '账单');
		INSERT INTO old.xxl_job_info VALUES (9, 2, '"Gold" tier', NULL, '0 0 1 * * ?', 'test.send', 'x'), (4, 1, '结算', NOW(), '0 0 2 * * ?', 'test.send', 'D:\\new');
		CREATE USER reader@'127.0.0.1' IDENTIFIED BY '`+password+`';
		GRANT SELECT ON old.* TO reader@'127.0.0.1'`)
	s.ok(err)
	address := "@tcp(" + server.Addr + ")/old"
	from := func(dsn, format string) (*transfer.Plan, error) {
		return transfer.NewPlanFromDatabase(t.Context(), s.Scheduler, dsn, in(format))
	}

	plan, err := from("reader:"+password+address, transfer.XXLJob)
	s.ok(err)
	s.equal(namesAndParams(plan), `create "结算" "D:\\new"`+"\n"+`create "\"Gold\" tier" "x"`)
	s.holds(s.text(plan), "line 1: create billing/结算", `line 2: create xxl-job/"Gold" tier`, "add_time (1)")

	for _, wrong := range [][3]string{
		{"reader:" + password + address, transfer.RuoYi, "cannot read sys_job"},
		{"reader:" + password + "!" + address, transfer.XXLJob, "Access denied"},
		{"mysql://reader:" + password + "@" + server.Addr + "/old", transfer.XXLJob, "must look like"},
		{"reader:" + password + address + "?password=w0rd", transfer.XXLJob, "does not know"},
	} {
		_, err := from(wrong[0], wrong[1])
		if s.holds(fmt.Sprint(err), "--source: ", wrong[2]); strings.Contains(err.Error(), "w0rd") {
			t.Errorf("the error has the password: %v", err)
		}
	}
	_, err = from("reader:"+password+address, transfer.YAML)
	s.refused(err, problem.Invalid, "must be xxl-job or ruoyi")

	_, err = db.ExecContext(t.Context(), `
		CREATE TABLE old.sys_job (job_id BIGINT, job_name TEXT, invoke_target TEXT, cron_expression TEXT, status CHAR(1));
		INSERT INTO old.sys_job VALUES (1, '日报', 'test.send(''a'')', '0 0 1 * * ?', '1')`)
	s.ok(err)
	plan, err = from("reader:"+password+address, transfer.RuoYi)
	s.ok(err)
	s.holds(outline(plan), `create default/日报 "" test.send {"loud":false,"url":"a"}`, "on=false")
}
