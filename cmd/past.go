package cmd

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/timeline"
)

// timeFlag is a flag that takes a time. It is zero if it was not given.
type timeFlag struct{ timeline.When }

func (f *timeFlag) String() string { return "" }
func (f *timeFlag) Type() string   { return "TIME" }

func (f *timeFlag) Set(word string) (err error) {
	f.When, err = timeline.ParseWhen(word, time.Now())
	if err == nil && f.Year() < 1970 {
		return fmt.Errorf("%q is before any log", word)
	}
	return err
}

func (a *app) addPastFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.Var(&a.at, "at", "look at the cloud as it was at this `TIME`: 03:00, '2026-12-25 03:00', '2h ago' or RFC 3339")
	flags.StringVar(&a.flags.History, "history", "", "read the past from the recording in this `DIR`, which guard --record keeps")
	flags.StringVar(&a.flags.From, "from", "", "open this snapshot `FILE` in place of a cloud")
}

// noteZones says which zone was assumed, if any of the times named none.
func (a *app) noteZones(times ...timeline.When) {
	for _, when := range times {
		if when.Assumed {
			a.remark("times without a zone are taken as local: %s", when.Format("MST (-07:00)"))
			return
		}
	}
}

// markPast says that what a command shows is not the present.
func (a *app) markPast(b *backend.Backend) {
	if at := b.Stopped(); !at.IsZero() && !a.comparing {
		from := string(b.Origin())
		if reach := b.Reach(); reach != "" && !strings.HasPrefix(reach, "only") {
			from += ", which covers " + reach
		}
		a.remark("PAST: this is the cloud at %s, from the %s", timeline.Stamp(at), from)
	}
}

// shownTime is the moment that a loaded cloud shows.
func shownTime(b *backend.Backend) time.Time {
	if b.Origin() == "" {
		return time.Now()
	}
	return cmp.Or(b.Stopped(), b.Sources().Latest(), time.Now())
}

// timeJSON is a time in UTC, to the millisecond as in the logs, or an empty string.
type timeJSON time.Time

func (t timeJSON) MarshalJSON() ([]byte, error) {
	if time.Time(t).IsZero() {
		return []byte(`""`), nil
	}
	return []byte(time.Time(t).UTC().Format(`"2006-01-02T15:04:05.000Z"`)), nil
}
