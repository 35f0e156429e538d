package timeline

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"ovnsight/backend/model/check"
)

// When is a time as an operator wrote it.
type When struct {
	time.Time
	// Assumed is whether it named no zone, and so was taken to be in that of now.
	Assumed bool
}

var (
	zonedLayouts = []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z0700"}
	dayLayouts   = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02"}
	clockLayouts = []string{"15:04:05", "15:04"}
	leadingDays  = regexp.MustCompile(`^(\d{1,4})d`)
)

// ParseWhen reads RFC 3339, "2026-12-25 03:00", "03:00", which is the latest such time, "2h ago" or "now".
func ParseWhen(word string, now time.Time) (When, error) {
	lower := strings.ToLower(strings.TrimSpace(word))
	if length, relative := strings.CutSuffix(lower, "ago"); relative || lower == "now" {
		if back, err := ParseLength(length); err == nil || lower == "now" {
			return When{Time: now.Add(-back)}, nil
		}
	}
	stamp, zone := strings.ToUpper(lower), now.Location()
	stamp, universal := strings.CutSuffix(stamp, "UTC")
	if universal {
		zone = time.UTC
	}
	stamp = strings.ReplaceAll(strings.Replace(strings.Join(strings.Fields(stamp), " "), " ", "T", 1), " ", "")
	if at, ok := parseAny(zonedLayouts, stamp, zone); ok {
		return When{Time: at}, nil
	}
	if at, ok := parseAny(dayLayouts, stamp, zone); ok {
		return When{at, !universal}, nil
	}
	if clock, ok := parseAny(clockLayouts, stamp, zone); ok {
		today := now.In(zone)
		on := func(day int) time.Time {
			return time.Date(today.Year(), today.Month(), day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), zone)
		}
		if at := on(today.Day()); !at.After(now) {
			return When{at, !universal}, nil
		}
		return When{on(today.Day() - 1), !universal}, nil
	}
	return When{}, fmt.Errorf("%.60q is not a time; write 03:00, '2026-12-25 03:00', 2026-12-25T03:00:00Z or '2h ago'", word)
}

func parseAny(layouts []string, stamp string, zone *time.Location) (time.Time, bool) {
	for _, layout := range layouts {
		if at, err := time.ParseInLocation(layout, stamp, zone); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// ParseLength reads a length of time, such as 90s, 2h30m or 7d.
func ParseLength(word string) (time.Duration, error) {
	rest := strings.ReplaceAll(word, " ", "")
	var days int
	if match := leadingDays.FindStringSubmatch(rest); match != nil {
		days, _ = strconv.Atoi(match[1])
		rest = "0s" + rest[len(match[0]):]
	}
	length, err := time.ParseDuration(rest)
	if err != nil || length < 0 {
		return 0, fmt.Errorf("%.60q is not a length of time; write 90s, 2h30m or 7d", word)
	}
	return time.Duration(days)*24*time.Hour + length, nil
}

// Stamp writes a time for an operator, in the local zone, which it names.
func Stamp(at time.Time) string { return at.Local().Format("2006-01-02 15:04:05 MST") }

// ParseEnd reads when something is to end: after a length of time, at a time to come, or with no word, never.
func ParseEnd(word string, now time.Time) (time.Time, error) {
	if strings.TrimSpace(word) == "" {
		return time.Time{}, nil
	}
	if length, err := ParseLength(word); err == nil && length > 0 {
		return now.Add(length).Round(0), nil
	}
	end, err := ParseWhen(word, now)
	if err == nil && !strings.ContainsAny(word, "-aAnN") { // a time of day means the next one
		end.Time = end.AddDate(0, 0, 1)
	}
	if err != nil || !end.After(now) {
		return time.Time{}, fmt.Errorf("%.60q is not a time to come; write 4h, 7d or '2026-12-31 18:00'", word)
	}
	return end.Time, nil
}

// Ending says when a silence ends.
func Ending(s check.Silence, now time.Time) string {
	switch {
	case s.Until.IsZero():
		return "with no end"
	case s.Over(now):
		return "ended " + Stamp(s.Until)
	}
	return "until " + Stamp(s.Until)
}
