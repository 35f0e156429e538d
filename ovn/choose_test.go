package ovn

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

// unhurried waits for a follower as long as the defaults do, so that a busy machine does not change the choice.
var unhurried = Timing{RetryMin: brisk.RetryMin, RetryMax: brisk.RetryMax}

// steadyCluster holds no election while a test runs, and so a member that is cut off still says that it is connected.
func steadyCluster(t *testing.T) (leader *ovsdbtest.Server, followers []*ovsdbtest.Server) {
	t.Helper()
	cluster := ovsdbtest.NewClusterWithTimer(t, ovsdbtest.CaseFile("healthy", "nb"), 2*time.Minute)
	return cluster.Leader(), cluster.Followers()
}

func listOf(servers ...*ovsdbtest.Server) string {
	var remotes []string
	for _, server := range servers {
		remotes = append(remotes, server.Remote())
	}
	return strings.Join(remotes, ",")
}

// filledRelay returns a relay of a remote, once it has the rows.
func filledRelay(t *testing.T, of *ovsdbtest.Server, through string) *ovsdbtest.Server {
	t.Helper()
	relay := of.RelayThrough(through)
	w := watchLoaded(t, North, relay.Remote())
	w.await("filled", func(row.Link) bool { return len(w.state().LoadBalancers) > 0 })
	w.stop()
	return relay
}

func TestTheLeaderIsLoadedFromOnlyIfNothingElseIsGiven(t *testing.T) {
	t.Parallel()
	leader, followers := steadyCluster(t)
	relay, lone := filledRelay(t, leader, leader.Remote()), serveNorth(t)
	const absent = ",unix:/nonexistent/db.sock"
	for list, want := range map[string]string{
		listOf(leader, followers[0], followers[1]):        "follower",
		listOf(followers[1], leader) + absent:             "follower",
		listOf(leader, relay, followers[0]):               "follower",
		listOf(leader, relay):                             "relay",
		listOf(lone, filledRelay(t, lone, lone.Remote())): "relay",
		listOf(leader) + absent:                           "leader",
	} {
		w := watch(t, Config{Source: list, Timing: unhurried})
		w.awaitCurrent()
		w.stop()
		if slices.ContainsFunc(w.history(), func(u row.Update) bool { return u.Link.Role != want && u.Link.Role != "" }) {
			t.Errorf("%s was loaded from a %s, want a %s", list, w.lastLink().Role, want)
		}
	}
}

func TestAWriteIsSeenByTheNextRead(t *testing.T) {
	t.Parallel()
	leader, followers := steadyCluster(t)
	slow := ovsdbtest.NewProxy(t, leader.Remote())
	relay := filledRelay(t, leader, slow.Remote())
	slow.Delay(20 * time.Millisecond)
	var id row.UUID
	var key string
	for i, servers := range [][]*ovsdbtest.Server{{followers[0]}, {relay}, {leader, followers[0]}, {leader, relay}} {
		w := watch(t, Config{Source: listOf(servers...), Timing: unhurried})
		w.awaitCurrent()
		if servers[0] == relay {
			// Without the leader in the list, Sync cannot know of the last client's write, which the relay gets late.
			w.await("level with the leader", func(row.Link) bool { return w.state().LoadBalancers[id].Mappings[key] != "" })
		}
		id = anyRow(t, w.state().LoadBalancers).UUID
		for round := range 5 {
			key = fmt.Sprint(i, "-", round)
			write := row.SetMappings{Row: w.synced().LoadBalancers[id], Set: map[string]string{key: "ours"}}
			must(t, w.Writer("tester").Write(t.Context(), "test", write))
			if w.synced().LoadBalancers[id].Mappings[key] == "" {
				t.Fatalf("on a %s, our write was not seen", w.lastLink().Role)
			}
			if servers[0] == leader {
				leader.Transact(t, insertBalancer(key))
				balancerNamed(t, w.synced(), key)
			}
		}
	}
}

func TestAServerThatFallsBehindIsLeft(t *testing.T) {
	t.Parallel()
	leader, followers := steadyCluster(t)
	link := ovsdbtest.NewProxy(t, leader.Remote())
	for lagging, cutOff := range map[*ovsdbtest.Server]func(){
		followers[0]: func() { followers[0].Isolate() }, filledRelay(t, leader, link.Remote()): link.Silence,
	} {
		config := Config{Source: listOf(lagging, leader), Timing: brisk}
		config.Timing.Echo, config.Timing.Silence = 500*time.Millisecond, time.Second
		early := watch(t, config)
		early.awaitCurrent()
		cutOff()
		leader.Transact(t, insertBalancer(lagging.Remote()))
		if err := early.Sync(t.Context()); err == nil {
			balancerNamed(t, early.state(), lagging.Remote())
		}
		late := watch(t, config)
		late.awaitCurrent()
		balancerNamed(t, late.state(), lagging.Remote())
		early.await("live on the leader", func(l row.Link) bool { return l.State == row.Live && l.Remote == leader.Remote() })
		balancerNamed(t, early.state(), lagging.Remote())
	}
}

