package builtin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

// cleanup has a field for each of cleanupParams, in order.
type cleanup struct {
	Days   int64
	DryRun bool
	Age    time.Duration
	Skip   []string
	Note   string
	Token  job.Secret
	Folder string
}

var cleanupParams = []builtin.CommandParam{
	{Name: "days", Type: "integer", Default: "30", Min: "1", Max: "365", Flag: "--days"},
	{Name: "dry_run", Type: "bool", Flag: "-n"},
	{Name: "age", Type: "duration", Default: "90m", Min: "1s"},
	{Name: "skip", Type: "list", Flag: "--skip="},
	{Name: "note", Flag: "--note"},
	{Name: "token", Type: "secret", Env: "API_TOKEN"},
	{Name: "folder", Required: true, Positional: true},
}

func TestParamsReachACommandAsTheyAre(t *testing.T) {
	dir := t.TempDir()
	command := shell(dir, `printf '<%s>' "$@" "$BELFRY_PARAM_AGE" "$BELFRY_PARAM_DRY_RUN" "$API_TOKEN" >given`)
	command.Params = cleanupParams
	for want, values := range map[string]cleanup{
		"<--days><30><tmp><5400><false><>": {Folder: "tmp"},
		`<--days><7><-n><--skip=-a><--skip=b c><--note><$(echo no); *><'报表"><1.5><true><hunter2>`: {
			Days: 7, DryRun: true, Age: 1500 * time.Millisecond, Skip: []string{"-a", "b c"}, Note: "$(echo no); *", Token: "hunter2", Folder: `'报表"`,
		},
	} {
		result := jobtest.Run(t, declare(t, command), any(values))
		if given, _ := os.ReadFile(filepath.Join(dir, "given")); result.Err != nil || string(given) != want {
			t.Errorf("got %s and %v, want %s", given, result.Err, want)
		}
	}
	for want, values := range map[string]cleanup{
		"folder: is required":                {},
		"days: must be at most 365":          {Days: 400, Folder: "tmp"},
		"folder: must not start with a dash": {Folder: "--all"},
		"note: must not contain a NUL":       {Folder: "tmp", Note: "a\x00"},
	} {
		if result := jobtest.Run(t, declare(t, command), any(values)); !result.Permanent || !strings.Contains(result.Err.Error(), want) {
			t.Errorf("got %v, want %s", result.Err, want)
		}
	}
}

func TestAShellsFirstArgumentIsTheParamWhateverItsOptions(t *testing.T) {
	for _, options := range []string{"-c", "-euo pipefail -c", "--norc +x -O extglob -c", "-ce", "-c -o pipefail --"} {
		dir := t.TempDir()
		command := builtin.Command{
			Argv: strings.Fields("bash " + options), Dir: dir, Params: []builtin.CommandParam{{Name: "note", Type: "text", Positional: true}},
		}
		if _, err := builtin.Commands(map[string]builtin.Command{"test": command}); !strings.Contains(fmt.Sprint(err), "a shell would run it") {
			t.Errorf("%s with no script: got %v", options, err)
		}
		command.Argv = append(command.Argv, `printf '<%s>' "$@" "$BELFRY_PARAM_NOTE" >given`)
		result := jobtest.Run(t, declare(t, command), any(struct{ Note string }{"a\r\nb"}))
		if given, _ := os.ReadFile(filepath.Join(dir, "given")); result.Err != nil || string(given) != "<a\nb><a\nb>" {
			t.Errorf("%s: got %q and %v", options, given, result.Err)
		}
	}
}

func TestBadlyDeclaredParamsAreRefused(t *testing.T) {
	type declared = []builtin.CommandParam
	for want, command := range map[string]builtin.Command{
		`"a b": name:`:                     {Params: declared{{Name: "a b"}}},
		"type: must be one of":             {Params: declared{{Name: "a", Type: "int"}}},
		`"a": default: must be a whole`:    {Params: declared{{Name: "a", Type: "integer", Default: "many"}}},
		"must be required or have a":       {Params: declared{{Name: "a", Type: "integer"}}},
		"the same name or variable":        {Params: declared{{Name: "a"}, {Name: "A"}}},
		"env: must be":                     {Params: declared{{Name: "a", Env: "BELFRY_ATTEMPT"}}},
		"a secret cannot be an argument":   {Params: declared{{Name: "a", Type: "secret", Flag: "-p"}}},
		`"b": would change its place`:      {Params: declared{{Name: "a", Positional: true}, {Name: "b", Positional: true}}},
		`"line": cannot be an argument`:    {Argv: []string{"/bin/bash", "-ec"}, Params: declared{{Name: "line", Positional: true}}},
		`"windows": cannot be an argument`: {Argv: []string{`C:\run.BAT`}, Params: declared{{Name: "windows", Positional: true}}},
	} {
		if command.Argv == nil {
			command.Argv = []string{"true"}
		}
		if _, err := builtin.Commands(map[string]builtin.Command{"test": command}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
