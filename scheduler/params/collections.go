package params

import (
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
)

// Lists and maps are edited as lines of text. They hold nothing that a trip through the form
// would change: no line break, no space around an entry, no empty item.

func readList(given any) ([]string, error) {
	var entries []any
	switch given := given.(type) {
	case []any:
		entries = given
	case []string:
		return readList(jsonValue(given))
	case string:
		return readList(strings.Split(unixLines(given), "\n"))
	default:
		return nil, problem.New(problem.Invalid, "must be a list of texts")
	}
	items := make([]string, 0, len(entries))
	for i, entry := range entries {
		item, err := readText(entry, false)
		if err != nil {
			return nil, problem.New(problem.Invalid, "item %d must be one line of text", i+1)
		}
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

func readMap(given any) (map[string]string, error) {
	entries := map[string]string{}
	switch given := given.(type) {
	case map[string]any:
		for name, value := range given {
			if err := addEntry(entries, name, value); err != nil {
				return nil, err
			}
		}
	case map[string]string:
		return readMap(jsonValue(given))
	case string:
		for i, line := range strings.Split(unixLines(given), "\n") {
			if strings.TrimSpace(line) == "" {
				continue
			}
			name, value, ok := cutEntry(line)
			if !ok {
				return nil, problem.New(problem.Invalid, "line %d must look like Name: value", i+1)
			}
			if err := addEntry(entries, name, value); err != nil {
				return nil, err
			}
		}
	default:
		return nil, problem.New(problem.Invalid, "must map names to texts")
	}
	return entries, nil
}

const colons = ":：" // The second is a Chinese keyboard's.

func cutEntry(line string) (name, value string, ok bool) {
	at := strings.IndexAny(line, colons)
	if at < 0 {
		return "", "", false
	}
	return line[:at], string([]rune(line[at:])[1:]), true
}

func addEntry(entries map[string]string, name string, given any) error {
	name, err := readText(strings.TrimSpace(name), false)
	if err != nil || name == "" || strings.ContainsAny(name, colons) {
		return problem.New(problem.Invalid, "each entry needs a name of one line, with no colon")
	}
	value, err := readText(given, false)
	if err != nil {
		return problem.New(problem.Invalid, "the value of %.64q must be one line of text", name)
	}
	if _, repeated := entries[name]; repeated {
		return problem.New(problem.Invalid, "has %.64q twice", name)
	}
	entries[name] = strings.TrimSpace(value)
	return nil
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
