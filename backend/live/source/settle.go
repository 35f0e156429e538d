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
	settleTick  = 100 * time.Millisecond
	settleLimit = check.LongestWait + 5*time.Second
	rereadPause = time.Second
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
	deadline := time.Now().Add(settleLimit)
	var awaited map[api.ID]bool
	var nextRead time.Time
	for {
		// What was there at load counts as having lasted since, so no change of that time may still be on its way.
		now := time.Now()
		c.Sync(ctx)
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
			return wanted(f) && (awaited == nil || awaited[f.Object.Owner] || concernsAny(f, awaited))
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
		if unsure := unconfirmedAmong(state.Snapshot, held); len(unsure) > 0 && now.After(nextRead) {
			if err := c.Read(ctx, unsure...); err != nil {
				return state, err
			}
			nextRead = time.Now().Add(rereadPause)
		} else if !pause(ctx, settleTick) {
			return state, ctx.Err()
		}
	}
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

func owners(findings []*check.Finding, chosen func(*check.Finding) bool) map[api.ID]bool {
	ids := map[api.ID]bool{}
	for _, finding := range findings {
		if chosen(finding) {
			ids[finding.Object.Owner] = true
		}
	}
	return ids
}

// unconfirmedAmong lists those of the objects whose records may be out of date.
func unconfirmedAmong(snapshot *cloud.Snapshot, ids map[api.ID]bool) []cloud.Ref {
	return objectsWhere(snapshot, func(s *cloud.Common) bool { return ids[s.ID] && (s.Pending || !s.Confirmed) })
}
