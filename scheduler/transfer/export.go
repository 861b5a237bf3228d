package transfer

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

// Export writes the dynamic jobs among the chosen ids, or all for none, as YAML. The same jobs always give the
// same bytes. What only editors may see is masked for other callers. A job that a newer version
// stored is only named in a comment, because importing a part of it would lose the rest.
func Export(ctx context.Context, s *scheduler.Scheduler, chosen []string, to io.Writer) error {
	ids := make([]scheduler.ID, len(chosen))
	for i, text := range chosen {
		var err error
		if ids[i], err = scheduler.ParseID(text); err != nil {
			return err
		}
	}
	// The buffer keeps its first error, and holds back the heading until the database has answered.
	out, before := bufio.NewWriter(to), "\n"
	_, _ = out.WriteString("version: 2\njobs:")
	var leftOut []string
	calendars, pools := map[string]bool{}, map[string]bool{}
	err := s.EachDynamicJob(ctx, ids, func(j scheduler.Portable) error {
		if j.Newer {
			leftOut = append(leftOut, j.Group+"/"+j.Name)
			return nil
		}
		_, _ = out.WriteString(before)
		before = ""
		calendars[nameKey(j.Schedule.Calendar)] = true
		pools[nameKey(j.Pool)] = true
		return writeYAML(out, &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{jobNode(j)}})
	})
	if err != nil {
		return err
	}
	if before != "" {
		_, _ = out.WriteString(" []\n")
	}
	if err := exportPools(ctx, s, pools, out); err != nil {
		return err
	}
	if err := exportCalendars(ctx, s, calendars, out); err != nil {
		return err
	}
	for _, name := range leftOut {
		_, _ = fmt.Fprintf(out, "# %q is left out: a newer version of Belfry stored it, so export it from a node of that version.\n", name)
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
	job := &yaml.Node{Kind: yaml.MappingNode}
	put := func(key string, value any) { job.Content = append(job.Content, valueNode(key), valueNode(value)) }
	for _, field := range j.Stated() {
		if field.Name == "schedule" && len(j.Secrets) > 0 {
			put("secrets", j.Secrets) // They are params, so they follow the others.
		}
		put(field.Name, field.Value(&j.Definition))
	}
	put("enabled", j.Enabled)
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
		node.SetString(value)
		if needsEscapes.MatchString(value) || oldYAMLValue.MatchString(value) {
			node.Style = yaml.DoubleQuotedStyle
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
	case nil, bool, int, int64, float64, json.Number:
		node.Kind, node.Value = yaml.ScalarNode, fmt.Sprint(value)
	default:
		return jsonNode(value)
	}
	return node
}

// jsonNode writes a value that has parts, such as a schedule, as the API has it. The parts go by
// name, except that a kind leads and a zone comes last.
func jsonNode(value any) *yaml.Node {
	encoded, _ := json.Marshal(value) // Every field of a job encodes.
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var plain any
	_ = decoder.Decode(&plain)
	node := valueNode(plain)
	if node.Kind == yaml.MappingNode {
		rank := map[string]int{"kind": -1, "zone": 1}
		pairs := slices.Collect(slices.Chunk(node.Content, 2))
		slices.SortStableFunc(pairs, func(a, b []*yaml.Node) int { return rank[a[0].Value] - rank[b[0].Value] })
		node.Content = slices.Concat(pairs...)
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
