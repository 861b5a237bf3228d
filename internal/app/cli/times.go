package cli

import (
	"fmt"
	"strings"
	"time"
)

// parseTime reads a time as a person types it. One with no offset is in the zone.
func parseTime(flag, typed string, zone *time.Location) (time.Time, error) {
	text := strings.Replace(strings.ToUpper(strings.TrimSpace(typed)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s: must be a time such as 2026-03-08T01:30:00Z or 2026-03-08 01:30", flag)
}

// parseEnd is parseTime, except that a date alone stands for the last instant of that day.
func parseEnd(flag, typed string, zone *time.Location) (time.Time, error) {
	if day, err := time.ParseInLocation(time.DateOnly, strings.TrimSpace(typed), zone); err == nil {
		return day.AddDate(0, 0, 1).Add(-time.Millisecond), nil
	}
	return parseTime(flag, typed, zone)
}

// showTime gives what parseTime reads back.
func showTime(at time.Time, zone *time.Location) string {
	if at.IsZero() {
		return "-"
	}
	return at.In(zone).Format(time.RFC3339)
}
