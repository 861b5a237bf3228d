package transfer

import (
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/definition"
)

// readLabels takes each value as it was written, so that gpu: yes needs no quotes.
func readLabels(wrong *problem.Fields, node *yaml.Node) scheduler.Labels {
	labels := scheduler.Labels{}
	for key, value := range mapping(wrong, "labels", node) {
		labels[key] = scalar(wrong, "labels."+key, value)
	}
	return labels
}

func readFanOut(wrong *problem.Fields, node *yaml.Node) (f scheduler.FanOut) {
	for key, value := range mapping(wrong, "fan_out", node) {
		name := "fan_out." + strings.ToLower(key)
		var err error
		switch {
		case isNull(value):
		case name == "fan_out.items":
			f.Items, err = readItems(value)
		case name == "fan_out.shards":
			f.Shards, err = readCount(value)
		case name == "fan_out.parallel":
			f.Parallel, err = readCount(value)
		case name == "fan_out.from":
			f.From = scalar(wrong, name, value)
		case name == "fan_out.everywhere":
			f.Everywhere, err = definition.ParseBool(value.Value)
		default:
			err = problem.New(problem.Invalid, "is not a field of a fan-out")
		}
		wrong.Nest(name, err)
	}
	return f
}

func readCount(node *yaml.Node) (int, error) {
	number, err := strconv.Atoi(node.Value)
	if err != nil {
		return 0, problem.New(problem.Invalid, "must be a whole number")
	}
	return number, nil
}

// readItems takes a single value as it was written, so that 007 stays 007, and anything else as its JSON.
func readItems(list *yaml.Node) (definition.Items, error) {
	if list.Kind != yaml.SequenceNode {
		return nil, problem.New(problem.Invalid, "must be a list")
	}
	items := make(definition.Items, len(list.Content))
	for i, node := range list.Content {
		node = target(node)
		if node.Kind == yaml.ScalarNode {
			items[i] = node.Value
			continue
		}
		var value any
		if err := node.Decode(&value); err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, problem.New(problem.Invalid, "has an item that is not text: number %d", i+1)
		}
		items[i] = string(encoded)
	}
	return items, nil
}
