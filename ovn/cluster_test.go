package ovn

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

func northCluster(t *testing.T) *ovsdbtest.Cluster {
	t.Helper()
	return ovsdbtest.NewCluster(t, ovsdbtest.CaseFile("healthy", "nb"))
}

func TestLeaderKilledWhileWriting(t *testing.T) {
	t.Parallel()
	cluster := northCluster(t)
	cluster.Transact(t, insertBalancer("counter"))
	cluster.Settle()
	w := watchLoaded(t, North, cluster.Remote()+",cid:"+cluster.ID())
	id := balancerNamed(t, w.state(), "counter").UUID

	// Each write adds the key that is the number of keys, so one that was derived from old rows would leave a gap.
	var acknowledged []string
	write := func() bool {
		lb := w.state().LoadBalancers[id]
		key := fmt.Sprint(len(lb.Mappings))
		err := w.Writer("tester").Write(t.Context(), "count", row.SetMappings{Row: lb, Set: map[string]string{key: "x"}})
		if err == nil {
			acknowledged = append(acknowledged, key)
		} else if !errors.Is(err, ErrChanged) && !errors.Is(err, ErrNotConnected) && !errors.Is(err, ErrUnknownOutcome) {
			t.Errorf("the write failed with %v", err)
		}
		return err == nil
	}
	for range 6 {
		leader := cluster.Leader()
		var writing sync.WaitGroup
		writing.Go(func() {
			for range 10 {
				write()
			}
		})
		leader.Stop()
		cluster.Leader()
		leader.Start()
		writing.Wait()
		for w.awaitCurrent(); !write(); w.awaitCurrent() {
			_ = w.Sync(t.Context())
		}
		cluster.Settle()
	}
	w.awaitCurrent()
	assertSameRows(t, w.synced(), watchLoaded(t, North, cluster.Leader().Remote()).state())
	for i, key := range acknowledged {
		if w.state().LoadBalancers[id].Mappings[key] == "" || slices.Contains(acknowledged[:i], key) {
			t.Errorf("write %s was lost or made twice", key)
		}
	}
}

func TestMemberCutOffFromItsCluster(t *testing.T) {
	t.Parallel()
	cluster := northCluster(t)
	lonely, others := cluster.Members[0], cluster.Members[1:]
	w := watchLoaded(t, North, lonely.Remote())
	for _, other := range others {
		other.Stop()
	}
	w.awaitProblem(row.Stale, "cut off from its cluster")
	err := w.Writer("tester").Write(t.Context(), "test", row.SetMappings{Row: anyRow(t, w.state().LoadBalancers)})
	if !errors.Is(err, ErrNotConnected) {
		t.Errorf("a write to stale data gave %v", err)
	}
	if report := Probe(t.Context(), Config{Source: lonely.Remote()})[0]; report.Failure == nil || report.Failure.Stage != StageCluster {
		t.Errorf("the probe found %+v", report)
	}

	late := watch(t, Config{Source: cluster.Remote()})
	late.await("loaded", func(l row.Link) bool { return l.Loaded == row.PartsNorth })
	assertSameRows(t, late.state(), w.state())
	if slices.ContainsFunc(late.history(), func(u row.Update) bool { return u.Link.State == row.Live }) {
		t.Error("a member that was cut off from the start was called live")
	}
	others[0].Start()
	w.awaitCurrent()
	late.awaitCurrent()
}

func TestMovesOnAndNeverBackInTime(t *testing.T) {
	t.Parallel()
	cluster := northCluster(t)
	behind, ahead := cluster.Followers()[0], ovsdbtest.NewProxy(t, cluster.Leader().Remote())
	w := watchLoaded(t, North, behind.Remote()+","+ahead.Remote())
	behind.Isolate()
	w.await("live on the other", func(l row.Link) bool { return l.State == row.Live && l.Remote == ahead.Remote() })
	cluster.Transact(t, insertBalancer("recent"))
	balancerNamed(t, w.synced(), "recent")

	ahead.Cut()
	w.awaitProblem(row.Stale, "older data")
	balancerNamed(t, w.state(), "recent")
}

func TestProbeAndClusterID(t *testing.T) {
	t.Parallel()
	cluster, alone := northCluster(t), serveNorth(t)
	reports := Probe(t.Context(), Config{Source: cluster.Remote() + "," + alone.Remote() + ",cid:" + cluster.ID()})
	var roles []string
	for _, report := range reports[:3] {
		roles = append(roles, report.Role)
		if report.Failure != nil || report.Cluster != cluster.ID() || report.Schema != "7.11.0" || report.RTT <= 0 {
			t.Errorf("a member was reported as %+v", report)
		}
	}
	slices.Sort(roles)
	if !slices.Equal(roles, []string{"follower", "follower", "leader"}) {
		t.Errorf("the roles are %v", roles)
	}
	assertContains(t, reports[3].Failure.Error(), "not a member of cluster")
	watch(t, Config{Source: cluster.Remote() + ",cid:11111111-2222-3333-4444-555555555555"}).
		awaitProblem(row.Failed, "is in cluster "+cluster.ID())
}

func TestRelay(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	nb.Stop()
	w := watch(t, Config{Source: nb.Relay().Remote()})
	w.awaitProblem(row.Failed, "relay is cut off from its source")
	nb.Start()
	if link := w.awaitCurrent(); link.Role != "relay" {
		t.Errorf("the role is %q", link.Role)
	}
	w.await("filled", func(row.Link) bool { return len(w.state().LoadBalancers) > 0 })
	lb := anyRow(t, w.state().LoadBalancers)
	write := row.SetMappings{Row: lb, Set: map[string]string{"10.0.0.9": "p:10.0.0.2"}}
	must(t, w.Writer("tester").Write(t.Context(), "through a relay", write))
	w.await("updated", func(row.Link) bool { return w.state().LoadBalancers[lb.UUID].Mappings["10.0.0.9"] != "" })
	assertSameRows(t, w.state(), fileRows(t, North, nb.File()))
	if err := w.Writer("tester").Write(t.Context(), "again", write); !errors.Is(err, ErrChanged) {
		t.Errorf("an outdated write through a relay gave %v", err)
	}
}
