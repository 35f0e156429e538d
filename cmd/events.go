package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
)

// spanFlags choose a part of the past.
type spanFlags struct{ since, until timeFlag }

func (f *spanFlags) addTo(c *cobra.Command) {
	c.Flags().Var(&f.since, "since", "only from this `TIME` on, written as for --at")
	c.Flags().Var(&f.until, "until", "only up to this `TIME`")
}

// takeSpan takes --at for --until.
func (a *app) takeSpan(span *spanFlags) error {
	if span.until.IsZero() {
		span.until = a.at
	}
	if !span.until.IsZero() && span.since.After(span.until.Time) {
		return fmt.Errorf("--since (%s) is after --until (%s); give each its date", timeline.Stamp(span.since.Time), timeline.Stamp(span.until.Time))
	}
	a.at = timeFlag{}
	a.noteZones(span.since.When, span.until.When)
	return nil
}

type eventsFlags struct {
	spanFlags
	follow bool
	format *outputFormat
}

func newEventsCommand(a *app) *cobra.Command {
	var flags eventsFlags
	c := &cobra.Command{
		Use:   "events [NAME]",
		Short: "Tell what happened, and what it did to traffic",
		Long: "Lists what changed, oldest first: paths, health, findings, members, mappings, probes, BFD, gateways, groups\n" +
			"and routes. NAME is a load balancer, a router, a chassis, or any name or address in an event.\n" +
			"The past comes from --history, or from the servers' own files. --follow also works on a live cloud alone.",
		Example: "  ovnsight events --demo\n  ovnsight events shop --history /var/lib/ovnsight --since 02:30 --until 03:30\n" +
			"  ovnsight events --nb /var/lib/ovn/ovnnb_db.db --sb /var/lib/ovn/ovnsb_db.db --since '2h ago'",
		Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, names []string) error {
			return a.events(c.Context(), flags, strings.Join(names, ""))
		},
	}
	flags.format = addOutputFlag(c)
	flags.addTo(c)
	c.Flags().BoolVarP(&flags.follow, "follow", "f", false, "go on printing events as they happen; JSON is then one event a line")
	return c
}

func (a *app) events(ctx context.Context, flags eventsFlags, name string) error {
	if err := a.takeSpan(&flags.spanFlags); err != nil {
		return err
	}
	if flags.follow && (!flags.until.IsZero() || a.flags.From != "") {
		return errors.New("--follow has no end; leave out --until, --at and --from")
	}
	scope := backend.Scope{}
	if flags.follow {
		scope, scope.Follow = backend.Everything, true
	}
	b, err := a.open(ctx, scope)
	if err != nil {
		return err
	}
	defer b.Close()
	if flags.follow {
		return a.followEvents(ctx, b, flags, name)
	}
	past, err := b.ChosenPast(ctx, flags.since.Time, flags.until.Time, func(end *cloud.Snapshot) func(timeline.Event) bool {
		if chosen, err := eventFilter(name, end, nil); err == nil {
			return chosen
		}
		// Security groups get their names only afterwards.
		return func(e timeline.Event) bool {
			return eventNames(e, name) || e.Kind == timeline.KindCoverage || e.Object.Kind == cloud.KindSecurityGroup
		}
	})
	if errors.Is(err, backend.ErrNoPast) {
		return fmt.Errorf("%w; or add --follow to watch from now on", err)
	} else if err != nil {
		return err
	}
	timeline.NameGroups(past.Events, past.End.Directory)
	chosen, err := eventFilter(name, past.End.Snapshot, past.Events)
	if err != nil {
		return err
	}
	a.warnOfFiles(past.End.Sources)
	a.warnOfDropped(past)
	return a.printPast(past, slices.DeleteFunc(past.Events, func(e timeline.Event) bool { return !chosen(e) }), *flags.format)
}

func eventNames(e timeline.Event, word string) bool {
	const shortestPrefix = 4
	return string(e.Object.Name) == word || e.Mentions(word) || len(word) >= shortestPrefix && strings.HasPrefix(string(e.Object.ID), word)
}

