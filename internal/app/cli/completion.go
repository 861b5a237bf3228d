package cli

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/belfry/belfry/internal/app/remote"
	"github.com/belfry/belfry/internal/base/shellword"
)

// completionScripts hand the line so far to the program, and offer files where it has nothing.
var completionScripts = map[string]string{
	"bash": `_PROGRAM_complete() {
	local choice
	COMPREPLY=()
	while IFS= read -r choice; do
		COMPREPLY+=("$choice")
	done < <("${1/#\~/$HOME}" __complete -- bash "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _PROGRAM_complete PROGRAM
`,
	"zsh": `_PROGRAM_complete() {
	local -a choices
	choices=(${(f)"$(${~words[1]} __complete -- zsh "${(j: :)words[1,CURRENT-1]} ${(q)${(Q)PREFIX}}" 2>/dev/null)"})
	compadd -a choices || _files
}
compdef _PROGRAM_complete PROGRAM
`,
	"fish": `complete -c PROGRAM -f -a '(PROGRAM __complete -- fish (commandline -cp | string collect) 2>/dev/null | string match -er .; or __fish_complete_path (commandline -ct))'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run() error {
	program := filepath.Base(os.Args[0]) // One that calls belfry.Main has a name of its own.
	if !regexp.MustCompile(`^\w[\w.-]*$`).MatchString(program) {
		program = "belfry"
	}
	_, err := fmt.Print(strings.ReplaceAll(completionScripts[c.Shell], "PROGRAM", program))
	return err
}

// completeCommand prints what the last word of a line could become.
type completeCommand struct {
	Shell string `arg:""`
	Line  string `arg:""`
}

func (c *completeCommand) Run(ctx context.Context, parsed *kong.Context) error {
	forBash := c.Shell == "bash" // Parsing again clears the fields.
	before, last := shellword.Split(c.Line)
	if len(before) == 0 {
		return nil
	}
	for _, choice := range choicesAfter(ctx, parsed.Kong, before[1:], last.Text) {
		if !strings.HasPrefix(choice, last.Text) {
			continue
		}
		if forBash { // The other shells quote for themselves.
			choice = last.ForBash(choice)
		}
		fmt.Println(choice)
	}
	return nil
}

// place is where the words of a line have led.
type place struct {
	command   *kong.Node
	awaited   *kong.Flag // Its value comes next.
	arguments int
	settings  []string // The flags that say how to reach the server.
}

func placeAfter(app *kong.Application, words []string) place {
	p := place{command: app.Node}
	for _, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		child := slices.IndexFunc(p.command.Children, func(child *kong.Node) bool { return child.Name == word })
		switch {
		case p.awaited != nil:
			p.set(p.awaited, word)
		case strings.HasPrefix(word, "-"):
			for _, flag := range slices.Concat(p.command.AllFlags(true)...) {
				if name == "--"+flag.Name && hasValue {
					p.set(flag, value)
				} else if name == "--"+flag.Name && !flag.IsBool() {
					p.awaited = flag
				}
			}
		case child >= 0:
			p.command = p.command.Children[child]
		default:
			p.arguments++
		}
	}
	return p
}

func (p *place) set(flag *kong.Flag, value string) {
	p.awaited = nil
	if slices.Contains([]string{"server", "token", "outbound-ca", "config"}, flag.Name) {
		p.settings = append(p.settings, "--"+flag.Name+"="+value)
	}
}

func choicesAfter(ctx context.Context, parser *kong.Kong, words []string, begun string) (choices []string) {
	switch p := placeAfter(parser.Model, words); {
	case p.awaited != nil:
		return valuesOf(p.awaited.Value)
	case strings.HasPrefix(begun, "-"):
		for _, flag := range slices.Concat(p.command.AllFlags(true)...) {
			choices = append(choices, "--"+flag.Name)
		}
	case p.arguments < len(p.command.Positional) && p.command.Positional[p.arguments].Tag.Get("completes") == "job":
		return jobNames(ctx, parser, p.settings, begun)
	case p.arguments < len(p.command.Positional):
		return valuesOf(p.command.Positional[p.arguments])
	default:
		for _, child := range p.command.Children {
			if !child.Hidden {
				choices = append(choices, child.Name)
			}
		}
	}
	return choices
}

func valuesOf(value *kong.Value) []string {
	if value.Enum == "" {
		return nil
	}
	return value.EnumSlice()
}

const (
	completionTimeout = 2 * time.Second
	mostSearchWords   = 8
)

// jobNames gives none after any failure, since a shell has no place for an error.
func jobNames(ctx context.Context, parser *kong.Kong, settings []string, begun string) (names []string) {
	parsed, err := parser.Parse(append([]string{"jobs", "--patience=0s"}, settings...)) // This reads the variables and the file too.
	if err != nil {
		return nil
	}
	client, err := parsed.Selected().Target.Addr().Interface().(*jobsCommand).Client.Remote.client()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	words := strings.Fields(strings.ReplaceAll(begun, "/", " "))
	jobs, _ := remote.List[remote.Job](ctx, client, "/jobs", url.Values{"search": {strings.Join(words[:min(len(words), mostSearchWords)], " ")}})
	for _, job := range jobs {
		if name := job.Group + "/" + job.Name; name == job.String() { // Otherwise it has codes.
			names = append(names, name)
		}
	}
	return names
}
