package guard

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/demo"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// failover is a demo in which gw2 has stopped, and gw1 cannot reach ext-a. Its guards run on a clock that the test moves.
type failover struct {
	t      *testing.T
	demo   *demo.Cloud
	now    time.Time
	guards []*sessionGuard
	log    strings.Builder
}

func startFailover(t *testing.T, dryRun bool, guards int) *failover {
	t.Helper()
	world, err := demo.Start(demo.Options{Seed: demo.Lab})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(world.Close)
	f := &failover{t: t, demo: world, now: time.Now()}
	// Both of edge's sessions begin on gw1, and a move to gw2 changes no status.
	world.SetQuickHandshakes(true)
	world.StopChassis("gw2")
	f.idle()
	settings := config.Settings{NB: config.Database{Source: world.NB()}, SB: config.Database{Source: world.SB()}}
	for range guards {
		b, err := backend.Open(t.Context(), backend.Options{Settings: settings, Scope: backend.Scope{Parts: proofParts}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(b.Close)
		if _, err := b.Load(t.Context()); err != nil {
			t.Fatal(err)
		}
		f.guards = append(f.guards, &sessionGuard{
			cloud: b, prover: newProver(dryRun), log: slog.New(slog.NewTextHandler(&f.log, nil)), actions: newMetrics(dryRun, b.Latest).countProofs(),
		})
	}
	world.ChassisUplink("gw2", "ext-a", false)
	world.StopChassis("gw1")
	world.StartChassis("gw2")
	f.await("unproven unproven")
	return f
}

func (f *failover) idle() {
	if err := f.demo.Idle(f.t.Context()); err != nil {
		f.t.Fatal(err)
	}
}

// states lists the sessions on ext-a and on ext-b, as a guard sees them.
func states(snapshot *cloud.Snapshot) string {
	var words [2]string
	for session := range snapshot.Sessions() {
		if session.Peer.As4()[0] == 192 {
			words[0] = session.State.String()
		} else {
			words[1] = session.State.String()
		}
	}
	return strings.Join(words[:], " ")
}

func (f *failover) await(want string) {
	f.t.Helper()
	f.idle()
	ctx, cancel := context.WithTimeout(f.t.Context(), 30*time.Second)
	defer cancel()
	for _, g := range f.guards {
		for changed := g.cloud.Changed(); states(g.cloud.Snapshot()) != want; changed = g.cloud.Changed() {
			if !await(ctx, changed, time.Now().Add(10*time.Millisecond)) {
				f.t.Fatalf("the sessions are %s, want %s\n%s", states(g.cloud.Snapshot()), want, &f.log)
			}
		}
	}
}

func (f *failover) after(pause time.Duration) {
	f.now = f.now.Add(pause)
	for _, g := range f.guards {
		g.step(f.t.Context(), g.cloud.Snapshot(), f.now)
	}
}

func (f *failover) wantLogged(action action, times int) {
	f.t.Helper()
	if logged := strings.Count(f.log.String(), "action="+string(action)+" "); logged != times {
		f.t.Fatalf("%s is logged %d times, want %d:\n%s", action, logged, times, &f.log)
	}
}

func TestGuardsWithdrawTheRouteOfADeadUplinkOnce(t *testing.T) {
	t.Parallel()
	f := startFailover(t, false, 2)
	f.after(0)
	f.after(moveGrace - time.Second)
	f.wantLogged(proving, 0)
	f.after(time.Second)
	f.wantLogged(proving, 2)
	f.await("unproven up")

	f.after(0)
	f.after(cloud.ProofWait - time.Second)
	f.wantLogged(proven, 1)
	f.wantLogged(withdrawn, 0)
	f.after(time.Second)
	f.await("down up")
	f.after(time.Hour)
	f.wantLogged(withdrawn, 1)
	f.wantLogged(proving, 2)

	f.demo.ChassisUplink("gw2", "ext-a", true)
	f.await("up up")
}

func TestADryRunOnlySaysThatItWouldProve(t *testing.T) {
	t.Parallel()
	f := startFailover(t, true, 1)
	writes := f.demo.Writes()
	for range 4 {
		f.after(time.Minute)
	}
	f.wantLogged(wouldProve, 2)
	if sent := f.demo.Writes() - writes; sent > 0 {
		t.Errorf("it sent %d writes", sent)
	}
}

func TestNoSessionIsSetDownUntilItsControllerHasAnswered(t *testing.T) {
	t.Parallel()
	f := startFailover(t, false, 1)
	f.demo.PowerOffChassis("gw2")
	for range 4 {
		f.after(time.Minute)
	}
	f.wantLogged(proving, 2)
	f.wantLogged(withdrawn, 0)
}

type readOnlySouth struct{ sessionSource }

func (readOnlySouth) Write(context.Context, string, ...row.Write) error { return ovn.ErrNoWrites }

func TestARefusedWriteIsLoggedOnce(t *testing.T) {
	t.Parallel()
	f := startFailover(t, false, 1)
	f.guards[0].cloud = readOnlySouth{f.guards[0].cloud}
	for range 4 {
		f.after(time.Minute)
	}
	f.wantLogged(failed, 2)
}
