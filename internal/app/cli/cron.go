package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

const mostTimes = 1000

type cronCommand struct {
	Expression string            `arg:"" help:"The expression, in quotes."`
	Dialect    schedule.Dialect  `placeholder:"NAME" help:"unix, spring or quartz (default: the expression decides)."`
	Zone       string            `placeholder:"ZONE" help:"An IANA time zone, such as Asia/Shanghai (default: UTC)."`
	After      string            `placeholder:"TIME" help:"List times after this one: RFC 3339, or 2026-03-08 01:30 in the zone (default: now)."`
	Count      int               `default:"5" help:"How many times to list."`
	Lang       schedule.Language `enum:"en,zh" default:"en" help:"Language of the words: en or zh."`
}

// Run prints the words and then a time a line. Remarks go to standard error, out of a script's way.
func (c *cronCommand) Run() error {
	if c.Count < 1 || c.Count > mostTimes {
		return fmt.Errorf("--count: must be from 1 to %d", mostTimes)
	}
	parsed, err := schedule.Parse(schedule.Spec{Kind: schedule.Cron, Cron: c.Expression, Dialect: c.Dialect, Zone: c.Zone})
	if err != nil {
		return err
	}
	after, err := c.after(parsed.Location())
	if err != nil {
		return err
	}
	upcoming := parsed.Upcoming(after, c.Count)
	if len(upcoming) == 0 {
		return fmt.Errorf("cron: %q never fires after %s", parsed.Describe(c.Lang), after.In(parsed.Location()).Format(time.RFC3339))
	}

	fmt.Printf("%s (%s, %s)\n", parsed.Describe(c.Lang), parsed.Spec().Zone, parsed.Spec().Dialect)
	for _, due := range upcoming {
		fmt.Println(due.In(parsed.Location()).Format(time.RFC3339 + " Mon"))
	}
	for _, note := range parsed.Notes(after) {
		fmt.Fprintln(os.Stderr, note.In(views.CatalogueOf(c.Lang)))
	}
	return nil
}

func (c *cronCommand) after(zone *time.Location) (time.Time, error) {
	if c.After == "" {
		return time.Now(), nil
	}
	return parseTime("--after", c.After, zone)
}
