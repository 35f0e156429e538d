package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
)

func newSnapshotCommand(a *app) *cobra.Command {
	var since, until timeFlag
	c := &cobra.Command{
		Use:   "snapshot FILE",
		Short: "Save the cloud in one file, for a colleague or a later diff",
		Long: "Saves OVN's rows and OpenStack's records; with --since, also their history and the journal from then on.\n" +
			"The file holds no password, token or key, but it does hold every tenant's names and addresses, so only its owner\n" +
			"can read it. --from FILE opens it anywhere.",
		Example: "  ovnsight snapshot before.snap\n  ovnsight check --from before.snap\n" +
			"  ovnsight snapshot night.snap --history /var/lib/ovnsight --since 02:30 --until 04:00\n  ovnsight events --from night.snap",
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := history.CheckSnapshotPath(args[0]); err != nil {
				return err
			}
			if since.IsZero() && until.IsZero() {
				return a.snapshot(c.Context(), args[0])
			}
			return a.snapshotOfSpan(c.Context(), args[0], since, cmp.Or(until, a.at))
		},
	}
	c.Flags().Var(&since, "since", "also save the history and the journal from this `TIME` on, written as for --at")
	c.Flags().Var(&until, "until", "end them at this `TIME`; by default where the history ends")
	return c
}

func (a *app) snapshotOfSpan(ctx context.Context, file string, since, until timeFlag) error {
	switch {
	case since.IsZero():
		return errors.New("--until needs --since; for one moment, give --at")
	case !until.IsZero() && since.After(until.Time):
		return fmt.Errorf("--since (%s) is after --until (%s); give each its date", timeline.Stamp(since.Time), timeline.Stamp(until.Time))
	}
	a.at = timeFlag{}
	a.noteZones(since.When, until.When)
	b, err := a.open(ctx, backend.Scope{})
	if err != nil {
		return err
	}
	defer b.Close()
	covered, edits, err := b.SaveSpan(ctx, file, since.Time, until.Time)
	if err == nil {
		a.remark("saved the history of %s, and %s from the journal; open it with: %s", covered, text.Count(edits, "edit"), text.Command("ovnsight", "--from", file))
	}
	return err
}

func (a *app) snapshot(ctx context.Context, file string) error {
	scope := backend.Everything
	scope.Parts = history.Parts
	a.tape = history.NewTape(scope.Parts)
	b, _, err := a.loadWhole(ctx, scope)
	if err != nil {
		return err
	}
	defer b.Close()
	at, snapshot := shownTime(b), b.Snapshot()
	if err := a.tape.WriteSnapshot(file, b.Name(), b.Records, at); err != nil {
		return err
	}
	if snapshot.Sources.API.State == row.Absent {
		a.remark("no OpenStack credentials were given (--os-cloud), so it has no names from there, and shows no drift")
	}
	a.remark("saved %s and %s as of %s; open it with: %s", text.Count(len(snapshot.Balancers), "load balancer"),
		text.Count(len(snapshot.Routers), "router"), timeline.Stamp(at), text.Command("ovnsight", "--from", file))
	return nil
}

// loadWhole opens a cloud, and reads and waits as check does. It fails unless all of it could be read.
func (a *app) loadWhole(ctx context.Context, scope backend.Scope) (b *backend.Backend, state *check.State, err error) {
	b, err = a.open(ctx, scope)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := b.Load(ctx)
	if err == nil {
		b.AskHosts(ctx, snapshot.AllChassis()...)
		err = a.requireSources(b.Snapshot(), scope)
	}
	if err == nil {
		err = readInDetail(ctx, b, snapshot, nil)
	}
	if err == nil {
		state, err = b.Settle(ctx, func(*check.Finding) bool { return true })
	}
	if err != nil {
		b.Close()
		return nil, nil, err
	}
	return b, state, nil
}
