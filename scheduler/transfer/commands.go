package transfer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
)

const commandPrefix = "command."

// commandKeys finds the declared command for each line of a crontab, or a key to declare it under.
type commandKeys struct {
	exact     map[builtin.Fingerprint]string // The keys of the declared commands, and of those that the plan suggests.
	anyDir    map[builtin.Fingerprint]string // The keys of the declared commands, by fingerprints that leave out the directory.
	byLine    map[string]string              // The keys of the declared commands, by their command lines alone.
	ambiguous map[string]bool                // Lines that the file, or the config, has with several sets of variables.
	uses      map[string]int                 // How often each key is used, so that a suggested command gets a new one.
	jobs      map[string]int                 // How many entries so far run each command.
}

func newCommandKeys(handlers map[string]scheduler.Handler, entries []entry) *commandKeys {
	k := &commandKeys{
		exact: map[builtin.Fingerprint]string{}, anyDir: map[builtin.Fingerprint]string{}, byLine: map[string]string{},
		ambiguous: map[string]bool{}, uses: map[string]int{}, jobs: map[string]int{},
	}
	declaredEnv, fileEnv := map[string]string{}, map[string]string{}
	meet := func(command builtin.Fingerprint, envOf map[string]string) {
		if earlier, seen := envOf[command.Line]; seen && earlier != command.Env {
			k.ambiguous[command.Line] = true
		}
		envOf[command.Line] = command.Env
	}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(handlers))) { // The first of two alike wins.
		k.uses[strings.ToLower(key)] = 1
		if fingerprint := handlers[key].Command; fingerprint.Line != "" {
			k.exact[fingerprint], k.byLine[fingerprint.Line] = key, key
			k.anyDir[builtin.Fingerprint{Line: fingerprint.Line, Env: fingerprint.Env}] = key
			meet(fingerprint, declaredEnv)
		}
	}
	for i := range entries {
		if command := entries[i].command; command != nil {
			meet(command.fingerprint, fileEnv)
		}
	}
	return k
}

// keyOf overlooks the directory, and variables that only one side sets, unless they tell two lines apart.
func (k *commandKeys) keyOf(command *cronCommand) string {
	wanted := command.fingerprint
	if key := cmp.Or(k.exact[wanted], k.anyDir[builtin.Fingerprint{Line: wanted.Line, Env: wanted.Env}]); key != "" {
		return key
	}
	key := k.byLine[wanted.Line]
	if wanted.Env != "" && key != "" {
		key = k.anyDir[builtin.Fingerprint{Line: wanted.Line}]
	}
	if key == "" || k.ambiguous[wanted.Line] {
		key = k.unused(commandPrefix + command.stem)
		k.exact[wanted] = key
	}
	return key
}

// unused gives the stem, or else the stem with the next number, and counts it as used.
func (k *commandKeys) unused(stem string) string {
	key, folded := stem, strings.ToLower(stem)
	for k.uses[strings.ToLower(key)] > 0 {
		k.uses[folded]++
		key = stem + "-" + strconv.Itoa(k.uses[folded])
	}
	k.uses[strings.ToLower(key)]++
	return key
}

// nameAfter names a crontab's job after its command. A name by position would pass to another
// command's job when a line is moved or deleted.
func (k *commandKeys) nameAfter(key string) string {
	name, folded := strings.TrimPrefix(key, commandPrefix), strings.ToLower(key)
	k.jobs[folded]++
	if k.jobs[folded] > 1 {
		name += " #" + strconv.Itoa(k.jobs[folded])
	}
	return name
}

// noteVariables is for an entry whose handler does not set what the crontab does.
func noteVariables(e *entry) {
	if names := slices.Sorted(maps.Keys(e.command.Env)); len(names) > 0 {
		e.note("the crontab sets %s for it: see that the declared command has the same under env", strings.Join(names, ", "))
	} else {
		e.note("the declared command sets variables that the crontab does not")
	}
}

// configHeading is the line of the config file under which commands are declared.
const configHeading = "commands:\n"

// configLines declare a command, and start with configHeading.
func configLines(key string, command builtin.Command) string {
	var lines strings.Builder
	// Strings always encode.
	_ = writeYAML(&lines, map[string]map[string]builtin.Command{"commands": {strings.TrimPrefix(key, commandPrefix): command}})
	return lines.String()
}
