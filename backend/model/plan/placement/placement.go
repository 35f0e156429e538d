// Package placement decides which chassis host which gateways. It is pure, and the same input gives the same answer.
//
// Every list that it writes holds only eligible chassis, each once, and as many as it can up to MaxChassis. For each
// place in a list it prefers, in this order, a chassis that holds no other gateway of the router at that place, one
// in another zone than the chassis above it, and the one with the fewest gateways at that place. Its own earlier
// choices count as load. A gateway leaves its active chassis only when one of these rules is better served by it.
package placement

import (
	"slices"

	"ovnsight/backend/model/text"
)

// MaxChassis is the longest list that Neutron makes.
const MaxChassis = 5

// Chassis is a chassis that may host gateways.
type Chassis struct {
	Name  text.Name
	Zones []text.Name
}

// List is the chassis list of one gateway, or of several that share an HA_Chassis_Group.
type List struct {
	// Router tells which lists are to be kept apart.
	Router string
	// Gateways counts the gateways that follow it.
	Gateways int
	// Order is its chassis, highest priority first.
	Order []text.Name
	// Active is the chassis that runs it now, if any does.
	Active text.Name
	// Eligible is the chassis that may run it. A list with none is never changed, but counts as load.
	Eligible []text.Name
}

// Planner holds a cloud's lists, and changes them as it is asked. Lists go by their index in the call to New.
type Planner struct {
	names []text.Name
	index map[text.Name]host
	zones [][]text.Name
	lists []*list
	// load counts gateways by place, then by chassis.
	load [MaxChassis][]int
	// fallback counts gateways by the heads of their lists, then by their first standbys.
	fallback [][]int
}

// host is a chassis's index. Indexes follow the order of the chassis given to New, which settles ties.
type host int

const nowhere host = -1

type list struct {
	order    []host
	active   host
	eligible []host
	gateways int
	siblings []*list // the router's lists, this one included
}

// New starts from the lists as they are.
func New(chassis []Chassis, lists []List) *Planner {
	p := &Planner{index: make(map[text.Name]host, len(chassis))}
	for _, c := range chassis {
		h := p.host(c.Name)
		p.zones[h] = c.Zones
	}
	byRouter := make(map[string][]*list, len(lists))
	for _, given := range lists {
		l := &list{order: p.hosts(given.Order), active: nowhere, eligible: p.hosts(given.Eligible), gateways: given.Gateways}
		slices.Sort(l.eligible)
		if given.Active != "" {
			l.active = p.host(given.Active)
		}
		p.lists = append(p.lists, l)
		byRouter[given.Router] = append(byRouter[given.Router], l)
	}
	for place := range p.load {
		p.load[place] = make([]int, len(p.names))
	}
	for range p.names {
		p.fallback = append(p.fallback, make([]int, len(p.names)))
	}
	for i, l := range p.lists {
		l.siblings = byRouter[lists[i].Router]
		p.count(l, l.gateways)
	}
	return p
}

// Order returns a list's chassis as planned so far, highest priority first.
func (p *Planner) Order(index int) []text.Name {
	names := make([]text.Name, len(p.lists[index].order))
	for place, h := range p.lists[index].order {
		names[place] = p.names[h]
	}
	return names
}

func (p *Planner) host(name text.Name) host {
	h, known := p.index[name]
	if !known {
		h = host(len(p.names))
		p.index[name], p.names, p.zones = h, append(p.names, name), append(p.zones, nil)
	}
	return h
}

func (p *Planner) hosts(names []text.Name) []host {
	hosts := make([]host, 0, len(names))
	for _, name := range names {
		if h := p.host(name); !slices.Contains(hosts, h) {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

func (p *Planner) count(l *list, gateways int) {
	for place, h := range l.order[:min(len(l.order), MaxChassis)] {
		p.load[place][h] += gateways
	}
	if len(l.order) > 1 {
		p.fallback[l.order[0]][l.order[1]] += gateways
	}
}

func (p *Planner) set(l *list, order []host) {
	p.count(l, -l.gateways)
	l.order = order
	p.count(l, l.gateways)
}

func (p *Planner) push(l *list, h host) { p.set(l, append(l.order, h)) }

func (l *list) allows(h host) bool {
	_, found := slices.BinarySearch(l.eligible, h)
	return found
}

// current lists the eligible chassis that the list has now, the active one first.
func (l *list) current() []host {
	var hosts []host
	for _, h := range slices.Concat([]host{l.active}, l.order) {
		if l.allows(h) && !slices.Contains(hosts, h) {
			hosts = append(hosts, h)
		}
	}
	return hosts
}
