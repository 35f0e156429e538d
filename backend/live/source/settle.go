package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

const (
	settleTick   = 100 * time.Millisecond
	settleLimit  = check.LongestWait + 5*time.Second
	serversLimit = 15 * time.Second
	rereadPause  = time.Second
)

// Judge returns the state of facts that are no older than the call, with what has not lasted by now held back.
type Judge func(ctx context.Context, now time.Time) (*check.State, error)

// Settle checks a loaded cloud once. Where a wanted finding may be an edit in progress, it waits until that has gone
// or lasted. Edits that start meanwhile on other objects are not waited for: on a busy cloud there is always one.
//
// An error means that the report may lack findings: a source failed, or an object never came to rest.
// The state is returned even so, unless it could not be judged at all.
func (c *Cloud) Settle(ctx context.Context, judge Judge, wanted func(*check.Finding) bool) (*check.State, error) {
	c.awaitChassis(ctx)
	c.awaitServers(ctx, wanted)
	deadline := time.Now().Add(settleLimit)
	var awaited map[api.ID]bool
	var nextRead time.Time
	for {
		// What was there at load counts as having lasted since, so no change of that time may still be on its way.
		now := time.Now()
		c.Sync(ctx)
		c.readNotes(ctx)
		state, err := judge(ctx, now)
		if err == nil && awaited == nil && c.nameBlamedIn(ctx, state, wanted) {
			state, err = judge(ctx, now)
		}
		if err != nil {
			return nil, err
		}
		if !c.Stopped().IsZero() {
			return state, c.awaitSources(ctx)
		}
		held := owners(state.Report.Held, func(f *check.Finding) bool {
			return wanted(f) && (awaited == nil || awaited[editedObject(f)] || concernsAny(f, awaited))
		})
		if awaited == nil {
			awaited = held
		}
		if len(held) == 0 {
			return state, c.awaitSources(ctx)
		}
		if now.After(deadline) {
			return state, fmt.Errorf("%s kept changing for %s; check again when the edits are over", text.Count(len(held), "object"), settleLimit)
		}
		c.followNear(ctx)
		if now.After(nextRead) {
			asked, err := c.readUnsure(ctx, state.Snapshot, held)
			if err != nil {
				return state, err
			}
			if asked {
				nextRead = time.Now().Add(rereadPause)
				continue
			}
		}
		if !pause(ctx, settleTick) {
			return state, ctx.Err()
		}
	}
}

// awaitServers waits for evidence on each listed server. A sound one gives it at once, and a dial or a silence has its own limit.
func (c *Cloud) awaitServers(ctx context.Context, wanted func(*check.Finding) bool) {
	if c.config.Replay != nil || !check.WantsServers(wanted) {
		return
	}
	listed, cancel := context.WithTimeout(ctx, serversLimit)
	defer cancel()
	_ = c.await(listed, func(s cloud.Sources) bool { return !slices.ContainsFunc(s.Databases(), cloud.Database.Undecided) })
	unlisted, cancel := context.WithTimeout(ctx, serversLimit)
	defer cancel()
	c.askRosters(unlisted)
}

// readUnsure reads again those records that held findings rest on, and that may be out of date.
func (c *Cloud) readUnsure(ctx context.Context, snapshot *cloud.Snapshot, held map[api.ID]bool) (asked bool, err error) {
	unsure := unconfirmedAmong(snapshot, held)
	if err := c.Read(ctx, unsure...); err != nil {
		return true, err
	}
	asked = len(unsure) > 0
	err = c.reread(ctx, snapshot, func(comparison *cloud.Comparison, d cloud.Difference) bool {
		due := held[d.Object.ID] && (!comparison.Confirmed || time.Since(comparison.Read) > secondLook)
		asked = asked || due
		return due
	})
	return asked, err
}

func (c *Cloud) nameBlamedIn(ctx context.Context, state *check.State, wanted func(*check.Finding) bool) (asked bool) {
	return c.config.Scope.Blamed && c.NameBlamedPorts(ctx, state, slices.Collect(maps.Keys(owners(slices.Concat(state.Report.Findings, state.Report.Held), wanted)))...)
}

// concernsAny holds for a cause that has come to hide an object's own finding, as a stalled northd does after a repair.
func concernsAny(finding *check.Finding, objects map[api.ID]bool) bool {
	for id := range objects {
		if finding.Concerns(id) {
			return true
		}
	}
	return false
}

// editedObject is what an edit in progress would be of. It is empty for the cloud as a whole.
func editedObject(finding *check.Finding) api.ID {
	if object := finding.Object; object.Owner == "" && slices.Contains([]cloud.Kind{cloud.KindNetwork, cloud.KindPort, cloud.KindSecurityGroup}, object.Kind) {
		return object.ID
	}
	return finding.Object.Owner
}

func owners(findings []*check.Finding, chosen func(*check.Finding) bool) map[api.ID]bool {
	ids := map[api.ID]bool{}
	for _, finding := range findings {
		if chosen(finding) {
			ids[editedObject(finding)] = true
		}
	}
	return ids
}

// unconfirmedAmong lists those of the objects whose records may be out of date.
func unconfirmedAmong(snapshot *cloud.Snapshot, ids map[api.ID]bool) []cloud.Ref {
	return objectsWhere(snapshot, func(s *cloud.Common) bool { return ids[s.ID] && (s.Pending || !s.Confirmed) })
}
