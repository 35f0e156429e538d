package cloud

import (
	"slices"
	"time"

	"ovnsight/backend/model/text"
)

const (
	// A gateway flaps if it moved flapMoves times within FlapWindow, under one list of priorities.
	flapMoves  = 6
	FlapWindow = 5 * time.Minute
	// restAfterMove is how long a gateway must stay put to show that it is not being fought over.
	restAfterMove = time.Second
)

// moves is the latest claims of one gateway.
type moves struct {
	claims []claim // the last flapMoves at most, oldest first
	// ranks is the list under which they were made; nil until the gateway is next surveyed.
	ranks []Rank
	// between lists the chassis that it flaps between; it is empty if it does not flap.
	between []text.Name
}

type claim struct {
	chassis text.Name
	at      time.Time
}

// noteClaim records that a chassis took a gateway over, which also shows that its controller ran.
func (b *Builder) noteClaim(port string, name text.Name) {
	if name == "" || !b.watching() {
		return
	}
	b.noteLife(name, b.now)
	m := b.chassis.moves[port]
	if m == nil {
		m = &moves{}
		b.chassis.moves[port] = m
	}
	m.claims = append(m.claims[max(0, len(m.claims)-flapMoves+1):], claim{name, b.now})
}

// flaps judges a gateway's latest claims, and invalidates its router if the verdict has changed.
func (b *Builder) flaps(p placement) bool {
	m := b.chassis.moves[p.port]
	if m == nil {
		return false
	}
	if m.ranks != nil && !slices.Equal(m.ranks, p.ranks) {
		m.claims = nil // an edit, and not a fight
	}
	m.ranks = p.ranks
	var between []text.Name
	if len(m.claims) == flapMoves && !b.over(m.claims[0].at.Add(FlapWindow)) {
		for _, c := range m.claims {
			between = append(between, c.chassis)
		}
		slices.Sort(between)
		between = slices.Compact(between)
	} else if len(m.claims) > 0 && !b.over(m.claims[len(m.claims)-1].at.Add(restAfterMove)) {
		b.chassis.moving = true
	}
	if !slices.Equal(between, m.between) {
		m.between = between
		b.touch(about(aboutHosting, p.port))
	}
	return len(between) > 0
}

func (b *Builder) flapping(port string) []text.Name {
	if m := b.chassis.moves[port]; m != nil {
		return m.between
	}
	return nil
}
