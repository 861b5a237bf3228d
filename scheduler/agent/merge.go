package agent

import (
	"encoding/json"
	"slices"
	"strings"
)

// object is a JSON object. Messages are kept as these, because providers add fields of their own
// and refuse a conversation that comes back without them.
type object = map[string]any

// streamed is a string that comes in pieces.
type streamed struct{ strings.Builder }

// MarshalJSON writes the string so far.
func (s *streamed) MarshalJSON() ([]byte, error) { return json.Marshal(s.String()) }

// textOf is empty for a value that is no string.
func textOf(value any) string {
	if s, ok := value.(*streamed); ok {
		return s.String()
	}
	text, _ := value.(string)
	return text
}

var (
	// labels say what a piece belongs to. Servers may repeat them in each.
	labels = []string{"role", "id", "type", "name", "format"}
	// prose is where a piece that equals all before it is still new, as the second "ha" of "haha".
	prose = []string{"content", "text", "arguments", "reasoning_content", "reasoning", "thinking", "summary", "refusal"}
)

// merge adds a piece of a streamed object to what has come of it.
func merge(whole, piece object) {
	for key, value := range piece {
		switch value := value.(type) {
		case nil:
		case string:
			mergeText(whole, key, value)
		case object:
			inner, ok := whole[key].(object)
			if !ok {
				inner = object{}
			}
			merge(inner, value)
			whole[key] = inner
		case []any:
			items, _ := whole[key].([]any)
			whole[key] = mergeItems(items, value)
		default:
			whole[key] = value
		}
	}
}

func mergeText(whole object, key, piece string) {
	text, ok := whole[key].(*streamed)
	if !ok {
		text = &streamed{}
		whole[key] = text
	}
	repeats := slices.Contains(labels, key) && text.Len() > 0 || !slices.Contains(prose, key) && text.String() == piece
	if !repeats {
		text.WriteString(piece)
	}
}

// mergeItems appends the pieces of a list, but for those that go on with its last item.
func mergeItems(items, pieces []any) []any {
	if items == nil {
		items = []any{} // An empty list goes back as one, and not as null.
	}
	for _, value := range pieces {
		piece, isObject := value.(object)
		if !isObject {
			items = append(items, value)
			continue
		}
		if len(items) == 0 || !continues(items[len(items)-1], piece) {
			items = append(items, object{})
		}
		merge(items[len(items)-1].(object), piece)
	}
	return items
}

// continues reports whether a piece is more of a block of text or of thought. A block ends with its signature.
func continues(last any, piece object) bool {
	block, ok := last.(object)
	if !ok || textOf(block["signature"]) != "" || textOf(block["type"]) != textOf(piece["type"]) {
		return false
	}
	index, _ := block["index"].(json.Number)
	pieceIndex, _ := piece["index"].(json.Number)
	return index == pieceIndex && slices.ContainsFunc(prose, func(key string) bool { return block[key] != nil })
}
