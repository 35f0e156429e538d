package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"ovnsight/backend"
	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
)

func newSnapshotCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "snapshot FILE",
		Short: "Save the cloud in one file, for a colleague or a later diff",
		Long: "Saves OVN's rows and OpenStack's records. The file holds no password, token or key, but it does hold every\n" +
			"tenant's names and addresses, so only its owner can read it. --from FILE opens it anywhere.",
		Example: "  ovnsight snapshot before.snap\n  ovnsight check --from before.snap\n  ovnsight snapshot night.snap --history /var/lib/ovnsight --at 03:00",
		Args:    cobra.ExactArgs(1),
		RunE:    func(c *cobra.Command, args []string) error { return a.snapshot(c.Context(), args[0]) },
	}
}

func (a *app) snapshot(ctx context.Context, file string) error {
	if err := history.CheckSnapshotPath(file); err != nil {
		return err
	}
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
