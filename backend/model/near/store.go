package near

import (
	"maps"
	"reflect"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud/provider"
	"ovnsight/ovn/row"
)

// store holds the rows by how they came, and by Side.
type store struct {
	withoutPorts, selected, monitored [2]row.Changes
	// assembled holds the best version of each, and rows the same for both sides. released is what the model has.
	assembled, released [2]row.Changes
	rows                row.Changes
	// partial holds the switches and groups in rows that list only the ports that they are known to have.
	partial map[row.UUID]bool
}

// assemble puts the rows together afresh.
func (s *store) assemble(answers map[row.Query]row.Answer) {
	ports := map[row.UUID][]row.UUID{}
	for query, answer := range answers {
		if port, is := portAskedAbout(query); is {
			for _, found := range answer {
				holder := parseUUID(found[0])
				ports[holder] = append(ports[holder], port)
			}
		}
	}
	portsOf := func(id row.UUID) []row.UUID { return slices.SortedFunc(slices.Values(ports[id]), row.UUID.Compare) }
	north := row.Changes{Switches: row.Table[row.Switch]{}, PortGroups: row.Table[row.PortGroup]{}}
	s.partial = map[row.UUID]bool{}
	for id, bare := range s.withoutPorts[North].Switches {
		network := *bare
		network.Ports = portsOf(id)
		north.Switches[id], s.partial[id] = &network, s.selected[North].Switches[id] == nil && s.monitored[North].Switches[id] == nil
	}
	for id, bare := range s.withoutPorts[North].PortGroups {
		group := *bare
		group.Ports = portsOf(id)
		north.PortGroups[id] = &group
	}
	s.assembled, s.rows = [2]row.Changes{North: north}, row.Changes{}
	for side := range s.assembled {
		overlay(&s.assembled[side], s.selected[side])
		overlay(&s.assembled[side], s.monitored[side])
		overlay(&s.rows, s.assembled[side])
	}
}

// Apply takes in what a monitor has delivered. It returns the changes that the model can have at once.
//
// A network may gain ports faster than they can be fetched. So what joins a list while rows are being fetched is
// late: the neighbourhood is completed without it, as it was a moment ago, and then it is fetched.
func (s *Survey) Apply(side Side, changes row.Changes) (ready row.Changes) {
	if s.busy {
		s.noteLate(s.monitored[side], changes)
		ready.LoadBalancers = s.releaseEarly(changes.LoadBalancers)
	}
	overlay(&s.monitored[side], changes)
	return ready
}

func (s *Survey) noteLate(old, changes row.Changes) {
	noteAdded(s.late, old.Switches, changes.Switches, func(r *row.Switch) []row.UUID { return slices.Concat(r.Ports, r.LoadBalancers, r.ACLs, r.QoS) })
	noteAdded(s.late, old.Routers, changes.Routers, func(r *row.Router) []row.UUID { return slices.Concat(r.Routes, r.NATs, r.LoadBalancers) })
	noteAdded(s.late, old.PortGroups, changes.PortGroups, func(r *row.PortGroup) []row.UUID { return slices.Concat(r.Ports, r.ACLs) })
	noteAdded(s.late, old.BalancerGroups, changes.BalancerGroups, func(r *row.BalancerGroup) []row.UUID { return r.LoadBalancers })
	for id, learnt := range changes.MACBindings {
		// Once a port's first neighbours are in, any other is newly learnt.
		if learnt != nil && old.MACBindings[id] == nil && s.hasNeighbours(learnt.Port, old.MACBindings) {
			s.late[id] = true
		}
	}
}

func (s *Survey) hasNeighbours(port string, known row.Table[row.MACBinding]) bool {
	for _, learnt := range known {
		if learnt.Port == port {
			return s.followed[row.InMACBindings][is("logical_port", port)]
		}
	}
	return false
}

func noteAdded[Row any](late map[row.UUID]bool, old, changes row.Table[Row], listed func(*Row) []row.UUID) {
	for id, now := range changes {
		if now == nil || old[id] == nil {
			continue
		}
		had := map[row.UUID]bool{}
		for _, member := range listed(old[id]) {
			had[member] = true
		}
		for _, member := range listed(now) {
			if !had[member] {
				late[member] = true
			}
		}
	}
}

// releaseEarly picks the changed load balancers that refer to nothing new. A lost mapping is put back only once the
// model has seen it go, and that must not wait for rows that have nothing to do with it.
func (s *Survey) releaseEarly(changes row.Table[row.LoadBalancer]) (ready row.Table[row.LoadBalancer]) {
	released := &s.released[North]
	hasPort := func(name api.ID) bool {
		for _, port := range released.SwitchPorts {
			if port.Name == string(name) {
				return true
			}
		}
		return false
	}
	for id, now := range changes {
		old := released.LoadBalancers[id]
		if old == nil || now == nil {
			continue
		}
		was, is := provider.MentionsOf(old), provider.MentionsOf(now)
		was.Ports = append(was.Ports, slices.DeleteFunc(slices.Clone(is.Ports), func(name api.ID) bool { return !hasPort(name) })...)
		if was.Owner == is.Owner && within(now.HealthChecks, old.HealthChecks) && within(is.Networks, was.Networks) && within(is.Routers, was.Routers) &&
			within(is.Subnets, was.Subnets) && within(is.Ports, was.Ports) && within(is.Addresses, was.Addresses) {
			if ready == nil {
				ready, released.LoadBalancers = row.Table[row.LoadBalancer]{}, maps.Clone(released.LoadBalancers)
			}
			ready[id], released.LoadBalancers[id] = now, now
		}
	}
	return ready
}

func within[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(one T) bool { return !slices.Contains(all, one) })
}

// overlay applies changes to the rows of every table.
func overlay(rows *row.Changes, changes row.Changes) {
	from, into := reflect.ValueOf(changes), reflect.ValueOf(rows).Elem()
	for i := range from.NumField() {
		for id, changed := range from.Field(i).Seq2() {
			if changed.IsNil() {
				changed = reflect.Value{}
			}
			setRow(into.Field(i), id, changed)
		}
	}
}

// difference returns the changes that turn one set of rows into another.
func difference(before, after row.Changes) (changes row.Changes) {
	old, now, into := reflect.ValueOf(before), reflect.ValueOf(after), reflect.ValueOf(&changes).Elem()
	for i := range into.NumField() {
		for id, is := range now.Field(i).Seq2() {
			if was := old.Field(i).MapIndex(id); !was.IsValid() || !reflect.DeepEqual(was.Interface(), is.Interface()) {
				setRow(into.Field(i), id, is)
			}
		}
		for id, was := range old.Field(i).Seq2() {
			if !now.Field(i).MapIndex(id).IsValid() {
				setRow(into.Field(i), id, reflect.Zero(was.Type()))
			}
		}
	}
	return changes
}

func setRow(table, id, value reflect.Value) {
	if table.IsNil() {
		table.Set(reflect.MakeMap(table.Type()))
	}
	table.SetMapIndex(id, value)
}
