package transfer

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/belfry/belfry/internal/base/phrase"
)

// The parser builds a whole document before it gives any of it, at up to 150 times its size. So each
// item of the list of jobs is made a document of its own. Anchors last from one to the next.
type yamlStream struct {
	decoder *yaml.Decoder
	jobs    int   // How many documents after the first are items of the list.
	added   []int // The lines that were added, as the parser numbers them.

	sizes    map[*yaml.Node]int // The size of each anchored node, with its aliases written out.
	kept     int                // How many nodes anchors keep in memory.
	expanded int                // How many bytes aliases have stood for.
}

const (
	// maxNodes bounds what is in memory at once: one document, or all that has an anchor.
	maxNodes = 400_000
	// nodeBytes is what a node would take to write out, besides its text.
	nodeBytes = 4
)

var jobsKey = regexp.MustCompile(`^["']?(?i:jobs)["']?\s*:\s*(#.*)?\s*$`)

func newYAMLStream(text string) (*yamlStream, error) {
	s := &yamlStream{sizes: map[*yaml.Node]int{}}
	var parts []io.Reader
	var number, offset, cutAt, marks int
	var inList bool
	var indent string
	cut := func() {
		parts = append(parts, strings.NewReader(text[cutAt:offset]), strings.NewReader("---\n"))
		s.added, cutAt, marks = append(s.added, number+len(s.added)), offset, 0
	}
	for line := range strings.Lines(text) {
		number++
		content := strings.TrimLeft(line, " ")
		margin := line[:len(line)-len(content)]
		isItem := strings.HasPrefix(content, "- ") || content == "-\n"
		switch trimmed := strings.TrimSpace(content); {
		case trimmed == "" || trimmed[0] == '#':
		case !inList:
			inList = s.jobs == 0 && margin == "" && jobsKey.MatchString(line)
		case isItem && (s.jobs == 0 || margin == indent):
			s.jobs++
			if s.jobs > MaxJobs {
				return nil, tooManyJobs()
			}
			indent = margin
			cut()
		case s.jobs == 0:
			inList = false
		case margin == "" && !strings.ContainsAny(content[:1], "\t]}"):
			inList = false
			cut()
		}
		offset += len(line)
		marks += countMarks(content)
		if marks > maxNodes {
			return nil, pastLimit(number, phrase.New("this part of the file is past the limit of what is read in one piece: under jobs, start each job on a line of its own with a dash"))
		}
	}
	s.decoder = yaml.NewDecoder(io.MultiReader(append(parts, strings.NewReader(text[cutAt:]))...))
	return s, nil
}

// countMarks counts the characters that can start a node.
func countMarks(line string) (marks int) {
	for i := range len(line) {
		switch line[i] {
		case ',', ':', '-', '?', '[', '{':
			marks++
		}
	}
	return marks
}

// line turns the parser's line number into the file's.
func (s *yamlStream) line(parsed int) int {
	before, _ := slices.BinarySearch(s.added, parsed+1)
	return parsed - before
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// next gives a document's root, or nil after the last.
func (s *yamlStream) next(index int) (*yaml.Node, error) {
	var document yaml.Node
	err := s.decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		found := syntaxError.FindStringSubmatch(err.Error())
		line, _ := strconv.Atoi(found[1])
		if index > 0 && index <= len(s.added) { // The parser has no line for some errors.
			line = max(line, s.added[index-1]+1)
		}
		return nil, atLine(max(1, s.line(line)), phrase.New("this is not valid YAML: %.200s", found[2]))
	}
	_, err = s.measure(document.Content[0], false)
	return document.Content[0], err
}

// measure gives a node's size with its aliases written out, and never writes one out.
func (s *yamlStream) measure(node *yaml.Node, kept bool) (int, error) {
	size := nodeBytes + len(node.Value)
	if node.Anchor != "" {
		kept, s.sizes[node] = true, MaxBytes+1 // An alias inside its own anchor has no end.
	}
	if kept {
		s.kept++
	}
	if node.Kind == yaml.AliasNode {
		size = s.sizes[node.Alias]
		s.expanded += size
	}
	if s.expanded > MaxBytes || s.kept > maxNodes {
		return 0, pastLimit(s.line(node.Line), phrase.New("YAML anchors and aliases expand the file past the limit of %d MiB", MaxBytes>>20))
	}
	for _, child := range node.Content {
		more, err := s.measure(child, kept)
		if err != nil {
			return 0, err
		}
		size += more
	}
	if node.Anchor != "" {
		s.sizes[node] = size
	}
	return size, nil
}
