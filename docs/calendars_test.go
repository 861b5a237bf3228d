package docs_test

import (
	"context"
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func TestASystemJobCanNameACalendar(t *testing.T) {
	closing := job.NewHandler("books.close", "Close the month", func(context.Context, struct{}) error { return nil })
	monthEnd := job.Cron("0 9 * * *", "Asia/Shanghai").Calendar("cn", job.SkipDayOff).WorkingDay(-1)
	must(t, scheduler.Check(closing, closing.SystemJob("close", monthEnd, struct{}{})))
}
