package guard

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

const web1, web2 = "10.0.0.11", "10.0.0.12"

// trial is a keeper, a cloud that takes its writes, and a clock.
type trial struct {
	*cloudtest.Cloud
	t      *testing.T
	feed   *cloudtest.Feed
	keeper *keeper
	now    time.Time
	wakeAt time.Time
	// outcome is what the next writes return.
	outcome error
}

func newTrial(t *testing.T, dryRun bool) *trial {
	c := cloudtest.Healthy()
	x := &trial{Cloud: c, t: t, feed: cloudtest.NewFeed(c), keeper: newKeeper(dryRun), now: cloudtest.Start}
	x.expect("")
	return x
}

// look decides once, and returns the log as "action address" words.
func (x *trial) look() string {
	d := x.keeper.decide(x.feed.Snapshot(x.now), x.now)
	x.wakeAt = d.wakeAt
	for _, r := range d.repairs {
		if x.outcome == nil || errors.Is(x.outcome, ovn.ErrUnknownOutcome) {
			maps.DeleteFunc(x.Shop().Mappings, func(key, _ string) bool { return slices.Contains(r.write.Delete, key) })
			maps.Copy(x.Shop().Mappings, r.write.Set)
		}
		d.events = append(d.events, x.keeper.noteOutcome(r, x.outcome, x.now)...)
	}
	var said []string
	for _, e := range d.events {
		if !e.repeated {
			said = append(said, fmt.Sprint(e.action, " ", e.mapping.Address))
		}
	}
	return strings.Join(said, ", ")
}

func (x *trial) expect(want string) {
	x.t.Helper()
	if got := x.look(); got != want {
		x.t.Fatalf("at %v the guard did %q, want %q", x.now.Sub(cloudtest.Start), got, want)
	}
}

// expectAfter checks that the keeper asks to be woken after exactly this long, and what it does then.
func (x *trial) expectAfter(wait time.Duration, want string) {
	x.t.Helper()
	if got := x.wakeAt.Sub(x.now); got != wait {
		x.t.Fatalf("the guard waits %v, want %v", got, wait)
	}
	x.now = x.wakeAt
	x.expect(want)
}

func (x *trial) lose(address string) { delete(x.Shop().Mappings, address) }

// remove takes a member out of its pool and out of vips.
func (x *trial) remove(backendAddress string) {
	for _, column := range []map[string]string{x.Shop().ExternalIDs, x.Shop().VIPs} {
		for key, value := range column {
			kept := slices.DeleteFunc(strings.Split(value, ","), func(item string) bool { return strings.Contains(item, backendAddress) })
			column[key] = strings.Join(kept, ",")
		}
	}
}

// alone leaves web1 and web2 in the pool https only.
func (x *trial) alone() *trial {
	x.remove(":8080")
	x.expect("")
	return x
}

func TestSharedMappingIsRestoredAtOnce(t *testing.T) {
	x := newTrial(t, false)
	value := x.Shop().Mappings[web1]
	x.lose(web1)
	x.expect("restored " + web1)
	if got := x.Shop().Mappings[web1]; got != value {
		t.Fatalf("wrote %q, want %q", got, value)
	}
	x.expect("")
	if !x.wakeAt.IsZero() {
		t.Error("the guard polls a row that is right")
	}
}

func TestRemovalThatFinishedUnseenIsRestoredAtOnce(t *testing.T) {
	x := newTrial(t, false)
	x.lose(web1)
	x.remove(web1 + ":8080")
	x.expect("restored " + web1)
}

func TestLosingARaceWithTheProviderCostsNoWait(t *testing.T) {
	x := newTrial(t, false)
	x.lose(web1)
	x.outcome = backend.ErrChanged
	x.expect("")
	x.remove(web1 + ":8080")
	x.outcome = nil
	x.expect("restored " + web1)
}

func TestLastMembersRemovalIsLeftAlone(t *testing.T) {
	x := newTrial(t, false)
	x.lose(web1)
	x.expect("restored " + web1)
	x.remove(web1 + ":8080")
	x.lose(web1)
	x.expect("")
	x.now = x.now.Add(briefWait / 2)
	x.remove(web1)
	x.expect("")
	if !x.wakeAt.IsZero() || len(x.keeper.watches) != 0 {
		t.Errorf("the guard still watches %d rows, until %v", len(x.keeper.watches), x.wakeAt)
	}
}

func TestLoneMappingIsRestoredIfStillRequired(t *testing.T) {
	x := newTrial(t, false).alone()
	x.lose(web1)
	x.expect("")
	x.expectAfter(briefWait, "restored "+web1)
}

func TestSlowDeletionOfAMonitorIsLeftAlone(t *testing.T) {
	x := newTrial(t, false).alone()
	for _, address := range []string{web1, web2} {
		x.lose(address)
		x.expect("")
		x.now = x.now.Add(briefWait - time.Millisecond)
		x.expect("")
	}
	x.Shop().HealthChecks = nil
	x.now = x.now.Add(briefWait)
	x.expect("")
}

func TestOnlyItsOwnMappingsAreTakenBack(t *testing.T) {
	for name, outcome := range map[string]error{"restored": nil, "failed": ovn.ErrUnknownOutcome} {
		x := newTrial(t, false)
		x.lose(web1)
		x.outcome = outcome
		x.expect(name + " " + web1)
		x.outcome = nil
		x.expect("")
		x.Shop().HealthChecks = nil
		x.expect("taken_back " + web1)
		x.expect("")
		if _, kept := x.Shop().Mappings[web2]; !kept || len(x.keeper.watches) != 0 {
			t.Errorf("%s: mappings %v, and %d rows watched", name, x.Shop().Mappings, len(x.keeper.watches))
		}
	}
}