func TestARelayThatWasBehindRecoversWithoutTheLeader(t *testing.T) {
	t.Parallel()
	leader, _ := steadyCluster(t)
	relayLink, ourLink, timing := ovsdbtest.NewProxy(t, leader.Remote()), ovsdbtest.NewProxy(t, leader.Remote()), brisk
	timing.Echo, timing.Silence = 500*time.Millisecond, time.Second
	relay := filledRelay(t, leader, relayLink.Remote())
	w := watch(t, Config{Source: ourLink.Remote() + "," + relay.Remote(), Timing: timing})
	w.awaitCurrent()
	relayLink.Silence()
	leader.Transact(t, insertBalancer("recent"))
	w.await("live on the leader", func(l row.Link) bool { return l.State == row.Live && l.Remote == ourLink.Remote() })
	w.awaitEveryServer()
	ourLink.Cut()
	w.awaitProblem(row.Stale, "behind the rest")
	relayLink.Restore()
	w.await("live on the relay", func(l row.Link) bool { return l.State == row.Live && l.Remote == relay.Remote() })
	balancerNamed(t, w.synced(), "recent")
}

func TestALaggingMemberIsNotTakenForARestoredCluster(t *testing.T) {
	t.Parallel()
	leader, followers := steadyCluster(t)
	ahead, timing := ovsdbtest.NewProxy(t, leader.Remote()), brisk
	timing.Silence = time.Second
	w := watch(t, Config{Source: followers[0].Remote() + "," + ahead.Remote(), Timing: timing})
	w.awaitCurrent()
	followers[0].Isolate()
	leader.Transact(t, insertBalancer("recent"))
	w.await("live on the leader", func(l row.Link) bool { return l.State == row.Live && l.Remote == ahead.Remote() })
	w.awaitEveryServer()
	leader.Transact(t, insertBalancer("more recent"))
	balancerNamed(t, w.synced(), "more recent")
	ahead.Cut()
	w.awaitProblem(row.Stale, "older data")
	w.change(func() {
		lagging := w.sessions()[0]
		seen := w.newest[lagging.member.Cluster]
		lagging.connectedSince = lagging.connectedSince.Add(-time.Minute)
		w.newest[lagging.member.Cluster] = logPosition{seen.index, seen.at.Add(-time.Minute)}
		if w.olderData(lagging) == nil {
			t.Error("a minute later, its older data was taken")
		}
	})
}

func TestARestoredClusterIsTakenUp(t *testing.T) {
	t.Parallel()
	cluster, timing := northCluster(t), brisk
	timing.Silence = time.Second
	restore := cluster.BackUp()
	want := watchLoaded(t, North, cluster.Remote()).state()
	watchers := []*watcher{
		watch(t, Config{Source: cluster.Remote() + ",cid:" + cluster.ID(), Timing: timing}),
		watch(t, Config{Source: cluster.Members[1].Remote(), Timing: timing}),
	}
	for i := range 30 {
		cluster.Transact(t, insertBalancer(fmt.Sprint("lost-", i)))
	}
	for _, w := range watchers {
		w.await("up to date", func(row.Link) bool { return len(w.state().LoadBalancers) == len(want.LoadBalancers)+30 })
	}
	restore()
	for _, w := range watchers {
		w.await("live on the backup", func(l row.Link) bool {
			return l.State == row.Live && len(w.state().LoadBalancers) == len(want.LoadBalancers)
		})
		assertSameRows(t, w.state(), want)
	}
}

func TestLocksHoldInAnyOrderAndAcrossRestarts(t *testing.T) {
	t.Parallel()
	cluster := northCluster(t)
	m := cluster.Members
	connected := func(list string) *watcher {
		w := watch(t, Config{Source: list, Timing: unhurried})
		w.awaitCurrent()
		return w
	}
	twice := ovsdbtest.NewProxy(t, m[0].Remote()).Remote()
	holder := connected(listOf(m[0], m[1], m[2]) + "," + twice)
	rivals := []*watcher{holder, connected(listOf(m[2], m[1], m[0])), connected(listOf(m[1], m[2], m[0])), connected(listOf(m[1], m[2]))}
	unlock, err := holder.Writer("one").TryLock(t.Context(), "shop")
	must(t, err)
	wantLocked := func(when string) {
		t.Helper()
		for i, rival := range rivals {
			if _, err := rival.Writer("another").TryLock(t.Context(), "shop"); !errors.Is(err, ErrLocked) {
				t.Fatalf("%s, client %d got %v", when, i, err)
			}
		}
	}
	wantLocked("at first")
	for _, member := range append([]*ovsdbtest.Server{cluster.Leader()}, m...) {
		member.Stop()
		cluster.Leader()
		wantLocked("with a member stopped")
		member.Start()
		cluster.Settle()
		for _, w := range rivals {
			w.awaitEveryServer()
		}
		wantLocked("after a restart")
	}
	unlock()

	var inside, turns atomic.Int32
	var contest sync.WaitGroup
	for _, w := range rivals {
		contest.Go(func() {
			for turns.Load() < 40 && t.Context().Err() == nil {
				unlock, err := w.Writer("any").TryLock(t.Context(), "shop")
				if err != nil {
					continue
				}
				if inside.Add(1) > 1 {
					t.Error("two clients hold the lock")
				}
				_ = w.Sync(t.Context())
				inside.Add(-1)
				turns.Add(1)
				unlock()
			}
		})
	}
	contest.Wait()
}

func (w *watcher) awaitEveryServer() {
	w.t.Helper()
	if !w.Source.await(w.t.Context(), testPatience, func() bool { return len(w.sessions()) == len(w.servers) }) {
		w.t.Fatal("some server never connected")
	}
}
