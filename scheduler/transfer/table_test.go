package transfer_test

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/transfer"
)

// namesAndParams gives each item's action, name and first param.
func namesAndParams(plan *transfer.Plan) string {
	var out strings.Builder
	for _, item := range plan.Items {
		fmt.Fprintf(&out, "%s %q %q\n", item.Action, item.Job().Name, item.Job().Params["url"])
	}
	return out.String()
}

// savedAs writes a table of xxl-job with each cell passed through a function.
func savedAs(separator string, write func(string) string, rows ...[2]string) string {
	text := strings.Join([]string{"job_desc", "executor_param", "executor_handler", "job_cron"}, separator) + "\n"
	for _, row := range rows {
		text += strings.Join([]string{write(row[0]), write(row[1]), write("test.send"), write("0 0 1 * * ?")}, separator) + "\n"
	}
	return text
}

func TestATableReadsTheSameWhicheverProgramWroteIt(t *testing.T) {
	s := newSite(t)
	quoted := func(cell string) string { return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"` }
	quotedIfNeeded := func(cell string) string {
		if strings.ContainsAny(cell, "\",\t\n") {
			return quoted(cell)
		}
		return cell
	}
	enclosed := func(cell string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", "\\\n").Replace(cell) + `"`
	}
	for _, rows := range [][][2]string{
		{{"share", `\\files\new\day`}, {"plain", "x"}},
		{{"json", `{"path": "D:\\in", "text": "a\nb"}`}},
		{{`"Gold" tier`, `"x","y" z`}, {"list", "a,b\tc"}},
		{{"opens", `"never closed`}, {"between", "x"}, {"closes", `six inches"`}},
		{{"ends in one", `D:\out\`}, {"letter", `\No`}},
	} {
		var want strings.Builder
		for _, row := range rows {
			fmt.Fprintf(&want, "create %q %q\n", row[0], row[1])
		}
		for program, text := range map[string]string{
			"CSV":               savedAs(",", quotedIfNeeded, rows...),
			"CSV, all quoted":   savedAs(";", quoted, rows...),
			"a spreadsheet":     savedAs("\t", quotedIfNeeded, rows...),
			"mysql --batch":     savedAs("\t", strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`).Replace, rows...),
			"OUTFILE":           savedAs("\t", strings.NewReplacer(`\`, `\\`, "\t", "\\\t", "\n", "\\\n").Replace, rows...),
			"OUTFILE, enclosed": savedAs(",", enclosed, rows...),
		} {
			for _, lineEnd := range []string{"\n", "\r\n"} {
				plan, err := s.try(strings.ReplaceAll(text, "\n", lineEnd), in(transfer.XXLJob))
				if err != nil {
					t.Errorf("%s: %v, from:\n%s", program, err, text)
				} else if got := namesAndParams(plan); got != want.String() {
					t.Errorf("%s: got\n%swant\n%sfrom:\n%s", program, got, want.String(), text)
				}
			}
		}
	}
}

func TestLineEndsInMySQLsCells(t *testing.T) {
	s := newSite(t)
	const header = "job_name\tremark\tinvoke_target\tcron_expression\n"
	const rest = "\ttest.send\t0 0 1 * * ?\n"
	for text, secondLine := range map[string]int{
		header + "a\tone\\ntwo" + rest + "b\tNULL" + rest:   3,
		header + "a\tone\r\\ntwo" + rest + "b\tNULL" + rest: 3,
		header + "a\tone\\\ntwo" + rest + "b\t\\N" + rest:   4,
		header + "a\tone\r\\\ntwo" + rest + "b\t\\N" + rest: 4,
	} {
		items := s.plan(text, in(transfer.RuoYi)).Items
		s.equal(fmt.Sprintf("%d %q %q %d", len(items), items[0].Job().Description, items[1].Job().Description, items[1].Line()),
			fmt.Sprintf(`2 "one\ntwo" "" %d`, secondLine))
	}
	s.holds(s.text(s.plan(header+"a\tD:\\new"+rest, in(transfer.RuoYi))), "its backslashes were read as MySQL writes them")
}

func TestThePlanNamesTheColumnsThatDoNotCarryOver(t *testing.T) {
	s := newSite(t)
	plan := s.plan(`job_desc,author,executor_handler,schedule_type,schedule_conf,executor_route_strategy,team,unused,app_name
a,Mei,test.send,CRON,0 0 1 * * ?,FIRST,,,billing
b,Mei,test.send,NONE,0 0 1 * * ?,ROUND,red,NULL,
`, in(transfer.XXLJob))
	s.equal(fmt.Sprint(plan.Notes), "[these columns do not carry over, in this many rows: executor_route_strategy (2), schedule_conf (1), team (1)]")
	s.holds(s.text(plan), "create billing/a", "create xxl-job/b", "the route ROUND", "! these columns", `"notes":["these columns`)
}

func (s site) workbook(sheets ...[][]any) string {
	s.Helper()
	book := excelize.NewFile()
	for i, rows := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		_, err := book.NewSheet(name)
		s.ok(err)
		for j, row := range rows {
			s.ok(book.SetSheetRow(name, fmt.Sprint("A", j+1), &row))
		}
	}
	saved, err := book.WriteToBuffer()
	s.ok(err)
	return saved.String()
}

func TestRuoYisOwnExport(t *testing.T) {
	s := newSite(t)
	header := []any{"任务序号", "任务名称", "任务组名", "调用目标字符串", "执行表达式 ", "计划策略 ", "并发执行", "任务状态"}
	book := s.workbook(
		[][]any{{"定时任务"}, header, {7, "对账", "DEFAULT", "test.send('a', 3)", "0 0 2 * * ?", "不触发立即执行", "禁止", "正常"}},
		[][]any{{"说明"}},
		[][]any{header, {}, {8, "清理", "DEFAULT", "test.send", "0 0 3 * * ?", "触发一次执行", "允许", "暂停"}, {9, "提醒", "DEFAULT", "test.send", "0 0 4 * * ?", "默认"}},
	)
	plan := s.plan(book, in(transfer.RuoYi))
	s.equal(outline(plan), `
create DEFAULT/对账 "" test.send {"count":3,"loud":false,"url":"a"} [cron 0 0 2 * * ? 0s Asia/Shanghai] forbid skip retries=0 timeout=0s on=true notes=0
create DEFAULT/清理 "" test.send {"loud":false} [cron 0 0 3 * * ? 0s Asia/Shanghai] allow fire_once retries=0 timeout=0s on=false notes=0
create DEFAULT/提醒 "" test.send {"loud":false} [cron 0 0 4 * * ? 0s Asia/Shanghai] forbid fire_once retries=0 timeout=0s on=true notes=0`)
	s.holds(s.text(plan), "line 3: create DEFAULT/清理", `the sheet "Sheet2" is left out`)

	for _, wrong := range [][3]string{
		{transfer.YAML, book, "choose the format of RuoYi"},
		{transfer.XXLJob, book, "no header row names the columns of xxl_job_info"},
		{transfer.RuoYi, book[:len(book)/2], "cannot be read as a workbook"},
		{transfer.RuoYi, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "an old workbook"},
	} {
		_, err := s.try(wrong[1], in(wrong[0]))
		s.refused(err, problem.Invalid, wrong[2])
	}

	var huge strings.Builder
	archive := zip.NewWriter(&huge)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/sharedStrings.xml", UncompressedSize64: 1 << 30})
	s.ok(err)
	s.ok(archive.Close())
	_, err = s.try(huge.String(), in(transfer.RuoYi))
	s.refused(err, problem.TooLarge, "128 MiB unpacked")
}
