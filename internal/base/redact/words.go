package redact

import (
	"encoding/base64"
	"encoding/hex"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/belfry/belfry/internal/base/seal"
)

const (
	// pieceLength is how many bytes a word must share with a hidden one to count as a quote of it.
	pieceLength = 6
	// shortestEncoded is the shortest hidden word that is looked for inside another word, or inside base64 or hex.
	shortestEncoded = 4
)

// Words hides all that a text may have taken from some values, without guessing which parts of them
// are secret: each of their words, the path of any URL, and anything that looks like a token. A nil
// one hides nothing.
type Words struct {
	whole  map[string]bool
	pieces map[string]bool
	ends   map[string]bool // The starts and ends of words that are too short to be pieces.
	open   []string
}

// NewWords is nil if there are no values. The open texts, such as a request's host, always stay readable.
func NewWords(values, open []string) *Words {
	if len(values) == 0 {
		return nil
	}
	w := &Words{whole: map[string]bool{}, pieces: map[string]bool{}, ends: map[string]bool{}, open: open}
	for _, value := range values {
		for _, r := range readings(value) {
			folded := fold(r.text)
			for word := range runsOf(folded, isWordPart) {
				w.add(folded[word.start:word.end])
			}
		}
	}
	return w
}

func (w *Words) add(word string) {
	if w.whole[word] {
		return
	}
	w.whole[word] = true
	for at := 0; at+pieceLength <= len(word); at++ {
		w.pieces[word[at:at+pieceLength]] = true
	}
	for length := 1; length < min(pieceLength, len(word)); length++ {
		w.ends[word[:length]], w.ends[word[len(word)-length:]] = true, true
	}
}

func isWordPart(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) || r > 0xFFFF
}

func isBase64(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '+' || r == '/' || r == '-' || r == '_'
}

// runsOf gives each longest stretch of the characters that belong.
func runsOf(text string, belongs func(rune) bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		start := -1
		for at, char := range text {
			switch inside := belongs(char); {
			case inside && start < 0:
				start = at
			case !inside && start >= 0:
				if !yield(span{start, at}) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(span{start, len(text)})
		}
	}
}

var (
	// A redirect can lead to a path that none of the values has, and that is as private as they are.
	urlPath    = regexp.MustCompile(`://[^\s/?#"'<>]*[/?#]([^\s"<>]*[^\s"<>,.:])`)
	httpStatus = regexp.MustCompile(`HTTP (\d{3}) ?`)
)

// Replace puts a mark in place of all that is hidden.
func (w *Words) Replace(text, mark string) string {
	if w == nil {
		return text
	}
	var hidden []span
	for _, r := range readings(text) {
		for _, found := range w.find(r.text) {
			hidden = append(hidden, r.source(found))
		}
	}
	if len(hidden) == 0 {
		return text
	}
	open := w.openBytes(text)
	hidden = slices.DeleteFunc(hidden, func(s span) bool { return !slices.Contains(open[s.start:s.end], false) })
	// The punctuation between two hidden words may be part of a password.
	return replace(text, hidden, mark, func(between string) bool {
		all := readings(between)
		return !strings.ContainsFunc(all[len(all)-1].text, func(r rune) bool { return unicode.IsSpace(r) || isWordPart(r) })
	})
}

// openBytes flags the open texts, and the HTTP statuses.
func (w *Words) openBytes(text string) []bool {
	open := make([]bool, len(text))
	flag := func(start, end int) {
		for at := start; at < end; at++ {
			open[at] = true
		}
	}
	for _, known := range w.open {
		for at := 0; known != "" && strings.Contains(text[at:], known); at += len(known) {
			at += strings.Index(text[at:], known)
			flag(at, at+len(known))
		}
	}
	for _, match := range httpStatus.FindAllStringSubmatchIndex(text, -1) {
		code, _ := strconv.Atoi(text[match[2]:match[3]]) // It is three digits.
		end := match[1]
		if strings.HasPrefix(text[end:], http.StatusText(code)) {
			end += len(http.StatusText(code))
		}
		flag(match[0], end)
	}
	return open
}

func (w *Words) find(text string) (spans []span) {
	folded := fold(text)
	for word := range runsOf(folded, isWordPart) {
		letters := folded[word.start:word.end]
		if w.quotes(letters) || besideCut(folded, word) && w.ends[letters] {
			spans = append(spans, word)
		}
	}
	for run := range runsOf(text, isBase64) {
		if w.isOpaque(text[run.start:run.end]) {
			spans = append(spans, run)
		}
	}
	for _, match := range urlPath.FindAllStringSubmatchIndex(text, -1) {
		spans = append(spans, span{match[2], match[3]})
	}
	return spans
}

// quotes reports whether a folded word is a hidden one, or has a part of one in it.
func (w *Words) quotes(word string) bool {
	if w.whole[word] {
		return true
	}
	for at := 0; at+pieceLength <= len(word); at++ {
		if w.pieces[word[at:at+pieceLength]] {
			return true
		}
	}
	// A short code, such as a PIN, may be joined to other letters. Short words without digits are in many others by chance.
	for length := shortestEncoded; length < pieceLength && hasDigit(word); length++ {
		for at := 0; at+length <= len(word); at++ {
			if part := word[at : at+length]; w.whole[part] && hasDigit(part) {
				return true
			}
		}
	}
	return false
}

func besideCut(text string, word span) bool {
	before, after := text[:word.start], strings.TrimPrefix(text[word.end:], "\uFFFD")
	return strings.HasPrefix(after, "…") || strings.HasPrefix(after, "...") || strings.HasSuffix(before, "…") || strings.HasSuffix(before, "...")
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")

// isOpaque reports whether a run looks like a token, or is the base64 or hex of something hidden.
func (w *Words) isOpaque(run string) bool {
	if len(run) < shortestEncoded || !hasDigit(run) && run[1:] == strings.ToLower(run[1:]) {
		return false
	}
	if seal.LooksRandom(run) {
		return true
	}
	run = toStandardBase64.Replace(run)
	// The encoded part may start anywhere in the run. Each decoder gives what it read before any fault.
	for skip := range 4 {
		decoded, _ := base64.RawStdEncoding.DecodeString(run[skip:])
		if w.isQuotedIn(string(decoded)) {
			return true
		}
	}
	for digits := range runsOf(run, func(r rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, r) }) {
		for skip := 0; skip < 2 && digits.end-digits.start >= shortestEncoded; skip++ {
			decoded, _ := hex.DecodeString(run[digits.start+skip : digits.end])
			if w.isQuotedIn(string(decoded)) {
				return true
			}
		}
	}
	return false
}

// isQuotedIn looks through decoded bytes. Most runs decode to noise, in which a very short word proves nothing.
func (w *Words) isQuotedIn(decoded string) bool {
	folded := fold(decoded)
	isText := !strings.ContainsFunc(folded, func(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsPrint(r) })
	for word := range runsOf(folded, isWordPart) {
		length := word.end - word.start
		if (length >= shortestEncoded || isText && (length == len(folded) || len(folded) >= pieceLength)) && w.quotes(folded[word.start:word.end]) {
			return true
		}
	}
	return false
}
