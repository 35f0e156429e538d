package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
)

func newDiffCommand(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "diff FROM [TO]",
		Short: "Compare two times or two snapshots: objects, findings and paths",
		Long: "FROM and TO are each a snapshot's file, or a time as for --at. Without TO it compares with the cloud as it is now.\n\n" +
			"Exits 2 if something got worse, 0 if not, and 1 if it could not tell.",
		Example: "  ovnsight snapshot before.snap; ...; ovnsight diff before.snap\n  ovnsight diff 02:00 04:00 --history /var/lib/ovnsight\n  ovnsight diff --demo '1h ago'",
		Args:    cobra.RangeArgs(1, 2),
	}
	format := addOutputFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return errors.New("FROM or TO is empty; give a snapshot's file or a time")
		}
		if a.demo { // each demo is a cloud of its own, and both moments must be of one
			shared, err := backend.NewDemo()
			if err != nil {
				return err
			}
			defer shared.Close()
			a.shared = shared
		}
		before, one, err := a.momentOf(c.Context(), args[0])
		if err != nil {
			return err
		}
		after, other, err := a.momentOf(c.Context(), strings.Join(args[1:], ""))
		if err != nil {
			return err
		}
		a.warnOfComparison(before, after, one.Same(other))
		difference := timeline.Compare(before, after)
		if err := a.printDifference(before, after, difference, *format); err != nil || !difference.Worse() {
			return err
		}
		return errFindings
	}
	return c
}

// momentOf loads the cloud from a snapshot, at a time, or with no word, as the flags say. It also returns its identity.
func (a *app) momentOf(ctx context.Context, word string) (*timeline.Moment, cloud.Identity, error) {
	side := *a
	side.comparing = true
	if _, err := os.Stat(word); err == nil {
		side.flags, side.at, side.demo, side.shared = config.Flags{Config: a.flags.Config, From: word}, timeFlag{}, false, nil
	} else if word != "" {
		if err := side.at.Set(word); err != nil {
			return nil, cloud.Identity{}, fmt.Errorf("there is no such snapshot, and %w", err)
		}
	}
	b, state, err := side.loadWhole(ctx, backend.Everything)
	if err != nil {
		return nil, cloud.Identity{}, err
	}
	defer b.Close()
	moment := &timeline.Moment{At: shownTime(b), State: state}
	if moment.Sources.NB.State == row.Absent {
		return nil, cloud.Identity{}, fmt.Errorf("cannot compare without OVN's northbound database, which the cloud at %s lacks; give --nb", timeline.Stamp(moment.At))
	}
	return moment, b.Identity(), nil
}

func (a *app) warnOfComparison(before, after *timeline.Moment, sameCloud bool) {
	if !sameCloud {
		a.remark("warning: the two have different northbound databases: they are two clouds, or one was built anew")
	}
	if after.At.Before(before.At) {
		a.remark("warning: FROM is later than TO, so every change reads backwards")
	}
}

type pathJSON struct {
	Object objectJSON `json:"object"`
	Path   string     `json:"path"`
	Before string     `json:"before"`
	After  string     `json:"after"`
	Worse  bool       `json:"worse"`
}

type comparisonJSON struct {
	From     timeJSON      `json:"from"`
	To       timeJSON      `json:"to"`
	Objects  []eventJSON   `json:"objects"`
	Began    []findingJSON `json:"findings_began"`
	Ended    []findingJSON `json:"findings_ended"`
	Unjudged []findingJSON `json:"findings_unjudged"`
	Paths    []pathJSON    `json:"paths"`
	Worse    bool          `json:"worse"`
}

func (a *app) printDifference(before, after *timeline.Moment, d timeline.Difference, format outputFormat) error {
	if format == formatJSON {
		return a.printJSON(comparisonJSON{
			From: timeJSON(before.At), To: timeJSON(after.At), Objects: mapped(d.Objects, eventOf), Worse: d.Worse(),
			Began: mapped(d.Began, findingOf), Ended: mapped(d.Ended, findingOf), Unjudged: mapped(d.Unjudged, findingOf),
			Paths: mapped(d.Paths, func(p timeline.PathChange) pathJSON {
				return pathJSON{objectOf(p.Object), p.Path, p.Before, p.After, p.Worse}
			}),
		})
	}
	findings := func(sign string, list []*check.Finding) []string {
		return mapped(list, func(f *check.Finding) string { return fmt.Sprintf("%s %s %s: %s", sign, f.Severity, f.Code, f.Summary) })
	}
	err := printSections(a.out,
		titledLines("Objects", mapped(d.Objects, func(e timeline.Event) string { return e.Object.Name.String() + ": " + e.Text })),
		titledLines("Findings", slices.Concat(findings("+", d.Began), findings("-", d.Ended))),
		titledLines("Findings that could be checked on only one side", findings("?", d.Unjudged)),
		titledLines("Paths", mapped(d.Paths, func(p timeline.PathChange) string {
			return fmt.Sprintf("%s: %s: %s -> %s", p.Object.Name, p.Path, p.Before, p.After)
		})))
	verdict := "nothing got worse"
	if d.Worse() {
		verdict = "something got worse"
	}
	a.remark("from %s to %s: %s of objects, %s began, %d ended, %s changed; %s", timeline.Stamp(before.At), timeline.Stamp(after.At),
		text.Count(len(d.Objects), "change"), text.Count(len(d.Began), "finding"), len(d.Ended), text.Count(len(d.Paths), "path"), verdict)
	return err
}
