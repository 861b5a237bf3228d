package transfer

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

func FuzzRead(f *testing.F) {
	for _, name := range []string{"crontab", "sys_job.csv", "xxl_job_info.csv"} {
		sample, err := os.ReadFile("testdata/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(sample))
	}
	f.Add("x-a: &a {name: a}\njobs:\n- <<: *a\n  params: {b: [1], c: {d: e}}\n  secrets: [f]\n- schedule: {kind: rate, every: 1s}\nversion: 1\n")
	f.Add("job_name\tinvoke_target\tcron_expression\n\"a\\\n\t\\N\t\\t\r\n")
	f.Add("-~ 1~2/3 ~ jan~ ~sun -ns su - a -c 'sh -c x'\n@every 1s root a\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []string{YAML, Crontab, CronD, XXLJob, RuoYi} {
			file, err := read(strings.NewReader(text), format, "")
			if err != nil && (!problem.Is(err, problem.Invalid) && !problem.Is(err, problem.TooLarge) || !strings.HasPrefix(err.Error(), "line ")) {
				t.Fatalf("%s: a refusal with no line: %v", format, err)
			}
			for _, e := range file.entries {
				if e.line < 1 || e.line > len(text) {
					t.Fatalf("%s: an entry on line %d", format, e.line)
				}
			}
		}
	})
}

func FuzzExportedTextComesBack(f *testing.F) {
	for _, text := range []string{"", "a\n", " a\nb", "a\n\n", "a\r\nb", "a \n b\n\tc", "null", "1e3", "<<", "a\n---\n- b", "#\u2028\u0085\x00", "😀: x"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		j := scheduler.Portable{Definition: scheduler.NewDefinition()}
		j.Name, j.Params = text, params.Values{"text": text, "list": []any{text}, "map": map[string]any{text: text}}
		var file strings.Builder
		file.WriteString("version: 1\njobs:\n")
		if err := writeYAML(&file, &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{jobNode(j)}}); err != nil {
			t.Fatal(err)
		}
		got, err := read(strings.NewReader(file.String()), YAML, "")
		entries := got.entries
		if err != nil || len(entries) != 1 || entries[0].Name != text || !reflect.DeepEqual(entries[0].Params, j.Params) {
			t.Fatalf("%q came back as %+v, %v, from:\n%s", text, entries, err, file.String())
		}
	})
}