func TestMappingThatTheProviderWroteAgainIsNotTakenBack(t *testing.T) {
	x := newTrial(t, false).alone()
	x.lose(web1)
	x.expect("")
	x.expectAfter(briefWait, "restored "+web1)
	x.expect("")
	value := x.Shop().Mappings[web1]
	x.lose(web1)
	x.expect("")
	x.Shop().Mappings[web1] = value
	x.expect("")
	x.Shop().HealthChecks = nil
	x.expect("")
}

func TestMappingThatIsOnlyReservedIsNotRestored(t *testing.T) {
	x := newTrial(t, false)
	clear(x.Shop().VIPs)
	x.lose(web1)
	x.expect("")
	x.now = x.now.Add(longestWait)
	x.expect("")
}

func TestPortForwardingIsLeftAlone(t *testing.T) {
	x := newTrial(t, false)
	x.Shop().ExternalIDs["neutron:device_owner"] = "port_forwarding_plugin"
	x.lose(web1)
	x.expect("")
	x.now = x.now.Add(longestWait)
	x.expect("")
}

func TestBacksOffFromAFightAndReturns(t *testing.T) {
	x := newTrial(t, false)
	undo := func(want string) {
		t.Helper()
		x.expect("")
		x.lose(web1)
		x.expect(want + " " + web1)
	}
	for range fightRounds {
		undo("restored")
	}
	for pause := firstPause; pause < 4*longestPause; pause *= 2 {
		undo("backed_off")
		if counts := x.keeper.leftWrong; counts[backedOff] != 1 {
			t.Fatalf("unmended: %v", counts)
		}
		x.expectAfter(min(pause, longestPause), "restored "+web1)
	}
	x.lose(web2)
	x.expect("restored " + web2)
	x.now = x.now.Add(fightWindow + time.Second)
	undo("restored")
	undo("restored")
}

func TestAnotherGuardsRestoresCountTowardsAFight(t *testing.T) {
	x := newTrial(t, false)
	value := x.Shop().Mappings[web1]
	otherRestores := func() {
		x.Shop().Mappings[web1] = value
		x.expect("")
	}
	x.outcome = backend.ErrChanged
	for range fightRounds {
		x.lose(web1)
		x.expect("")
		otherRestores()
	}
	x.outcome = nil
	x.lose(web1)
	x.expect("backed_off " + web1)
	x.now = x.now.Add(firstPause - time.Millisecond)
	otherRestores()
	x.lose(web1)
	x.expect("backed_off " + web1)
	x.expectAfter(2*firstPause, "restored "+web1)
}

func TestManyRealEditsAreNoFight(t *testing.T) {
	x := newTrial(t, false)
	pool := x.Shop().ExternalIDs["pool_http"]
	for i := range 5 * fightRounds {
		x.Shop().ExternalIDs["pool_http"] = strings.ReplaceAll(pool, "member_", fmt.Sprint("member_", i))
		x.lose(web1)
		x.expect("restored " + web1)
		x.expect("")
	}
}

func TestDryRunReportsEachLossOnce(t *testing.T) {
	x := newTrial(t, true)
	value := x.Shop().Mappings[web1]
	for range 2 {
		x.lose(web1)
		x.expect("would_restore " + web1)
		x.Shop().ExternalIDs["other"] += "x"
		x.expect("")
		x.NB.State = row.Stale
		x.expect("")
		x.NB.State = row.Live
		x.expect("")
		if _, written := x.Shop().Mappings[web1]; written {
			t.Fatal("a dry run wrote")
		}
		x.Shop().Mappings[web1] = value
		x.expect("")
	}
}

func TestMappingWaitsForItsPort(t *testing.T) {
	x := newTrial(t, false)
	x.DropPort("app", "web1")
	x.lose(web1)
	x.expect("")
	x.expectAfter(briefWait, "cannot_restore "+web1)
	x.AddPort("app", "reborn", "fa:16:3e:00:00:99 "+web1)
	x.expect("restored " + web1)
	if got := x.Shop().Mappings[web1]; !strings.HasPrefix(got, "reborn:") {
		t.Errorf("wrote %q", got)
	}
}

func TestStaleRowsAreNotActedOn(t *testing.T) {
	x := newTrial(t, false).alone()
	x.lose(web1)
	x.expect("")
	x.NB.State, x.now = row.Stale, x.now.Add(time.Hour)
	x.expect("")
	x.NB.State = row.Live
	x.expect("")
	x.expectAfter(briefWait, "restored "+web1)
}

func TestAWaitEndsIfTheDatabaseComesBackEmpty(t *testing.T) {
	x := newTrial(t, false).alone()
	x.lose(web1)
	x.expect("")
	x.NB.State, x.now = row.Stale, x.now.Add(time.Hour)
	x.expect("")
	x.NB.State = row.Live
	clear(x.North.LoadBalancers)
	x.expect("")
	if !x.wakeAt.IsZero() {
		t.Error("the guard spins on a row that is gone")
	}
}

func TestRefusedWriteIsLoggedOnceAndTriedAgain(t *testing.T) {
	x := newTrial(t, false)
	x.outcome = errors.New("not allowed")
	x.lose(web1)
	x.expect("failed " + web1)
	x.expectAfter(retryPause, "")
	x.expectAfter(failurePause-retryPause, "")
	if counts := x.keeper.leftWrong; counts[failed] != 1 {
		t.Errorf("unmended: %v", counts)
	}
	x.outcome, x.now = nil, x.now.Add(failurePause)
	x.expect("restored " + web1)
}
