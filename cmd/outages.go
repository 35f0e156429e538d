package cmd

import (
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
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
)

// reportFormat is the value of -o for a result that can also be pasted into a report.
type reportFormat struct{ outputFormat }

const formatMarkdown outputFormat = "markdown"

func (f *reportFormat) Set(value string) error {
	if f.outputFormat.Set(value) != nil && f.outputFormat != formatMarkdown {
		return errors.New("the formats are table, json and markdown")
	}
	return nil
}

func newOutagesCommand(a *app) *cobra.Command {
	var span spanFlags
	format := reportFormat{formatTable}
	c := &cobra.Command{
		Use:   "outages [NAME]",
		Short: "List the outages: when, what they hit, and which change caused them",
		Long: "Lists one line for each outage, oldest first: its start and end, the services and projects that it hit, its cause,\n" +
			"and who made that change where it is known. NAME is a load balancer, a router, a chassis, a project, or any name\n" +
			"or address in a line. The past comes from --history, or from the servers' own files.",
		Example: "  ovnsight outages --demo\n  ovnsight outages --history /var/lib/ovnsight --since '12h ago' -o markdown\n" +
			"  ovnsight outages shop --nb /var/lib/ovn/ovnnb_db.db --sb /var/lib/ovn/ovnsb_db.db",
		Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, names []string) error {
			return a.outages(c.Context(), span, format.outputFormat, strings.Join(names, ""))
		},
	}
	c.Flags().VarP(&format, "output", "o", "table, json or markdown")
	span.addTo(c)
	return c
}

func (a *app) outages(ctx context.Context, span spanFlags, format outputFormat, name string) error {
	if err := a.takeSpan(&span); err != nil {
		return err
	}
	b, err := a.open(ctx, backend.Scope{})
	if err != nil {
		return err
	}
	defer b.Close()
	past, err := b.Past(ctx, span.since.Time, span.until.Time)
	if err != nil {
		return err
	}
	end := past.End
	if end.At.After(past.Until) { // it was read further, to see what lasted
		end, err = b.Moment(ctx, past.Until)
	}
	if err != nil {
		return err
	}
	a.warnOfFiles(end.Sources)
	if past.Incomplete {
		a.remark("warning: the span has too many different faults, so the oldest outages or their causes are left out; give --since and --until to see them")
	}
	outages, err := outagesIn(ctx, b, past, end)
	if err == nil {
		outages, err = outagesOf(name, end.Snapshot, past.Events, outages)
	}
	if err != nil {
		return err
	}
	return a.printOutages(past, outages, format)
}

// outagesIn reads further back if an outage began before the span, since its cause lies there too.
func outagesIn(ctx context.Context, b *backend.Backend, past *timeline.Past, end *timeline.Moment) ([]*timeline.Outage, error) {
	derive := func(events []timeline.Event) []*timeline.Outage {
		timeline.NameGroups(events, end.Directory)
		return timeline.Outages(events, timeline.Standing(end))
	}
	outages := derive(past.Events)
	cut := slices.IndexFunc(outages, func(o *timeline.Outage) bool { return !o.Start.Earlier && o.Start.At.Before(past.From) })
	if cut < 0 {
		return outages, nil
	}
	longer, err := b.Past(ctx, outages[cut].Start.At.Add(-time.Minute), past.Until)
	if err != nil || longer.Incomplete {
		return outages, err
	}
	return slices.DeleteFunc(derive(longer.Events), func(o *timeline.Outage) bool { return !o.End.At.IsZero() && o.End.At.Before(past.From) }), nil
}

func outagesOf(word string, snapshot *cloud.Snapshot, events []timeline.Event, outages []*timeline.Outage) ([]*timeline.Outage, error) {
	// The filter is that of events, so each part of a line is put to it as one.
	parts := func(o *timeline.Outage) []timeline.Event {
		all := []timeline.Event{{Event: cloud.Event{Object: o.Object, Text: o.Cause}}}
		for _, hit := range o.Hits {
			all = append(all, timeline.Event{Event: cloud.Event{Object: hit.Object, Text: hit.Service}})
		}
		return all
	}
	ofProject := func(o *timeline.Outage) bool { return slices.Contains(o.Projects(), text.Name(word)) }
	chosen, err := eventFilter(word, snapshot, slices.Concat(append(mapped(outages, parts), events)...))
	if _, unknown := snapshot.Directory.FindProject(word); err != nil && unknown != nil && !slices.ContainsFunc(outages, ofProject) {
		return nil, err
	}
	return slices.DeleteFunc(outages, func(o *timeline.Outage) bool {
		return !ofProject(o) && (chosen == nil || !slices.ContainsFunc(parts(o), chosen))
	}), nil
}

