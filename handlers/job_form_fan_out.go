package handlers

import (
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

// writeFanOut fills in the form's inputs for a job's labels and fan-out.
func writeFanOut(values url.Values, d scheduler.Definition) {
	values.Set("labels", d.Labels.String())
	switch f := d.FanOut; {
	case f.Items != nil:
		values.Set("fan_out.by", views.FanOutByItems)
		values.Set("fan_out.items", strings.Join(f.Items, "\n"))
	case f.Shards > 0:
		values.Set("fan_out.by", views.FanOutByShards)
		values.Set("fan_out.shards", strconv.Itoa(f.Shards))
	case f.From != "":
		values.Set("fan_out.by", views.FanOutByResult)
		values.Set("fan_out.from", f.From)
	case f.Everywhere:
		values.Set("fan_out.by", views.FanOutEverywhere)
	}
	if d.FanOut.Parallel > 0 {
		values.Set("fan_out.parallel", strconv.Itoa(d.FanOut.Parallel))
	}
}

// readFanOut reads only the inputs of the chosen kind of fan-out, since the others are hidden. The schedule has been read.
func readFanOut(values url.Values, wrong *problem.Fields, d *scheduler.Definition) {
	var err error
	d.Labels, err = label.Parse(values.Get("labels"))
	wrong.Nest("labels", err)

	count := func(name string, least int) int {
		number, err := strconv.Atoi("0" + width.Narrow.String(strings.TrimSpace(values.Get(name))))
		if err != nil || number < least {
			wrong.Add(name, "must be from %d to %d", least, scheduler.PartLimit)
			return least
		}
		return number
	}
	d.FanOut = scheduler.FanOut{}
	switch values.Get("fan_out.by") {
	case views.FanOutByItems:
		d.FanOut.Items = strings.Split(values.Get("fan_out.items"), "\n")
	case views.FanOutByShards:
		d.FanOut.Shards = count("fan_out.shards", 1)
	case views.FanOutByResult:
		d.FanOut.From = strings.TrimSpace(values.Get("fan_out.from"))
		if upstream := d.Schedule.Jobs.Refs(); d.FanOut.From == "" && len(upstream) == 1 {
			d.FanOut.From = strconv.FormatInt(upstream[0].ID, 10)
		}
		if d.FanOut.From == "" {
			wrong.Add("fan_out.from", "must be one of the jobs that this job runs after")
			return
		}
	case views.FanOutEverywhere:
		d.FanOut.Everywhere = true
	default:
		return
	}
	d.FanOut.Parallel = count("fan_out.parallel", 0)
}