// eventFilter also knows objects that have since been deleted. A gap concerns every object.
func eventFilter(word string, snapshot *cloud.Snapshot, events []timeline.Event) (func(timeline.Event) bool, error) {
	named := func(e timeline.Event) bool { return eventNames(e, word) }
	if word == "" {
		return func(timeline.Event) bool { return true }, nil
	}
	objects, err := find.Objects(snapshot, []string{word})
	if err != nil && !slices.ContainsFunc(events, named) {
		return nil, err
	}
	return func(e timeline.Event) bool {
		switch {
		case e.Kind == timeline.KindCoverage:
			return true
		case err != nil:
			return named(e)
		}
		return e.Object.ID == objects[0].ID || objects[0].Kind == cloud.KindChassis && e.Mentions(objects[0].Name.String())
	}, nil
}

type eventJSON struct {
	Time   timeJSON        `json:"time"`
	After  timeJSON        `json:"after"`
	Kind   cloud.EventKind `json:"kind"`
	Object objectJSON      `json:"object"`
	Change string          `json:"change"`
	Effect string          `json:"effect"`
	Who    string          `json:"who"`
	Via    string          `json:"via"`
	Code   check.Code      `json:"code"`
	Bad    bool            `json:"bad"`
}

func eventOf(e timeline.Event) eventJSON {
	return eventJSON{timeJSON(e.At), timeJSON(e.After), e.Kind, objectOf(e.Object), e.Text, e.Effect, e.Who, e.Via, e.Code, e.Bad}
}

func eventWords(e timeline.Event) string {
	words := e.Line()
	if e.Bad {
		words = "! " + words
	}
	if e.Who != "" {
		words += " [by " + e.Who + "]"
	} else if e.Via != "" {
		words += " [through " + e.Via + "]"
	}
	if !e.After.IsZero() {
		words += " [between " + timeline.Stamp(e.After) + " and this time]"
	}
	return words
}

func (a *app) warnOfDropped(past *timeline.Past) {
	if past.Dropped > 0 {
		a.remark("warning: %d events are left out: repeats in bursts of changes, and then the oldest; give --since and --until to see them", past.Dropped)
	}
}

// timeWriter leaves out the date if a span lies within one day.
func timeWriter(from, until time.Time) func(time.Time) string {
	layout := time.TimeOnly
	if from.Local().Format(time.DateOnly) != until.Local().Format(time.DateOnly) {
		layout = time.DateTime
	}
	return func(at time.Time) string { return at.Local().Format(layout) }
}

func (a *app) printPast(past *timeline.Past, events []timeline.Event, format outputFormat) error {
	if format == formatJSON {
		return a.printJSON(struct {
			Since  timeJSON    `json:"since"`
			Until  timeJSON    `json:"until"`
			Events []eventJSON `json:"events"`
		}{timeJSON(past.From), timeJSON(past.Until), mapped(events, eventOf)})
	}
	write := timeWriter(past.From, past.Until)
	cells := func(e timeline.Event) []any {
		return []any{write(e.At), e.Kind, e.Object.Name, eventWords(e)}
	}
	err := printSections(a.out, tableOf(events, cells, "TIME", "KIND", "OBJECT", "CHANGE"))
	if past.From.IsZero() {
		a.remark("the database files have no dates, so they have no past")
	} else {
		a.remark("%s from %s to %s", text.Count(len(events), "event"), timeline.Stamp(past.From), timeline.Stamp(past.Until))
	}
	return err
}

func (a *app) followEvents(ctx context.Context, b *backend.Backend, flags eventsFlags, name string) error {
	snapshot, err := b.Load(ctx)
	if err != nil && b.Origin() == "" {
		return err
	}
	chosen, err := eventFilter(name, snapshot, nil)
	if err != nil {
		return err
	}
	a.remark("following; Ctrl-C ends it")
	since := cmp.Or(flags.since.Time, time.Now().Add(-time.Hour))
	return b.FollowEvents(ctx, since, func(e timeline.Event) error {
		switch {
		case !chosen(e):
			return nil
		case *flags.format == formatJSON:
			return a.encodeJSON(eventOf(e), "")
		}
		_, err := fmt.Fprintln(a.out, text.Clean(fmt.Sprintf("%s  %-7s  %s  %s", e.At.Local().Format(time.DateTime), e.Kind, e.Object.Name, eventWords(e))))
		return err
	})
}
