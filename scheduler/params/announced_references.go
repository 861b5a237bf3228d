package params

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
)

// These bound a schema with its references written out. A few lines of references to references could
// otherwise make one check of params take years.
const (
	mostSchemaValues = 50_000
	deepestSchema    = 64
)

// checkReferences refuses a schema that refers to anything outside itself, or that has no end.
func checkReferences(document map[string]any) error {
	if hasHugeExponent(document) {
		return problem.New(problem.Invalid, "has a number that is out of range")
	}
	visited := 0
	var visit func(value any, depth int) error
	visit = func(value any, depth int) error {
		visited++
		if visited > mostSchemaValues || depth > deepestSchema {
			return problem.New(problem.Invalid, "is too large or too deep with its references written out, or refers to itself")
		}
		inside, _ := value.([]any)
		if object, isObject := value.(map[string]any); isObject {
			target, err := referenceOf(document, object, depth == 0)
			if err != nil {
				return err
			}
			inside = append(slices.Collect(maps.Values(object)), target)
		}
		for _, inner := range inside {
			if err := visit(inner, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(document, 0)
}

// referenceOf returns what an object's $ref points at, or nil if it has none.
func referenceOf(document, object map[string]any, isRoot bool) (any, error) {
	for _, keyword := range []string{"$id", "$dynamicRef", "$recursiveRef"} {
		if _, has := object[keyword].(string); has && (!isRoot || keyword != "$id") {
			return nil, problem.New(problem.Invalid, "uses %s, and only a $ref such as #/$defs/name can refer to a part of it", keyword)
		}
	}
	reference, has := object["$ref"].(string)
	if !has {
		return nil, nil
	}
	target := follow(document, reference)
	if target == nil {
		return nil, problem.New(problem.Invalid, "refers to %.100q, which is no part of it. Nothing is fetched: put that under $defs", reference)
	}
	return target, nil
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// follow returns the part of a document that a reference such as #/$defs/name points at, or nil.
func follow(document map[string]any, reference string) any {
	pointer, err := url.PathUnescape(reference)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	var at any = document
	for _, step := range steps[1:] {
		object, _ := at.(map[string]any)
		list, _ := at.([]any)
		at = object[pointerEscapes.Replace(step)]
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(list) {
			at = list[index]
		}
	}
	return at
}

// standsFor gives what a schema refers to, and the only one of its alternatives that is not null. Generators write optional params so.
func standsFor(document, own map[string]any) (schemas []any) {
	if reference, has := own["$ref"].(string); has {
		schemas = append(schemas, follow(document, reference))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		listed, _ := own[keyword].([]any)
		notNull := slices.DeleteFunc(slices.Clone(listed), func(one any) bool {
			keywords, _ := one.(map[string]any)
			return keywords["type"] == "null"
		})
		if len(notNull) == 1 {
			schemas = append(schemas, notNull[0])
		}
	}
	return schemas
}

// flatten gives a schema's keywords together with those of the one schema that it stands for.
func flatten(document map[string]any, schema any) map[string]any {
	own, _ := schema.(map[string]any)
	bases := standsFor(document, own)
	if allOf, _ := own["allOf"].([]any); len(allOf) == 1 {
		bases = append(bases, allOf[0])
	}
	flat := map[string]any{}
	for _, base := range bases {
		maps.Copy(flat, flatten(document, base))
	}
	maps.Copy(flat, own)
	types, _ := flat["type"].([]any)
	if notNull := slices.DeleteFunc(slices.Clone(types), func(one any) bool { return one == "null" }); len(notNull) == 1 {
		flat["type"] = notNull[0]
	}
	return flat
}
