package views

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"regexp"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler/schedule"
)

//go:embed locales
var locales embed.FS

// chinese maps English formats to Chinese ones, from every file of locales/zh.
var chinese = sync.OnceValue(func() map[string]string {
	catalogue := map[string]string{}
	files, _ := fs.Glob(locales, "locales/zh/*.json")
	for _, file := range files {
		content, _ := locales.ReadFile(file)
		if err := json.Unmarshal(content, &catalogue); err != nil {
			panic(file + ": " + err.Error())
		}
	}
	return catalogue
})

// flagHint is a remark in brackets that names a command-line flag, which is of no use on a page.
var flagHint = regexp.MustCompile(` ?[(（]--[a-z][^)）%]*[)）]`)

var pageCatalogues = sync.OnceValue(func() map[schedule.Language]map[string]string {
	english, translations := map[string]string{}, map[string]string{}
	for format, translated := range chinese() {
		translations[format] = translated
		if flagHint.MatchString(format) {
			english[format], translations[format] = flagHint.ReplaceAllString(format, ""), flagHint.ReplaceAllString(translated, "")
		}
	}
	return map[schedule.Language]map[string]string{schedule.English: english, schedule.Chinese: translations}
})

// Catalogue gives the wording of pages in the viewer's language.
func (v *Viewer) Catalogue() map[string]string { return pageCatalogues()[v.Language] }

// CatalogueOf gives the translations into a language.
func CatalogueOf(language schedule.Language) map[string]string {
	if language == schedule.Chinese {
		return chinese()
	}
	return nil
}

// t translates a format, which must be a string literal for the catalogue's test to find it.
func t(ctx context.Context, format string, args ...any) string {
	return say(ctx, phrase.New(format, args...))
}

// tn is t with a singular and a plural. It does not add n to args.
func tn[N int | int64](ctx context.Context, n N, one, other string, args ...any) string {
	return say(ctx, phrase.Count(n, one, other, args...))
}

func say(ctx context.Context, p phrase.Phrase) string {
	return p.In(ViewerOf(ctx).Catalogue())
}

// known translates text from outside, such as a stock handler's label, if the catalogue has it.
func known(ctx context.Context, text string) string {
	if translated, ok := ViewerOf(ctx).Catalogue()[text]; ok {
		return translated
	}
	return text
}

// sentence capitalises a message that was worded to follow a colon.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// either picks a value where a template has no room for an if.
func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
