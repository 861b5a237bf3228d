package transfer

import (
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/base/problem"
)

// These functions read single YAML nodes, and add to wrong where a node is not of the expected kind.

func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// scalar is a value as it was written, so that 007 and 1.10 stay as they are.
func scalar(wrong *problem.Fields, field string, node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode {
		wrong.Add(field, "must be a single value")
	}
	if isNull(node) {
		return ""
	}
	return node.Value
}

// mapping gives a mapping's values by key, with those that it merges in.
func mapping(wrong *problem.Fields, field string, node *yaml.Node) map[string]*yaml.Node {
	node = target(node)
	if node.Kind != yaml.MappingNode {
		wrong.Add(field, "must be lines of key: value")
		return nil
	}
	values := make(map[string]*yaml.Node, len(node.Content)/2)
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		switch key, value := target(pair[0]), target(pair[1]); {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case values[key.Value] != nil:
			wrong.Add(field+"."+key.Value, "is given twice")
		default:
			values[key.Value] = value
		}
	}
	for _, other := range merged {
		for key, value := range mapping(wrong, field, other) {
			if values[key] == nil {
				values[key] = value
			}
		}
	}
	return values
}

// paramValue is a single value, or a list or map of texts, which is all that a param can be.
func paramValue(wrong *problem.Fields, field string, node *yaml.Node) any {
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = scalar(wrong, field, target(item))
		}
		return items
	case node.Kind == yaml.MappingNode:
		values := map[string]any{}
		for name, value := range mapping(wrong, field, node) {
			values[name] = scalar(wrong, field+"."+name, value)
		}
		return values
	case tag == "!!null":
		return nil
	case tag == "!!bool" && (node.Value == "true" || node.Value == "false"):
		return node.Value == "true"
	case (tag == "!!int" || tag == "!!float") && jsonNumber.MatchString(node.Value):
		return json.Number(node.Value)
	}
	return node.Value
}
