package track

import (
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
)

const (
	// A gateway flaps if it moved flapMoves times within cloud.FlapWindow, under one list of priorities.
	flapMoves = 6
	// restAfterMove is how long a gateway must stay put to show that it is not being fought over.
	restAfterMove = time.Second
)

// Moves tracks where the gateways run, and how they got there.
type Moves struct {
	store  *store.Store
	clock  *clock
	byPort map[string]*gatewayMoves
	// misplacedSince holds since when each gateway has run against its priorities; it is nil before the first survey.
	misplacedSince map[string]time.Time
	// justMoved is whether some gateway has.
	justMoved bool
}

// gatewayMoves is the latest claims of one gateway.
type gatewayMoves struct {
	claims []claim // the last flapMoves at most, oldest first
	// ranks is the list under which they were made; nil until the gateway is next surveyed.
	ranks []cloud.Rank
	// between lists the chassis that it flaps between; it is empty if it does not flap.
	between []text.Name
}

type claim struct {
	chassis text.Name
	at      time.Time
}

// claimed records that a chassis took a gateway over.
func (t *Moves) claimed(port string, name text.Name) {
	m := t.byPort[port]
	if m == nil {
		m = &gatewayMoves{}
		t.byPort[port] = m
	}
	m.claims = append(m.claims[max(0, len(m.claims)-flapMoves+1):], claim{name, t.store.Now})
}

// flaps judges a gateway's latest claims, and invalidates its router if the verdict has changed.
func (t *Moves) flaps(p placement) bool {
	m := t.byPort[p.port]
	if m == nil {
		return false
	}
	if m.ranks != nil && !slices.Equal(m.ranks, p.ranks) {
		m.claims = nil // an edit, and not a fight
	}
	m.ranks = p.ranks
	var between []text.Name
	if len(m.claims) == flapMoves && !t.clock.past(m.claims[0].at.Add(cloud.FlapWindow)) {
		for _, c := range m.claims {
			between = append(between, c.chassis)
		}
		slices.Sort(between)
		between = slices.Compact(between)
	} else if len(m.claims) > 0 && !t.clock.past(m.claims[len(m.claims)-1].at.Add(restAfterMove)) {
		t.justMoved = true
	}
	if !slices.Equal(between, m.between) {
		m.between = between
		t.store.Invalidate(store.KeyHosting.Of(p.port))
	}
	return len(between) > 0
}

// Flapping lists the chassis that keep taking a router port from each other.
func (t *Moves) Flapping(port string) []text.Name {
	if m := t.byPort[port]; m != nil {
		return m.between
	}
	return nil
}
