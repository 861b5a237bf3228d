package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// CommandParam is a value that a job gives to a [Command]. The command gets it as a variable, and
// also as an argument if it has a Flag or is Positional.
type CommandParam struct {
	// Name has letters, digits and underscores.
	Name string `yaml:"name"`
	// Type is string (the default), text, bool, integer, number, duration, list or secret.
	Type string `yaml:"type,omitempty"`

	// These mean what the tags of a params struct do.
	Label    string   `yaml:"label,omitempty"`
	Help     string   `yaml:"help,omitempty"`
	Required bool     `yaml:"required,omitempty"`
	Default  string   `yaml:"default,omitempty"`
	Min      string   `yaml:"min,omitempty"`
	Max      string   `yaml:"max,omitempty"`
	Options  []string `yaml:"options,omitempty"`
	Masked   bool     `yaml:"masked,omitempty"`

	// Env names the variable. The default is BELFRY_PARAM_ and the name in capitals.
	Env string `yaml:"env,omitempty"`
	// Flag, such as "--days", goes before the value. One that ends in "=" is joined to it.
	Flag string `yaml:"flag,omitempty"`
	// Positional adds the value as an argument with no flag.
	Positional bool `yaml:"positional,omitempty"`
}

var paramTypes = map[params.Type]reflect.Type{
	params.TypeString: reflect.TypeFor[string](), params.TypeText: reflect.TypeFor[string](), params.TypeBool: reflect.TypeFor[bool](),
	params.TypeInteger: reflect.TypeFor[int64](), params.TypeNumber: reflect.TypeFor[float64](), params.TypeDuration: reflect.TypeFor[time.Duration](),
	params.TypeList: reflect.TypeFor[[]string](), params.TypeSecret: reflect.TypeFor[job.Secret](),
}

func (p CommandParam) kind() params.Type { return cmp.Or(params.Type(p.Type), params.TypeString) }

func (p CommandParam) isNumeric() bool {
	return p.kind() == params.TypeInteger || p.kind() == params.TypeNumber || p.kind() == params.TypeDuration
}

func (p CommandParam) isArgument() bool { return p.Flag != "" || p.Positional }

func (p CommandParam) variable() string {
	return cmp.Or(p.Env, "BELFRY_PARAM_"+strings.ToUpper(p.Name))
}

// paramsStruct gives the struct that a Go handler would have declared, with a field for each param
// in order. So commands need no form, validation or schema of their own.
func paramsStruct(declared []CommandParam) reflect.Type {
	fields := make([]reflect.StructField, len(declared))
	for i, p := range declared {
		tag := fmt.Sprintf(`json:%q label:%q help:%q required:"%t" default:%q min:%q max:%q options:%q masked:"%t" multiline:"%t"`,
			p.Name, cmp.Or(p.Label, p.Name), p.Help, p.Required, p.Default, p.Min, p.Max, strings.Join(p.Options, ","), p.Masked, p.kind() == params.TypeText)
		fieldType := cmp.Or(paramTypes[p.kind()], paramTypes[params.TypeString]) // checkParams reports an unknown type.
		fields[i] = reflect.StructField{Name: "Param" + strconv.Itoa(i), Type: fieldType, Tag: reflect.StructTag(tag)}
	}
	return reflect.StructOf(fields)
}

// checkParams lists the mistakes in how the params are declared.
func (c Command) checkParams() []error {
	var mistakes []error
	variables, names, afterOptional := map[string]bool{}, map[string]bool{}, false
	for _, p := range c.Params {
		own := p.mistakes()
		if names[p.Name] || variables[p.variable()] {
			own = append(own, errors.New("another param has the same name or variable"))
		}
		if p.Positional && afterOptional {
			own = append(own, errors.New("would change its place, since the positional param before it is a list or may be empty"))
		}
		if p.isArgument() && c.readsArgumentsAsCode() {
			own = append(own, errors.New("cannot be an argument, since a shell would run it: read its variable"))
		}
		for _, err := range own {
			mistakes = append(mistakes, fmt.Errorf("%q: %w", p.Name, err))
		}
		names[p.Name], variables[p.variable()] = true, true
		afterOptional = afterOptional || p.Positional && (p.kind() == params.TypeList || !p.Required && p.Default == "")
	}
	return mistakes
}

func (p CommandParam) mistakes() []error {
	var mistakes []error
	refuse := func(wrong bool, format string, args ...any) {
		if wrong {
			mistakes = append(mistakes, fmt.Errorf(format, args...))
		}
	}
	refuse(!variableName.MatchString(p.Name), "name: must be letters, digits and underscores")
	refuse(paramTypes[p.kind()] == nil, "type: must be one of %s", slices.Sorted(maps.Keys(paramTypes)))
	refuse(p.Env != "" && (!variableName.MatchString(p.Env) || isBelfrys(p.Env)), "env: must be the name of a variable, and not start with BELFRY_")
	refuse(strings.Contains(strings.Join(p.Options, ""), ","), "options: cannot hold a comma")
	refuse(p.isNumeric() && !p.Required && p.Default == "", "must be required or have a default, or else an empty field would pass 0")
	refuse(p.Flag != "" && p.Positional, "cannot both have a flag and be positional")
	refuse(p.isArgument() && p.kind() == params.TypeSecret, "a secret cannot be an argument, which other users of the machine can see")
	if len(mistakes) > 0 {
		return mistakes
	}
	_, contradictions := params.Of(paramsStruct([]CommandParam{p}))
	for _, err := range contradictions { // Each names a Go field and a tag, which the operator never wrote.
		mistakes = append(mistakes, errors.New(tagWord.ReplaceAllString(errors.Unwrap(err).Error(), "")))
	}
	return mistakes
}

// shellOptions are such as -e, --login and -uo pipefail.
const shellOptions = `( [-+]\w*[oO] \w+| [-+][\w-]+)*`

var (
	tagWord = regexp.MustCompile(`^tags? `)
	// windowsShell joins its arguments into one line, and reads that.
	windowsShell = regexp.MustCompile(`(?i)(\.bat|\.cmd|(^|[/\\])cmd(\.exe)?)$`)
	powerShell   = regexp.MustCompile(`(?i)(^|[/\\])(powershell|pwsh)(\.exe)?$`)
	scriptFlag   = regexp.MustCompile(`(^|[/ ])(ba|da|z|k|a)?sh` + shellOptions + ` -\w*c\w*` + shellOptions + `$`)
)

func (c Command) readsArgumentsAsCode() bool {
	if len(c.Argv) == 0 {
		return false
	}
	runsFile := slices.ContainsFunc(c.Argv, func(argument string) bool { return strings.EqualFold(argument, "-File") })
	return windowsShell.MatchString(c.Argv[0]) || powerShell.MatchString(c.Argv[0]) && !runsFile || awaitsScript(c.Argv)
}

// awaitsScript reports whether the next argument would be a shell's script.
func awaitsScript(argv []string) bool { return scriptFlag.MatchString(strings.Join(argv, " ")) }

func isBelfrys(variable string) bool { return strings.HasPrefix(strings.ToUpper(variable), "BELFRY_") }
