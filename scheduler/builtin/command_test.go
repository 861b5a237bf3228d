package builtin

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCommandsReportsEveryMistake(t *testing.T) {
	_, err := Commands(map[string]Command{
		"a b":  {Argv: []string{"true"}},
		"none": {},
		"env":  {Argv: []string{"true"}, Env: map[string]string{"A=B": "c"}, PassEnv: []string{"BELFRY_SECRET_KEY"}},
	})
	want := []string{`the name "a b"`, `commands.env: "A=B"`, "commands.env.pass_env: BELFRY_SECRET_KEY", "commands.none.argv"}
	if !slices.EqualFunc(strings.Split(fmt.Sprint(err), "\n"), want, strings.Contains) {
		t.Errorf("got %v", err)
	}
}

func TestOutputBecomesLines(t *testing.T) {
	var got []string
	log := lineLog{log: func(line string) { got = append(got, line) }}
	long := strings.Repeat("钟", longestLine/3+1)
	for _, chunk := range []string{"on", "e\r", "\n\n10%\r20%\n", long + "楼", "\nend"} {
		_, _ = log.Write([]byte(chunk))
	}
	log.flush()
	if want := []string{"one", "", "20%", long, "楼", "end"}; !slices.Equal(got, want) {
		t.Errorf("got %.20q", got)
	}
}
