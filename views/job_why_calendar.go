package views

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler"
)

// omissionWords explains a time that a schedule's start, end or calendar leaves out.
func omissionWords(ctx context.Context, at time.Time, answer scheduler.Explanation) string {
	switch answer.Verdict {
	case scheduler.NotStarted:
		return t(ctx, "That is before the start of its schedule, %s.", absolute(ctx, answer.Since))
	case scheduler.Ended:
		return t(ctx, "That is after the end of its schedule, %s.", absolute(ctx, answer.Since))
	case scheduler.CalendarMissing:
		return t(ctx, "It has no due times while its calendar “%s” does not exist.", answer.Calendar)
	case scheduler.OtherWorkingDay:
		return t(ctx, "It runs on one working day of the month, and by the calendar “%s” that is not %s.", answer.Calendar, answer.Date)
	}
	day := string(answer.Date)
	if answer.Reason != "" {
		day = t(ctx, "%s (%s)", day, answer.Reason)
	}
	isAhead := at.After(ViewerOf(ctx).Now)
	switch moved := absolute(ctx, answer.MovedTo); {
	case answer.MovedTo.IsZero() && isAhead:
		return t(ctx, "%s is a day off in the calendar “%s”.", day, answer.Calendar)
	case answer.MovedTo.IsZero():
		return t(ctx, "%s was a day off in the calendar “%s”.", day, answer.Calendar)
	case isAhead:
		return t(ctx, "%s is a day off in the calendar “%s”, so its due time is %s instead.", day, answer.Calendar, moved)
	default:
		return t(ctx, "%s was a day off in the calendar “%s”, so its due time moved to %s.", day, answer.Calendar, moved)
	}
}