func (a *app) printOutages(past *timeline.Past, outages []*timeline.Outage, format outputFormat) error {
	gaps := timeline.Gaps(past.Events)
	if format == formatJSON {
		return a.printJSON(struct {
			Since   timeJSON     `json:"since"`
			Until   timeJSON     `json:"until"`
			Outages []outageJSON `json:"outages"`
			Gaps    []gapJSON    `json:"gaps"`
		}{timeJSON(past.From), timeJSON(past.Until), mapped(outages, outageOf), mapped(gaps, func(g timeline.Gap) gapJSON {
			return gapJSON{timeJSON(g.From), timeJSON(g.Until)}
		})})
	}
	first := past.From
	if len(outages) > 0 && outages[0].Start.At.Before(first) {
		first = outages[0].Start.At
	}
	write := timeWriter(first, past.Until)
	cells := func(o *timeline.Outage) []any {
		const most = 3
		return []any{
			o.Start.Words(write), o.EndWords(write), o.Length(past.Until), timeline.Few(o.HitLines(), most), timeline.Few(o.Projects(), most), o.Why(), o.By,
		}
	}
	notes := []string{fmt.Sprintf("%s from %s to %s", text.Count(len(outages), "outage"), timeline.Stamp(past.From), timeline.Stamp(past.Until))}
	if past.From.IsZero() {
		notes[0] = "the database files have no dates, so they have no past"
	}
	for _, gap := range gaps {
		notes = append(notes, "nothing is known "+gap.Words(timeline.Stamp))
	}
	if format == formatMarkdown {
		return printSections(a.out, strings.Join(notes, "; ")+".\n", markdownTable(mapped(outages, cells), "Start", "End", "Lasted", "Hit", "Projects", "Cause", "By"))
	}
	// A cause is too long for a column to follow it.
	line := func(o *timeline.Outage) []any {
		if o.By != "" {
			return append(cells(o)[:5], o.Why()+" [by "+o.By+"]")
		}
		return cells(o)[:6]
	}
	err := printSections(a.out, tableOf(outages, line, "START", "END", "LASTED", "HIT", "PROJECTS", "CAUSE"))
	for _, note := range notes {
		a.remark("%s", note)
	}
	return err
}

type outageJSON struct {
	Start      timeJSON    `json:"start"`
	StartAfter timeJSON    `json:"start_after"`
	Earlier    bool        `json:"started_earlier"`
	End        timeJSON    `json:"end"`
	EndAfter   timeJSON    `json:"end_after"`
	State      string      `json:"state"`
	Times      int         `json:"times"`
	Hits       []hitJSON   `json:"hits"`
	Projects   []text.Name `json:"projects"`
	Object     objectJSON  `json:"object"`
	Cause      string      `json:"cause"`
	Code       check.Code  `json:"code"`
	Who        string      `json:"who"`
}

type hitJSON struct {
	Object  objectJSON    `json:"object"`
	Service string        `json:"service"`
	Project text.Name     `json:"project"`
	Loss    timeline.Loss `json:"loss"`
}

type gapJSON struct {
	From  timeJSON `json:"from"`
	Until timeJSON `json:"until"`
}

func outageOf(o *timeline.Outage) outageJSON {
	state := "ended"
	if o.End.At.IsZero() {
		state = o.EndWords(time.Time.String)
	}
	return outageJSON{
		timeJSON(o.Start.At), timeJSON(o.Start.After), o.Start.Earlier, timeJSON(o.End.At), timeJSON(o.End.After), state, o.Times,
		mapped(o.Hits, func(hit timeline.Hit) hitJSON {
			return hitJSON{objectOf(hit.Object), hit.Service, hit.Project, hit.Loss}
		}),
		neverNil(o.Projects()), objectOf(o.Object), o.Cause, o.Code, o.By,
	}
}
