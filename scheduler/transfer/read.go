// Package transfer moves jobs in and out. Export writes YAML. An import reads a file into entries,
// plans what each would change, and applies the plan whole or not at all.
package transfer

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
)

// The limits on a file.
const (
	MaxBytes = 32 << 20
	MaxJobs  = 100_000
)

// The formats.
const (
	YAML    = "yaml"
	Crontab = "crontab"
	CronD   = "cron.d"
	XXLJob  = "xxl-job"
	RuoYi   = "ruoyi"
)

var encodings = map[string]encoding.Encoding{
	"utf8":    encoding.Nop,
	"gb18030": simplifiedchinese.GB18030,
	"gbk":     simplifiedchinese.GB18030,
	"utf16":   unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"utf16be": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// contents is what a file holds.
type contents struct {
	entries []entry
	notes   []phrase.Phrase // What does not carry over, and is no one entry's.

	calendars map[string]*calendar.Definition      // By nameKey.
	pools     map[string]*scheduler.PoolDefinition // By nameKey.
}

// entry is one job of a file, as far as the file alone tells.
type entry struct {
	scheduler.Definition
	line   int
	source string // The line itself, in a crontab.
	// atReboot marks a crontab's @reboot line. It stays blocked even if its command is declared.
	atReboot bool
	// running is what the file says of the job's switch, if it says anything.
	running *bool
	former  *scheduler.Definition // Only the group and name of the job that it renames.
	notes   []phrase.Phrase       // What does not carry over as it is.
	faults  []phrase.Phrase       // What blocks it.

	// hasTemplates is set in a file of version 2. In any other, text that looks like a placeholder is none.
	hasTemplates bool

	secrets   []string     // Those that the job had where it was exported.
	arguments []string     // RuoYi's, which fill the handler's params in order.
	freeText  string       // xxl-job's one param.
	script    bool         // Its code is in the file, and Handler only stands for that.
	command   *cronCommand // Handler is then up to the plan.

	// These are of a table's row.
	id       string
	childIDs string        // xxl-job's child_jobid.
	call     *executorCall // It is nil unless xxl-job's executors run it.
}

// foreignDefinition is what a job from another scheduler starts as. There, a missed time is not run
// unless the job says so.
func foreignDefinition() scheduler.Definition {
	d := scheduler.NewDefinition()
	d.Misfire = scheduler.Skip
	return d
}

func (e *entry) note(format string, args ...any) {
	e.notes = append(e.notes, phrase.New(format, args...))
}

func (e *entry) fault(format string, args ...any) {
	e.faults = append(e.faults, phrase.New(format, args...))
}

// blame blocks the entry for each thing that a refusal says.
func (e *entry) blame(refusal *problem.Error) {
	if !refusal.Message.IsZero() {
		e.faults = append(e.faults, refusal.Message)
	}
	for _, field := range refusal.Fields {
		e.fault("%s: %s", field.Name, field.Message)
	}
}

func read(file io.Reader, format, encodingName string) (contents, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	t, isTable := tables[format]
	switch {
	case err != nil:
		return contents{}, err
	case len(data) > MaxBytes:
		return contents{}, TooLarge()
	case bytes.HasPrefix(data, oldWorkbookStart):
		return contents{}, atLine(1, phrase.New("this is an old workbook (.xls), or one with a password: save it as .xlsx without one, or as CSV"))
	case bytes.HasPrefix(data, workbookStart) && isTable:
		return t.readWorkbook(data)
	case bytes.HasPrefix(data, workbookStart):
		return contents{}, atLine(1, phrase.New("this is a workbook or an archive, and not text: for a workbook, choose the format of RuoYi or xxl-job"))
	}
	text, err := decode(data, cmp.Or(strings.TrimSpace(encodingName), "UTF-8"))
	if err != nil {
		return contents{}, err
	}
	if isTable {
		return t.readText(text)
	}
	if format == YAML {
		return readYAML(lineEnds.Replace(text))
	}
	entries, err := readCrontab(lineEnds.Replace(text), format == CronD)
	return contents{entries: entries}, err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func decode(data []byte, name string) (string, error) {
	chosen := encodings[strings.ToLower(strings.ReplaceAll(name, "-", ""))]
	if chosen == nil {
		return "", problem.InField(problem.Invalid, "encoding", "must be one of: %s", "utf-8, gb18030, utf-16")
	}
	data, err := chosen.NewDecoder().Bytes(data)
	if err != nil {
		return "", err
	}
	text := string(bytes.TrimPrefix(data, []byte("\uFEFF")))
	for i, r := range text {
		// A decoder leaves U+FFFD for what it cannot read. In UTF-8 it may have been there all along.
		if r == 0 || r == utf8.RuneError && (chosen != encoding.Nop || !strings.HasPrefix(text[i:], "\uFFFD")) {
			return "", atLine(1+strings.Count(lineEnds.Replace(text[:i]), "\n"),
				phrase.New("the file is not %s text: give the encoding that it was saved in (--encoding gb18030 or utf-16)", strings.ToUpper(name)))
		}
	}
	return text, nil
}

// TooLarge refuses a file of more than MaxBytes.
func TooLarge() error {
	return problem.New(problem.TooLarge, "the file is larger than the limit of %d MiB", MaxBytes>>20)
}

func tooManyJobs() error {
	return problem.New(problem.TooLarge, "the file has more than the limit of 100,000 jobs")
}

func atLine(line int, cause phrase.Phrase) *problem.Error {
	return problem.New(problem.Invalid, "line %d: %s", line, cause)
}

func pastLimit(line int, cause phrase.Phrase) error {
	refusal := atLine(line, cause)
	refusal.Kind = problem.TooLarge
	return refusal
}

// add appends an entry that is within the limit.
func add(entries []entry, e entry) ([]entry, error) {
	if len(entries) == MaxJobs {
		return nil, tooManyJobs()
	}
	if len(entries) == cap(entries) {
		entries = slices.Grow(entries, min(len(entries), MaxJobs-len(entries)))
	}
	return append(entries, e), nil
}
