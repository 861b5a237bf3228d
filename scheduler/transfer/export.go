package transfer

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Export writes the dynamic jobs among the chosen ids, or all for none, as YAML. The same jobs always give the
// same bytes. Unless mayEdit, what only editors may see is masked.
func Export(ctx context.Context, s *scheduler.Scheduler, chosen []string, mayEdit bool, to io.Writer) error {
	ids := make([]scheduler.ID, len(chosen))
	for i, text := range chosen {
		var err error
		if ids[i], err = scheduler.ParseID(text); err != nil {
			return err
		}
	}
	handlers, err := handlersOf(ctx, s)
	if err != nil {
		return err
	}
	// The buffer keeps its first error, and holds back the heading until the database has answered.
	out, before := bufio.NewWriter(to), "\n"
	_, _ = out.WriteString("version: 1\njobs:")
	err = s.EachDynamicJob(ctx, ids, func(j scheduler.Portable) error {
		schema := handlers[j.Handler].Params
		if schema != nil {
			j.Params, _ = schema.Split(j.Params) // A param may have become a secret since it was stored.
		}
		if !mayEdit {
			j.Params = schema.Masked(j.Params)
		}
		_, _ = out.WriteString(before)
		before = ""
		return writeYAML(out, &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{jobNode(j)}})
	})
	if err != nil {
		return err
	}
	if before != "" {
		_, _ = out.WriteString(" []\n")
	}
	return out.Flush()
}

func writeYAML(to io.Writer, value any) error {
	encoder := yaml.NewEncoder(to)
	encoder.SetIndent(2)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return encoder.Close()
}

// jobNode leaves out what is at its default.
func jobNode(j scheduler.Portable) *yaml.Node {
	job, usual := &yaml.Node{Kind: yaml.MappingNode}, scheduler.NewDefinition()
	if usual.Misfire = scheduler.Skip; j.Schedule.Kind == schedule.Once {
		usual.Misfire = scheduler.FireOnce
	}
	put := func(wanted bool, key string, value any) {
		if wanted {
			job.Content = append(job.Content, valueNode(key), valueNode(value))
		}
	}
	put(true, "name", j.Name)
	put(true, "group", j.Group)
	put(j.Description != "", "description", j.Description)
	put(true, "handler", j.Handler)
	put(len(j.Params) > 0, "params", j.Params)
	put(len(j.Secrets) > 0, "secrets", j.Secrets)
	put(true, "schedule", j.Schedule)
	put(j.Overlap != usual.Overlap, "overlap", string(j.Overlap))
	put(j.Misfire != usual.Misfire, "misfire", string(j.Misfire))
	put(j.Takeover != usual.Takeover, "takeover", j.Takeover)
	put(j.MaxRetries != 0, "max_retries", j.MaxRetries)
	put(j.RetryInterval != usual.RetryInterval, "retry_interval", j.RetryInterval)
	put(j.Backoff != usual.Backoff, "backoff", string(j.Backoff))
	put(j.Timeout != 0, "timeout", j.Timeout)
	put(j.ExpectedDuration != 0, "expected_duration", j.ExpectedDuration)
	put(true, "enabled", j.Enabled)
	return job
}

var (
	// needsEscapes is text that would not come back the same from a block, or from an editor.
	needsEscapes = regexp.MustCompile(`^\s|\n\n$|[^\n\pL\pM\pN\pP\pS ]`)
	// oldYAMLValue is text that a YAML 1.1 tool would take for a boolean, a time or a merge.
	oldYAMLValue = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|<<|[\d:]+)$`)
)

func valueNode(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	switch value := value.(type) {
	case string:
		if node.SetString(value); needsEscapes.MatchString(value) || oldYAMLValue.MatchString(value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case time.Duration:
		return valueNode(duration.Format(value))
	case schedule.Spec:
		var parts map[string]string
		encoded, _ := value.MarshalJSON() // It is strings alone.
		_ = json.Unmarshal(encoded, &parts)
		for key := range strings.FieldsSeq("kind cron dialect every initial_delay at zone") {
			if parts[key] != "" {
				node.Content = append(node.Content, valueNode(key), valueNode(parts[key]))
			}
		}
	case params.Values:
		return valueNode(map[string]any(value))
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, valueNode(key), valueNode(value[key]))
		}
	case []any:
		return listNode(value)
	case []string:
		return listNode(value)
	default: // A number or a boolean.
		node.Kind, node.Value = yaml.ScalarNode, fmt.Sprint(value)
	}
	return node
}

func listNode[T any](items []T) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		node.Content = append(node.Content, valueNode(item))
	}
	return node
}
