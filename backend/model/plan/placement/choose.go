package placement

import (
	"slices"

	"ovnsight/backend/model/text"
)

// sharedFailure scores how much would fail together if the list had this chassis at this place: with another of the
// router's gateways, or with the chassis above it. Zero is best.
func (p *Planner) sharedFailure(l *list, place int, h host) int {
	const sameChassis, sameZone = 2, 1
	sharedFailure := 0
	for _, sibling := range l.siblings {
		if sibling != l && place < len(sibling.order) && sibling.order[place] == h {
			sharedFailure += sameChassis
		}
	}
	above := func(zone text.Name) bool { return slices.Contains(p.zones[l.order[place-1]], zone) }
	if place > 0 && slices.ContainsFunc(p.zones[h], above) {
		sharedFailure += sameZone
	}
	return sharedFailure
}

// best returns the chassis that the rules prefer at a place, other than those above it and those to avoid.
func (p *Planner) best(l *list, place int, avoid []host) host {
	best, lowest := nowhere, [3]int{}
	for _, h := range l.eligible {
		if slices.Contains(l.order[:place], h) || slices.Contains(avoid, h) {
			continue
		}
		cost := [3]int{p.sharedFailure(l, place, h), p.load[place][h]}
		if place == 1 {
			// Otherwise all the gateways of one chassis may fail over to the same other one.
			cost[2] = p.fallback[l.order[0]][h]
		}
		if best == nowhere || slices.Compare(cost[:], lowest[:]) < 0 {
			best, lowest = h, cost
		}
	}
	return best
}

// fill lengthens a list with the chassis that it is to keep, then with the best of the others.
func (p *Planner) fill(l *list, keep, avoid []host) {
	for _, h := range keep {
		if len(l.order) < MaxChassis && !slices.Contains(l.order, h) && !slices.Contains(avoid, h) {
			p.push(l, h)
		}
	}
	for len(l.order) < MaxChassis {
		h := p.best(l, len(l.order), avoid)
		if h == nowhere {
			return
		}
		p.push(l, h)
	}
}

// Host places a list afresh.
func (p *Planner) Host(index int) {
	if l := p.lists[index]; len(l.eligible) > 0 {
		p.set(l, nil)
		p.fill(l, nil, nil)
		l.active = l.order[0]
	}
}

// Activate puts a chassis at the head of a list, if it is eligible. The others keep their order.
func (p *Planner) Activate(index int, name text.Name) {
	l := p.lists[index]
	if h, known := p.index[name]; known && l.allows(h) {
		current := l.current()
		p.set(l, []host{h})
		p.fill(l, current, nil)
		l.active = h
	}
}

// Evacuate moves every gateway off these chassis, and no other gateway. They go to the end of each list, as a last
// resort, or out of it where it is full without them. It returns the lists that have nowhere else to go.
func (p *Planner) Evacuate(names ...text.Name) (stuck []int) {
	var leaving []host
	for _, name := range names {
		if h, known := p.index[name]; known {
			leaving = append(leaving, h)
		}
	}
	leaves := func(h host) bool { return slices.Contains(leaving, h) }
	stays := func(h host) bool { return !leaves(h) }

	// The gateways that stay put go first, so that those which move see their final load and keep clear of them.
	var affected []*list
	var currentLists [][]host
	for index, l := range p.lists {
		switch {
		case !leaves(l.active) && !slices.ContainsFunc(l.order, leaves):
		case !slices.ContainsFunc(l.eligible, stays):
			stuck = append(stuck, index)
		default:
			current := l.current()
			affected, currentLists = append(affected, l), append(currentLists, current)
			p.set(l, nil)
			if len(current) > 0 && stays(current[0]) {
				p.fill(l, current, leaving)
			}
		}
	}
	for i, l := range affected {
		if len(l.order) == 0 {
			p.push(l, p.best(l, 0, leaving))
			p.fill(l, currentLists[i], leaving)
		}
		l.active = l.order[0]
	}
	for i, l := range affected {
		p.fill(l, currentLists[i], nil)
	}
	return stuck
}
