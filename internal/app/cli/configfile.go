package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/scheduler/builtin"
)

// configFile has a key for each flag of any command, so that one file serves them all.
type configFile struct {
	Commands map[string]builtin.Command `yaml:"commands"`
	Flags    map[string]yaml.Node       `yaml:",inline"`
}

// BeforeResolve is called by kong when it has read the flags and variables.
func (*commandLine) BeforeResolve(ctx *kong.Context, p *program) error {
	flags := flagsByName(ctx.Model)
	path := ctx.FlagValue(flags["config"]).(string)
	if path == "" {
		return nil
	}
	file, err := readConfigFile(path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	values, err := file.flagValues(flags)
	if err != nil {
		return fmt.Errorf("--config: %s: %w", path, err)
	}
	p.commands = file.Commands
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			return nil, nil // Left alone, kong puts a resolver before a variable.
		}
		return values[flag.Name], nil
	}))
	return nil
}

func flagsByName(app *kong.Application) map[string]*kong.Flag {
	flags := map[string]*kong.Flag{}
	for _, command := range app.Leaves(false) {
		for _, flag := range slices.Concat(command.AllFlags(false)...) {
			flags[flag.Name] = flag
		}
	}
	return flags
}

func readConfigFile(path string) (file configFile, err error) {
	source, err := os.Open(path)
	if err != nil {
		return file, err
	}
	defer source.Close()
	decoder := yaml.NewDecoder(source)
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	var more any
	if err := decoder.Decode(&more); more != nil || (err != nil && !errors.Is(err, io.EOF)) {
		return file, fmt.Errorf("%s: has a second document after ---, which would be ignored", path)
	}
	return file, nil
}

// typedOnly are the flags that widen or alter what one call does. A file serves every call, unseen by whoever makes it.
var typedOnly = []string{"prune", "check", "fingerprint", "param", "alone", "ignore-freeze", "all"}

// flagValues keeps each value as the text that was written, to be read as its flag would read it.
func (f configFile) flagValues(flags map[string]*kong.Flag) (map[string]any, error) {
	values := map[string]any{}
	var mistakes []error
	for _, key := range slices.Sorted(maps.Keys(f.Flags)) {
		name, written := strings.ReplaceAll(key, "_", "-"), f.Flags[key]
		blame := func(cause string) {
			mistakes = append(mistakes, fmt.Errorf("line %d: %s: %s", written.Line, key, cause))
		}
		var text string
		var list []string
		switch flag := flags[name]; {
		case flag == nil || name == "config" || name == "help":
			blame("unknown key; the keys are the names of flags, and commands")
		case slices.Contains(typedOnly, name):
			blame("can be given only on the command line")
		case values[name] != nil:
			blame("is set twice")
		case written.ShortTag() == "!!null":
		case written.Decode(&text) == nil:
			values[name] = text
		case !flag.IsSlice():
			blame("must be a single value")
		case written.Decode(&list) == nil:
			items := make([]any, len(list))
			for i, item := range list {
				items[i] = item
			}
			values[name] = items
		default:
			blame("must be a value or a list of values")
		}
	}
	return values, errors.Join(mistakes...)
}
