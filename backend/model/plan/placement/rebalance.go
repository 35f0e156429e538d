package placement

import (
	"cmp"
	"slices"
)

// Rebalance evens out the load at each place, from the top. It starts from the lists as they are, and stops when no
// single change would serve the rules better, so a cloud that is in balance is left alone.
func (p *Planner) Rebalance() {
	currentLists := make([][]host, len(p.lists))
	for i, l := range p.lists {
		if len(l.eligible) > 0 {
			currentLists[i] = l.current()
			p.set(l, nil)
		}
	}
	for place := range MaxChassis {
		var lists, vacant []*list
		for i, l := range p.lists {
			if place >= len(l.eligible) {
				continue
			}
			lists = append(lists, l)
			if next := slices.IndexFunc(currentLists[i], func(h host) bool { return !slices.Contains(l.order, h) }); next >= 0 {
				p.push(l, currentLists[i][next])
			} else {
				vacant = append(vacant, l)
			}
		}
		for _, l := range vacant {
			p.push(l, p.best(l, place, nil))
		}
		for changed := true; changed; {
			changed = p.separate(lists, place)
			changed = p.level(lists, place) || changed
		}
	}
	for _, l := range p.lists {
		if len(l.eligible) > 0 {
			l.active = l.order[0]
		}
	}
}

// move changes the last place of a list.
func (p *Planner) move(l *list, place int, to host) {
	p.set(l, append(slices.Clone(l.order[:place]), to))
}

// separate moves each list to a chassis on which less would fail together, if there is one.
func (p *Planner) separate(lists []*list, place int) (changed bool) {
	for _, l := range lists {
		if sharedFailure := p.sharedFailure(l, place, l.order[place]); sharedFailure > 0 {
			if to := p.best(l, place, nil); p.sharedFailure(l, place, to) < sharedFailure {
				p.move(l, place, to)
				changed = true
			}
		}
	}
	return changed
}

// level moves lists from the fullest chassis to the emptiest that can take them, which takes the fewest moves.
func (p *Planner) level(lists []*list, place int) (changed bool) {
	load := p.load[place]
	held := make([][]*list, len(p.names))
	// tried counts the lists of one chassis that were offered to another, so that a pass offers each only once.
	tried := make([][]int, len(p.names))
	hosts := make([]host, len(p.names))
	for h := range hosts {
		hosts[h], tried[h] = host(h), make([]int, len(hosts))
	}
	for _, l := range lists {
		held[l.order[place]] = append(held[l.order[place]], l)
	}
	moveOne := func(from host) bool {
		for _, to := range hosts {
			for load[from]-load[to] > 1 && tried[from][to] < len(held[from]) {
				l := held[from][tried[from][to]]
				tried[from][to]++
				if l.order[place] == from && load[from]-load[to] > l.gateways && l.allows(to) &&
					!slices.Contains(l.order, to) && p.sharedFailure(l, place, to) <= p.sharedFailure(l, place, from) {
					p.move(l, place, to)
					return true
				}
			}
		}
		return false
	}
	for sources := slices.Clone(hosts); len(sources) > 0; {
		slices.SortFunc(hosts, func(a, b host) int { return cmp.Or(cmp.Compare(load[a], load[b]), cmp.Compare(a, b)) })
		fullest := slices.MaxFunc(sources, func(a, b host) int { return cmp.Compare(load[a], load[b]) })
		if moveOne(fullest) {
			changed = true
		} else {
			sources = slices.DeleteFunc(sources, func(h host) bool { return h == fullest })
		}
	}
	return changed
}
