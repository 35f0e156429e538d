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
	// Dated is whether it named a year, and so means the same on any day.
	Dated bool
	// days and years lead from a time of day, or a day of the year, to the next such time.
	days, years int
}

var (
	dayLayouts   = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04:05", "2006-01-02 15:04", "2006-01-02"}
	monthLayouts = []string{"Jan 2 15:04:05", "Jan 2 15:04"}
	clockLayouts = []string{"15:04:05", "15:04"}
	// trailingZone takes an offset only after a time of day, since a date ends like one.
	trailingZone = regexp.MustCompile(`^(?:(.*:[\d.,]+) ?(Z|[+-]\d\d(?::?\d\d)?)|(.*\d) ?([A-Z]{3,5}))$`)
	leadingDays  = regexp.MustCompile(`^(\d{1,4})d`)
	capitalM     = regexp.MustCompile(`\d *M( |\d|ago|AGO)`)
)

// ParseWhen reads every time that ovnsight prints, RFC 3339, "2h ago" and "now". One without a date, or without a year,
// is the latest such time.
func ParseWhen(word string, now time.Time) (When, error) {
	if capitalM.MatchString(word) {
		return When{}, fmt.Errorf("in %.60q, M could be minutes or months; write '1m ago' for a minute, or '30d ago'", word)
	}
	lower := strings.ToLower(strings.TrimSpace(word))
	if length, relative := strings.CutSuffix(lower, "ago"); relative || lower == "now" {
		if back, err := ParseLength(length); err == nil || lower == "now" {
			return When{Time: now.Add(-back)}, nil
		}
	}
	stamp, zoneWord := strings.ToUpper(strings.Join(strings.Fields(lower), " ")), ""
	if match := trailingZone.FindStringSubmatch(stamp); match != nil {
		stamp, zoneWord = match[1]+match[3], match[2]+match[4]
	}
	when, ok := parseIn(stamp, now)
	if !ok {
		return When{}, fmt.Errorf("%.60q is not a time; write 03:00, '2026-12-25 03:00', 2026-12-25T03:00:00Z or '2h ago'", word)
	}
	if zoneWord == "" {
		when.Assumed = true
		return when, nil
	}
	zone := zoneNamed(zoneWord, when.Time)
	if offset, ok := parseAny([]string{"Z07:00", "Z0700", "Z07"}, zoneWord, time.UTC); ok {
		zone = offset.Location()
	}
	if zone == nil {
		return When{}, fmt.Errorf("%s is not the local zone, and does not name one zone everywhere; write the zone as an offset, such as +05:30", zoneWord)
	}
	when, _ = parseIn(stamp, now.In(zone))
	return when, nil
}

// parseIn reads a time in the zone of now.
func parseIn(stamp string, now time.Time) (When, bool) {
	if at, ok := parseAny(dayLayouts, stamp, now.Location()); ok {
		return When{Time: at, Dated: true}, true
	}
	when := When{years: 1}
	read, ok := parseAny(monthLayouts, stamp, time.UTC)
	month, day := read.Month(), read.Day()
	if !ok {
		read, ok = parseAny(clockLayouts, stamp, time.UTC)
		when, month, day = When{days: 1}, now.Month(), now.Day()
	}
	on := func(year, day int) time.Time {
		return time.Date(year, month, day, read.Hour(), read.Minute(), read.Second(), read.Nanosecond(), now.Location())
	}
	when.Time = on(now.Year(), day)
	if when.After(now) {
		when.Time = on(now.Year()-when.years, day-when.days)
	}
	return when, ok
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
	end.Time = end.AddDate(end.years, 0, end.days)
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
