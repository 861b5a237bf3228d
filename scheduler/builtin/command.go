package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/scheduler/internal/declared"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/job"
)

const (
	usualKillGrace   = 2 * time.Second
	longestKillGrace = time.Hour
)

var (
	commandName  = regexp.MustCompile(`^[A-Za-z0-9._-]{1,120}$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

	// Only these are passed on unasked: a program that embeds Belfry may keep its secrets under any name.
	inherited = []string{
		"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR",
		"SystemRoot", "ComSpec", "PATHEXT", "USERPROFILE", "TEMP", "TMP",
	}
)

// Command is a program that the operator lets jobs run. The tags are its keys in the config file.
type Command struct {
	// Argv is the program and its arguments. No shell interprets them.
	Argv []string `yaml:"argv"`
	// Description is shown to whoever picks the handler. Argv never is.
	Description string `yaml:"description,omitempty"`
	// Dir is the working directory, by default the node's. It may start with ~ or ~user.
	Dir string `yaml:"dir,omitempty"`
	// Env adds to the few variables that every command gets, such as PATH and HOME.
	Env map[string]string `yaml:"env,omitempty"`
	// PassEnv names more variables to pass on from the node's environment. Their values are hidden in the log.
	PassEnv []string `yaml:"pass_env,omitempty"`
	// Stdin is the command's standard input.
	Stdin string `yaml:"stdin,omitempty"`
	// Encoding is that of the command's output, such as "gbk". The default is UTF-8.
	Encoding string `yaml:"encoding,omitempty"`
	// KillGrace is how long the command has between SIGTERM and SIGKILL, up to an hour. The default is 2 s.
	KillGrace time.Duration `yaml:"kill_grace,omitempty"`
	// Params are what a job may tell the command, in the order of the form and of the arguments.
	Params []CommandParam `yaml:"params,omitempty"`
	// Tool lets an admin give the command to an agent, whose model then fills its params and reads what it prints.
	Tool bool `yaml:"tool,omitempty"`
}

// Commands returns a handler command.NAME for each command, or the mistakes in all of them.
func Commands(commands map[string]Command) ([]job.Definition, error) {
	var handlers []job.Definition
	var mistakes []error
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		command := commands[name]
		if !commandName.MatchString(name) {
			mistakes = append(mistakes, fmt.Errorf("commands: the name %q must be 1 to 120 letters, digits, dots, dashes and underscores", name))
		}
		if len(command.Argv) == 0 || strings.TrimSpace(command.Argv[0]) == "" {
			mistakes = append(mistakes, fmt.Errorf("commands.%s.argv: must list the program, then its arguments", name))
		}
		for _, variable := range append(slices.Sorted(maps.Keys(command.Env)), command.PassEnv...) {
			if !variableName.MatchString(variable) {
				mistakes = append(mistakes, fmt.Errorf("commands.%s: %q is not the name of an environment variable", name, variable))
			}
		}
		for _, variable := range command.PassEnv {
			if isBelfrys(variable) {
				mistakes = append(mistakes, fmt.Errorf("commands.%s.pass_env: %s is Belfry's own, and is never passed on", name, variable))
			}
		}
		if _, err := decoderFor(command.Encoding); err != nil {
			mistakes = append(mistakes, fmt.Errorf("commands.%s.encoding: %w", name, err))
		}
		if grace := command.KillGrace; grace != 0 && (grace < time.Millisecond || grace > longestKillGrace) {
			mistakes = append(mistakes, fmt.Errorf("commands.%s.kill_grace: must be from 1ms to 1h", name))
		}
		if command.Tool && strings.TrimSpace(command.Description) == "" {
			mistakes = append(mistakes, fmt.Errorf("commands.%s.description: a tool needs one, since it is all that a model knows of the command", name))
		}
		for _, err := range command.checkParams() {
			mistakes = append(mistakes, fmt.Errorf("commands.%s.params: %w", name, err))
		}
		handlers = append(handlers, command.handler("command."+name))
	}
	if len(mistakes) > 0 {
		return nil, errors.Join(mistakes...)
	}
	return handlers, nil
}

// handler takes its params as any, because their struct is made from the declaration.
func (c Command) handler(key string) *job.Handler[any] {
	// The catalogue's test finds only a description that is a literal in the call.
	handler := job.NewHandler(key, "Run a declared command", c.run)
	var set declared.Set
	handler.Declare(&set)
	declaration := set.Handlers[0]
	declaration.Description = cmp.Or(c.Description, declaration.Description)
	declaration.Tool = c.Tool
	declaration.Command, declaration.ParamsType = c.Fingerprint(), paramsStruct(c.Params)
	if len(c.Params) > 0 {
		declaration.Checks = []declared.Check{{ParamsType: declaration.ParamsType, Call: c.checkValues}}
	}
	return handler
}

func (c Command) run(ctx context.Context, values any) error {
	dir, err := workingDirectory(c.Dir)
	if err != nil { // Else exec would blame the program.
		return fmt.Errorf("working directory: %w", err)
	}
	run := job.From(ctx)
	results, removeResults, err := upstreamVariables(run)
	if err != nil {
		return err
	}
	defer removeResults()
	printed := &report{run: run, hide: c.hidePassedOn()}
	lines := &lineLog{log: printed.line}
	decoder, _ := decoderFor(c.Encoding) // Commands has checked the name.
	text := &textWriter{out: lines, decoder: decoder}
	leftRunning, err := launch{
		argv: c.argvWith(values), dir: dir, env: slices.Concat(c.environment(ctx, run), results, c.variablesOf(values)),
		stdin: c.Stdin, output: text, grace: cmp.Or(c.KillGrace, usualKillGrace),
	}.run(ctx)
	text.flush()
	lines.flush()
	if leftRunning {
		run.Log.Info("The command has exited, and left processes running in the background. They live on, but their output is no longer logged.")
	}
	switch {
	case err == nil && printed.resultWasCut:
		return errLongResult
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return printed.explain(err)
}

// Hiding a value as short as "1" would garble the text around it, and protect nothing.
const shortestHidden = 6

// hidePassedOn keeps the values of PassEnv out of the log, since that is how a command is given a secret.
func (c Command) hidePassedOn() func(line string) string {
	var values []string
	for _, name := range c.PassEnv {
		if value := os.Getenv(name); len(value) >= shortestHidden {
			values = append(values, value)
		}
	}
	cleaner := runlog.NewCleaner(values)
	return func(line string) string { return cleaner.Clean(line, math.MaxInt) }
}

// environment relies on exec keeping the last of a repeated name.
func (c Command) environment(ctx context.Context, run *job.Run) []string {
	// Python would hold back what it prints to a pipe, and so put it after the errors that followed.
	variables := []string{"PYTHONUNBUFFERED=1"}
	for _, name := range slices.Concat(inherited, c.PassEnv) {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	if traceparent := tracing.Traceparent(ctx); traceparent != "" {
		variables = append(variables, "TRACEPARENT="+traceparent)
	}
	for name, value := range c.Env {
		variables = append(variables, name+"="+value)
	}
	return append(variables,
		"BELFRY_JOB_NAME="+run.JobName,
		"BELFRY_EXECUTION_ID="+run.ExecutionID,
		"BELFRY_IDEMPOTENCY_KEY="+run.IdempotencyKey,
		"BELFRY_ITEM="+run.Item,
		"BELFRY_SHARD="+strconv.Itoa(run.Shard),
		"BELFRY_SHARDS="+strconv.Itoa(run.Shards),
		"BELFRY_ATTEMPT="+strconv.Itoa(run.Attempt),
		"BELFRY_SCHEDULED_AT="+run.ScheduledAt.UTC().Format(dueLayout),
	)
}
