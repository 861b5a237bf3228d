package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/belfry/belfry/internal/base/phrase"
)

// Language is a language in which a schedule can be described.
type Language string

// The languages. Any other gives English.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// Describe puts the schedule into words, such as "At 09:00, Monday to Friday". Times are those of
// the schedule's zone, which it does not name.
func (s *Schedule) Describe(language Language) string {
	w := s.sentence()
	if language == Chinese {
		return w.zh
	}
	return w.en
}

// Words is [Schedule.Describe] for code that does not know its reader's language.
func (s *Schedule) Words() phrase.Phrase { return s.sentence().phrase() }

func (s *Schedule) words() words {
	var w words
	switch s.spec.Kind {
	case Cron:
		return s.cron.words()
	case After:
		return s.afterWords()
	case Manual:
		return words{"only when run by hand", "仅手动执行"}
	case Once:
		at := s.spec.At.In(s.zone.location)
		return say("once, on %s at %s", "仅一次，%s %s", calendarDate(at), clockAt(at))
	case Rate:
		length := lengthWords(s.spec.Every)
		if unit, isOne := strings.CutPrefix(length.en, "1 "); isOne && !strings.Contains(unit, " ") {
			length = words{unit, strings.TrimPrefix(length.zh, "1")}
		}
		w = say("every %s", "每%s", length)
	case Delay:
		w = say("%s after each run ends", "每次执行结束%s后", lengthWords(s.spec.Every))
	}
	if s.spec.InitialDelay == atOnce {
		w = say("%s, starting as soon as it is enabled", "%s，启用后立即首次执行", w)
	} else if s.spec.InitialDelay != 0 {
		w = say("%s, starting %s after being enabled", "%s，启用%s后首次执行", w, lengthWords(s.spec.InitialDelay))
	}
	return w
}

// More values than this read better as a pattern than as a list.
const mostListed = 4

// words says one thing in both languages. The two order a sentence too differently for a catalogue
// of formats, so each piece is worded twice, side by side.
type words struct{ en, zh string }

func say(en, zh string, args ...any) words {
	enArgs, zhArgs := slices.Clone(args), slices.Clone(args)
	for i, arg := range args {
		if w, ok := arg.(words); ok {
			enArgs[i], zhArgs[i] = w.en, w.zh
		}
	}
	return words{fmt.Sprintf(en, enArgs...), fmt.Sprintf(zh, zhArgs...)}
}

// phrase carries both languages. %.0s prints nothing, and the Chinese format hides the other one.
func (w words) phrase() phrase.Phrase {
	return phrase.New("%[1]s%.0[2]s", w.en, w.zh)
}

// finished capitalises the English, and sets digits apart from Chinese characters.
func (w words) finished() words {
	var zh strings.Builder
	var last rune
	for _, r := range w.zh {
		if unicode.IsDigit(last) && unicode.Is(unicode.Han, r) || unicode.Is(unicode.Han, last) && unicode.IsDigit(r) {
			zh.WriteByte(' ')
		}
		zh.WriteRune(r)
		last = r
	}
	return words{strings.ToUpper(w.en[:1]) + w.en[1:], zh.String()}
}

func list(items []words) words { return join(items, words{" and ", "和"}) }

func join(items []words, conjunction words) (w words) {
	for i, item := range items {
		separator := words{", ", "、"}
		if i == 0 {
			separator = words{}
		} else if i == len(items)-1 {
			separator = conjunction
		}
		w = words{w.en + separator.en + item.en, w.zh + separator.zh + item.zh}
	}
	return w
}

// runs groups rising values into the first and last of each unbroken run.
func runs(values []int) (found [][2]int) {
	for i, value := range values {
		if i > 0 && value == values[i-1]+1 {
			found[len(found)-1][1] = value
		} else {
			found = append(found, [2]int{value, value})
		}
	}
	return found
}

// ranges names rising values, with three or more in a row as one range.
func ranges(values []int, name func(int) words) (items []words) {
	for _, run := range runs(values) {
		switch first, last := run[0], run[1]; last - first {
		case 0:
			items = append(items, name(first))
		case 1:
			items = append(items, name(first), name(last))
		default:
			items = append(items, say("%s to %s", "%s至%s", name(first), name(last)))
		}
	}
	return items
}

// stride gives the one gap between values that are too many to list, or 0 if they are few or uneven.
func stride(values []int) int {
	if len(values) <= mostListed {
		return 0
	}
	step := values[1] - values[0]
	for i, value := range values {
		if value != values[0]+i*step {
			return 0
		}
	}
	return step
}

func digits(n int) words { return words{strconv.Itoa(n), strconv.Itoa(n)} }

func ordinal(n int) words {
	suffix := "th"
	if last := n % 10; 1 <= last && last <= 3 && n/10%10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[last-1]
	}
	return words{strconv.Itoa(n) + suffix, strconv.Itoa(n)}
}

func amount(n int, unit words) words {
	if n == 1 {
		return say("1 %s", "1%s", unit)
	}
	return say("%d %ss", "%d%s", n, unit)
}

func lengthWords(d time.Duration) words {
	var en, zh []string
	add := func(w words) { en, zh = append(en, w.en), append(zh, w.zh) }
	for _, unit := range []struct {
		length, from time.Duration
		name         words
	}{
		{24 * time.Hour, 48 * time.Hour, dayUnit}, // "24 hours" is not "a day" when the clocks change.
		{time.Hour, time.Hour, hourUnit},
		{time.Minute, time.Minute, minuteUnit},
	} {
		// People say "90 seconds" and "90 minutes".
		short := en == nil && d < 2*unit.length && d%unit.length != 0
		if d >= unit.from && !short {
			add(amount(int(d/unit.length), unit.name))
			d %= unit.length
		}
	}
	if d%time.Second != 0 {
		add(say("%g seconds", "%g秒", float64(d.Milliseconds())/1000))
	} else if d != 0 {
		add(amount(int(d/time.Second), secondUnit))
	}
	return words{strings.Join(en, " "), strings.Join(zh, "")}
}

var (
	secondUnit = words{"second", "秒"}
	minuteUnit = words{"minute", "分钟"}
	hourUnit   = words{"hour", "小时"}
	dayUnit    = words{"day", "天"}
)

// clockAt shows seconds only where there are some.
func clockAt(t time.Time) string {
	if t.Second() == 0 && t.Nanosecond() == 0 {
		return t.Format("15:04")
	}
	return t.Format("15:04:05.999")
}

func calendarDate(t time.Time) words {
	return words{t.Format("2 January 2006"), t.Format("2006 年 1 月 2 日")}
}
