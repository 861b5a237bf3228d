package params

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/suggest"
)

var (
	paramName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)
	tagKey    = regexp.MustCompile(`(\w+):"(?:[^"\\]|\\.)*"`)
	knownTags = []string{"label", "help", "required", "default", "options", "min", "max", "multiline", "masked", "credentials", "sentto"}
)

// Of reads the schema from a struct's tags. Each check is a further rule, given the struct after
// its own Validate. The errors are all the struct's mistakes.
func Of(structType reflect.Type, checks ...func(params any) error) (*Schema, []error) {
	if structType.Kind() != reflect.Struct {
		return nil, []error{fmt.Errorf("params must be a struct, not %s; use struct{} for none", structType)}
	}
	schema := &Schema{Fields: []Field{}, structType: structType, checks: checks}
	var mistakes []error
	for _, member := range reflect.VisibleFields(structType) {
		if member.Anonymous && member.Type.Kind() == reflect.Pointer {
			return nil, []error{fmt.Errorf("field %s: embed the struct itself, not a pointer", member.Name)}
		}
		promotes := member.Anonymous && member.Type.Kind() == reflect.Struct
		if promotes || !member.IsExported() || member.Tag.Get("json") == "-" {
			continue
		}
		field, errs := readField(member)
		if _, taken := schema.Field(field.Name); taken {
			errs = append(errs, fmt.Errorf("another field is also named %q", field.Name))
		}
		for _, err := range errs {
			mistakes = append(mistakes, fmt.Errorf("field %s: %w", member.Name, err))
		}
		schema.Fields = append(schema.Fields, field)
		schema.indexes = append(schema.indexes, member.Index)
	}
	for _, field := range schema.Fields {
		for _, name := range field.SentTo {
			if target, ok := schema.Field(name); !ok || target.Type == TypeSecret {
				mistakes = append(mistakes, fmt.Errorf("param %s: tag sentto: %q is not a param, or is a secret", field.Name, name))
			}
		}
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	return schema, nil
}

func readField(member reflect.StructField) (Field, []error) {
	tag := member.Tag
	mistakes := misspeltTags(tag)
	flag := func(key string) bool {
		set, err := strconv.ParseBool(cmp.Or(tag.Get(key), "false"))
		if err != nil {
			mistakes = append(mistakes, fmt.Errorf("tag %s: must be true or false", key))
		}
		return set
	}
	name, _, _ := strings.Cut(tag.Get("json"), ",")
	field := Field{
		Name:     cmp.Or(name, member.Name),
		Label:    cmp.Or(tag.Get("label"), member.Name),
		Help:     tag.Get("help"),
		Type:     typeOf(member.Type),
		Required: flag("required"),
		Default:  tag.Get("default"),
		Options:  commaSeparated(tag.Get("options")),
		Min:      tag.Get("min"),
		Max:      tag.Get("max"),
		SentTo:   commaSeparated(tag.Get("sentto")),
	}
	field.Credentials = flag("credentials")
	field.ShowsHost = tag.Get("masked") == "url"
	field.Masked = field.ShowsHost || flag("masked") || field.Credentials
	multiline := flag("multiline")
	switch {
	case field.Type == "":
		return field, append(mistakes, fmt.Errorf("%s is not a type of param: use string, bool, a number, "+
			"time.Duration, []string, map[string]string or job.Secret", member.Type))
	case field.Type == TypeString && len(field.Options) > 0:
		field.Type = TypeChoice
	case field.Type == TypeString && multiline:
		field.Type = TypeText
	case field.Type == TypeList || field.Type == TypeMap:
		field.Default = strings.Join(commaSeparated(field.Default), "\n")
	case reflect.Zero(member.Type).CanUint():
		field.Min = cmp.Or(field.Min, "0")
	}
	if multiline && field.Type != TypeText {
		mistakes = append(mistakes, errors.New("tag multiline: only a string without options can have it"))
	}
	return field, append(mistakes, field.contradictions()...)
}

func typeOf(t reflect.Type) Type {
	zero := reflect.Zero(t)
	switch {
	case t == reflect.TypeFor[Secret]():
		return TypeSecret
	case t == reflect.TypeFor[time.Duration]():
		return TypeDuration
	case t.Kind() == reflect.String:
		return TypeString
	case t.Kind() == reflect.Bool:
		return TypeBool
	case zero.CanInt(), zero.CanUint():
		return TypeInteger
	case zero.CanFloat():
		return TypeNumber
	case t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[string]():
		return TypeList
	case t.Kind() == reflect.Map && t.ConvertibleTo(reflect.TypeFor[map[string]string]()):
		return TypeMap
	}
	return ""
}

// contradictions finds tags that do not suit the field's type, or each other.
func (f Field) contradictions() []error {
	var mistakes []error
	refuse := func(wrong bool, message string) {
		if wrong {
			mistakes = append(mistakes, errors.New(message))
		}
	}
	refuse(!paramName.MatchString(f.Name), "tag json: a name has only letters, digits, _ and -")
	refuse(len(f.Options) > 0 && f.Type != TypeChoice, "tag options: only a string can have it")
	refuse(len(f.SentTo) > 0 && !f.Credentials && !slices.Contains([]Type{TypeSecret, TypeString, TypeText}, f.Type),
		"tag sentto: only a job.Secret, a string or a map with credentials can have it")
	refuse(f.ShowsHost && f.Type != TypeString, "tag masked: only a string of one line can be a url")
	refuse(f.Credentials && f.Type != TypeMap, "tag credentials: only a map can have it")
	refuse(f.Default != "" && (f.Type == TypeSecret || f.Masked), "tag default: everyone can read a default, so a secret or masked param has none")
	refuse(f.Required && f.Type == TypeBool, "tag required: a bool always has a value")
	refuse(f.Min+f.Max != "" && (f.Type == TypeBool || f.Type == TypeChoice), "tags min and max: a bool or a choice has no bounds")

	least, minErr := f.bound(cmp.Or(f.Min, "0"))
	most, maxErr := f.bound(cmp.Or(f.Max, "0"))
	if minErr != nil {
		mistakes = append(mistakes, fmt.Errorf("tag min: %w", minErr))
	}
	if maxErr != nil {
		mistakes = append(mistakes, fmt.Errorf("tag max: %w", maxErr))
	}
	if minErr != nil || maxErr != nil {
		return mistakes
	}
	refuse(f.Min != "" && f.Max != "" && least > most, "tag min: is above max")
	if f.Default != "" {
		if _, err := f.read(f.Default); err != nil {
			mistakes = append(mistakes, fmt.Errorf("tag default: %w", err))
		}
	}
	return mistakes
}

// misspeltTags leaves other libraries' tags alone: only a near miss of one of ours is a mistake.
func misspeltTags(tag reflect.StructTag) []error {
	var mistakes []error
	for _, match := range tagKey.FindAllStringSubmatch(string(tag), -1) {
		key := match[1]
		meant, near := suggest.Closest(key, knownTags)
		foreign := len(key) <= 4 && !sameLetters(key, meant) // Short words such as "xml" are near by chance.
		if near && meant != key && !foreign {
			mistakes = append(mistakes, fmt.Errorf("unknown tag %s; did you mean %s?", key, meant))
		}
	}
	return mistakes
}

func sameLetters(a, b string) bool {
	sorted := func(word string) []rune { return slices.Sorted(slices.Values([]rune(strings.ToLower(word)))) }
	return slices.Equal(sorted(a), sorted(b))
}

func commaSeparated(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
