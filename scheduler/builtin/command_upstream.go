package builtin

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/belfry/belfry/scheduler/job"
)

// An operating system refuses to start a program whose variables are too long. Windows allows
// the least, at 32,767 characters for one.
const (
	longestResultVariable = 30 << 10
	allResultVariables    = 256 << 10
)

var notInVariableName = regexp.MustCompile(`[^A-Z0-9]`)

// upstreamVariables gives a step's command the results of its upstream jobs: all of them in a file,
// and the short ones as variables. The caller removes the file when the command has ended.
func upstreamVariables(run *job.Run) (variables []string, remove func(), err error) {
	upstream := run.Upstream()
	if len(upstream) == 0 {
		return nil, func() {}, nil
	}
	file, err := os.CreateTemp("", "belfry-upstream-*.json")
	if err != nil {
		return nil, nil, fmt.Errorf("writing the upstream results: %w", err)
	}
	remove = func() { _ = os.Remove(file.Name()) } // The command may have removed it itself.
	if err := errors.Join(json.NewEncoder(file).Encode(upstream), file.Close()); err != nil {
		remove()
		return nil, nil, fmt.Errorf("writing the upstream results: %w", err)
	}

	sharing := map[string]int{}
	for _, other := range upstream {
		sharing[resultVariable(other)]++
	}
	variables, room := []string{"BELFRY_UPSTREAM_FILE=" + file.Name()}, allResultVariables
	for _, other := range upstream {
		name := resultVariable(other)
		if sharing[name] > 1 || len(other.Result) > min(longestResultVariable, room) {
			run.Log.Warn("A result is only in $BELFRY_UPSTREAM_FILE: it is too long for a variable, or another job's would have the same name.", "job", other.JobName)
			continue
		}
		room -= len(other.Result)
		variables = append(variables, name+"="+other.Result)
		if len(upstream) == 1 {
			variables = append(variables, "BELFRY_RESULT="+other.Result)
		}
	}
	return variables, remove, nil
}

func resultVariable(upstream job.Upstream) string {
	return "BELFRY_RESULT_" + notInVariableName.ReplaceAllString(strings.ToUpper(upstream.JobName), "_")
}
