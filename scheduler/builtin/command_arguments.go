package builtin

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// This file turns a job's values, in the struct that paramsStruct made, into arguments and variables.

// textsOf gives the value of the param at an index: a list's items, nothing for an empty text, or else one text.
func textsOf(values any, index int) []string {
	var text string
	switch value := reflect.ValueOf(values).Field(index).Interface().(type) {
	case []string:
		return value
	case string:
		text = strings.ReplaceAll(value, "\r\n", "\n") // A browser ends the lines of a text area so.
	case job.Secret:
		text = value.Reveal()
	case time.Duration:
		text = strconv.FormatFloat(value.Seconds(), 'f', -1, 64)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		text = fmt.Sprint(value)
	}
	if text == "" {
		return nil
	}
	return []string{text}
}

// checkValues refuses what a program would take for an option, or could not be given at all.
func (c Command) checkValues(values any) error {
	var wrong problem.Fields
	for i, p := range c.Params {
		standsAlone := p.isArgument() && !strings.HasSuffix(p.Flag, "=")
		isFreeText := !p.isNumeric() && len(p.Options) == 0
		texts := textsOf(values, i)
		if strings.Contains(strings.Join(texts, ""), "\x00") {
			wrong.Add(p.Name, "must not contain a NUL character")
		}
		if standsAlone && isFreeText && slices.ContainsFunc(texts, func(text string) bool { return strings.HasPrefix(text, "-") }) {
			wrong.Add(p.Name, "must not start with a dash, which the command would take for an option")
		}
	}
	return wrong.Err()
}

func (c Command) argvWith(values any) []string {
	var arguments []string
	for i, p := range c.Params {
		for _, text := range textsOf(values, i) {
			arguments = append(arguments, p.arguments(text)...)
		}
	}
	if len(arguments) > 0 && awaitsScript(c.Argv[:len(c.Argv)-1]) { // The word after the script is $0, and not $1.
		arguments = slices.Insert(arguments, 0, c.Argv[0])
	}
	return slices.Concat(c.Argv, arguments)
}

func (p CommandParam) arguments(text string) []string {
	switch {
	case p.Positional:
		return []string{text}
	case p.Flag == "":
		return nil
	case strings.HasSuffix(p.Flag, "="):
		return []string{p.Flag + text}
	case p.kind() != params.TypeBool:
		return []string{p.Flag, text}
	case text == "true":
		return []string{p.Flag}
	}
	return nil
}

func (c Command) variablesOf(values any) []string {
	variables := make([]string, len(c.Params))
	for i, p := range c.Params {
		variables[i] = p.variable() + "=" + strings.Join(textsOf(values, i), "\n")
	}
	return variables
}
