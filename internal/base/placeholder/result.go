package placeholder

import "strings"

const (
	resultPrefix = "result:"
	// longestResult has room for a group and a name of 128 characters each, in any script.
	longestResult = 1100
)

// resultAt reads the ${result:NAME} with which a text starts.
func resultAt(text string) (piece, bool) {
	rest, opens := strings.CutPrefix(text, opening+resultPrefix)
	if !opens {
		return piece{}, false
	}
	name, _, closes := strings.Cut(rest[:min(len(rest), longestResult)], "}")
	if !closes || strings.TrimSpace(name) == "" || strings.Contains(name, opening) {
		return piece{}, false
	}
	found := piece{typed: opening + resultPrefix + name + "}", result: strings.TrimSpace(name)}
	found.fill = func(scope *Scope) string { return scope.Results[found.result] }
	return found, true
}

// ResultsIn lists the names of the jobs whose results a template refers to.
func ResultsIn(template string) (names []string) {
	for _, p := range parse(template) {
		if p.result != "" {
			names = append(names, p.result)
		}
	}
	return names
}

// IsResultName reports whether a name can stand in ${result:NAME}.
func IsResultName(name string) bool {
	found, _ := resultAt(resultReference(name))
	return name != "" && found.result == name
}

// RenameResults rewrites each ${result:NAME} of a template whose name is a key of newNames.
func RenameResults(template string, newNames map[string]string) string {
	var renamed strings.Builder
	for _, p := range parse(template) {
		if newName, found := newNames[p.result]; found {
			p.typed = resultReference(newName)
		}
		renamed.WriteString(p.typed)
	}
	return renamed.String()
}

func resultReference(name string) string { return opening + resultPrefix + name + "}" }
