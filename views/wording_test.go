package views

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// wordingCalls says which arguments of a function are catalogue keys.
var wordingCalls = map[string][]int{
	"phrase.New": {0}, "phrase.Count": {1, 2}, "problem.New": {1}, "problem.InField": {2},
	"t": {1}, "tn": {2, 3},
	"e.note": {0}, "e.fault": {0}, "r.note": {0}, "r.fault": {0}, // Of an import's entries and rows.
}

// stockHandlers is where descriptions and labels are ours to translate.
var stockHandlers = regexp.MustCompile(`^\.\./scheduler/`)

// wording maps each catalogue key in the source to where it is.
type wording map[string]string

func extractWording(t *testing.T) wording {
	t.Helper()
	found := wording{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != ".." && (entry.Name() == "node_modules" || entry.Name()[0] == '.' || strings.HasSuffix(path, "test")) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			found.read(t, filepath.ToSlash(path), file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func (w wording) read(t *testing.T, path string, file *ast.File) {
	t.Helper()
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			for _, at := range keyArguments(path, node) {
				if text, ok := literal(node.Args[at]); ok {
					w[text] = path
				} else if isWordingCall(node) && !forwards(path) {
					t.Errorf("%s: %s takes a string literal, or it cannot be translated", path, calledName(node))
				}
			}
		case *ast.Field:
			if node.Tag == nil || !stockHandlers.MatchString(path) {
				break
			}
			tag, _ := literal(node.Tag)
			for _, key := range []string{"label", "help"} {
				if text := reflect.StructTag(tag).Get(key); text != "" {
					w[text] = path
				}
			}
		}
		return true
	})
}

// forwards reports whether a file defines wording calls in terms of others.
func forwards(path string) bool {
	return path == "../views/wording.go" || path == "../internal/base/problem/problem.go" || path == "../scheduler/transfer/read.go"
}

func isWordingCall(call *ast.CallExpr) bool { return wordingCalls[calledName(call)] != nil }

func keyArguments(path string, call *ast.CallExpr) []int {
	name := calledName(call)
	switch {
	case isWordingCall(call):
		return wordingCalls[name]
	case name == "job.NewHandler" && stockHandlers.MatchString(path):
		return []int{1}
	case strings.HasSuffix(name, ".Add") && len(call.Args) >= 2:
		// Without types, problem.Fields.Add is told from Header.Add and the like by its receiver's name.
		if receiver := strings.ToLower(name); !strings.Contains(receiver, "header") && !strings.Contains(receiver, "values") && !strings.Contains(receiver, "query") {
			return []int{1}
		}
	}
	return nil
}

func calledName(call *ast.CallExpr) string {
	var name func(ast.Expr) string
	name = func(expr ast.Expr) string {
		switch expr := expr.(type) {
		case *ast.Ident:
			return expr.Name
		case *ast.SelectorExpr:
			return name(expr.X) + "." + expr.Sel.Name
		case *ast.CallExpr:
			return name(expr.Fun) + "()"
		}
		return "?"
	}
	return name(call.Fun)
}

// literal reads a string literal, or a sum of them.
func literal(expr ast.Expr) (string, bool) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(expr.Value)
		return text, err == nil && expr.Kind == token.STRING
	case *ast.BinaryExpr:
		left, leftOK := literal(expr.X)
		right, rightOK := literal(expr.Y)
		return left + right, leftOK && rightOK
	}
	return "", false
}

var verb = regexp.MustCompile(`%(?:\[(\d+)\])?[-+# 0-9.]*(?:\[(\d+)\])?([a-zA-Z%])`)

// arguments maps each argument that a format uses to its verb.
func arguments(format string) map[int]string {
	used, next := map[int]string{}, 1
	for _, match := range verb.FindAllStringSubmatch(format, -1) {
		if match[3] == "%" {
			continue
		}
		if index, err := strconv.Atoi(match[1] + match[2]); err == nil {
			next = index
		}
		used[next] = match[3]
		next++
	}
	return used
}

var letters = regexp.MustCompile(`[a-zA-Z]`)

func TestEverythingIsTranslated(t *testing.T) {
	found := extractWording(t)
	if _, ok := found["Sign in"]; !ok {
		t.Fatal("the source's wording was not found")
	}
	for _, format := range slices.Sorted(maps.Keys(found)) {
		translated, ok := chinese()[format]
		switch {
		case !ok && letters.MatchString(verb.ReplaceAllString(format, "")):
			t.Errorf("missing (%s): %q", found[format], format)
		case ok && (translated == "" || !maps.Equal(arguments(format), arguments(translated))):
			t.Errorf("%q and %q do not take the same arguments", format, translated)
		}
	}
	for format := range chinese() {
		if _, ok := found[format]; !ok {
			t.Errorf("unused: %q", format)
		}
	}
}

func TestFilesAgreeOnEachTranslation(t *testing.T) {
	files, _ := fs.Glob(locales, "locales/zh/*.json")
	for _, file := range files {
		content, _ := locales.ReadFile(file)
		var own map[string]string
		if err := json.Unmarshal(content, &own); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for format, translated := range own {
			if other := chinese()[format]; other != translated {
				t.Errorf("%s has %q for %q, and another file has %q", file, translated, format, other)
			}
		}
	}
}
