package router

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// leftovers are the rows of a router that OpenStack has disowned.
type leftovers struct {
	writes []row.Write
	rows   []leftover
	// ports names the router ports among them.
	ports []string
	// spared lists the leftover ports that must stay for now.
	spared []string
}

type leftover struct {
	row   row.UUID
	words string
}

func (l *leftovers) add(id row.UUID, format string, arguments ...any) {
	l.rows = append(l.rows, leftover{id, fmt.Sprintf(format, arguments...)})
}

func (l leftovers) holds(id row.UUID) bool {
	return slices.ContainsFunc(l.rows, func(other leftover) bool { return other.row == id })
}

// leftoversOf finds them. A port counts only if both its switch port and Neutron's port are gone. A BFD row that is
// on no router counts if its port is among those given; an unused one on a live port, only if unused is set.
func leftoversOf(snapshot *cloud.Snapshot, id api.ID, formerPorts []string, unused bool) leftovers {
	var found leftovers
	router := snapshot.Router(id)
	if router == nil || router.Raw == nil || router.Foreign {
		return found
	}
	write := row.RemoveLeftovers{Router: router.Raw}
	for _, gateway := range router.OwnGateways() {
		switch {
		case gateway.Raw == nil || gateway.Peered != cloud.No || gateway.Asked != nil:
		case slices.ContainsFunc(gateway.Sessions, func(session *cloud.Session) bool { return usedByHand(router, session) }):
			// The session has to stay, and a BFD row without its port can crash ovn-northd 25.03.
			found.spared = append(found.spared, gateway.Label())
		default:
			write.Ports, write.AbsentPeers = append(write.Ports, gateway.Raw.UUID), append(write.AbsentPeers, string(gateway.ID))
			found.ports = append(found.ports, gateway.Raw.Name)
			found.add(gateway.Raw.UUID, "the port of the deleted gateway %s", gateway.Label())
		}
	}
	var guarding []*row.BFD
	for _, route := range router.Routes {
		switch {
		case route.Raw == nil:
		case route.Managed && (slices.Contains(found.ports, route.Raw.OutputPort) || !reachable(router, found.ports, route.NextHop)):
			write.Routes = append(write.Routes, route.Raw.UUID)
			found.add(route.Raw.UUID, "the default route via %s", route.NextHop)
		case route.Session != nil:
			guarding = append(guarding, route.Session.North)
		}
	}
	for _, session := range slices.Concat(router.Sessions, snapshot.Unattached) {
		port, own := string(session.Port), slices.Contains(router.Sessions, session)
		inScope := (own && unused) || (!own && slices.Contains(formerPorts, port))
		disowned := slices.Contains(found.ports, port) || (session.Used == cloud.No && inScope)
		if disowned && !session.Foreign && session.North != nil && !slices.Contains(guarding, session.North) {
			write.BFDs = append(write.BFDs, session.North)
			found.add(session.North.UUID, "%s", sessionLabel(session))
		}
	}
	if len(write.Ports)+len(write.Routes) == 0 {
		write.Router = nil
	}
	if len(found.rows) > 0 {
		found.writes = append(found.writes, write)
	}
	found.addQoS(snapshot, id)
	return found
}

// usedByHand reports whether a policy, or a route that is no gateway's own, depends on a session.
func usedByHand(router *cloud.Router, session *cloud.Session) bool {
	routes := slices.DeleteFunc(slices.Clone(router.Routes), func(route *cloud.Route) bool { return route.Session != session })
	foreign := func(route *cloud.Route) bool { return !route.Managed || route.Raw.OutputPort != string(session.Port) }
	return slices.ContainsFunc(routes, foreign) || (len(routes) == 0 && session.Used != cloud.No)
}

// reachable reports whether a next hop is on a subnet of a port that stays, or of a gateway that OVN has yet to hear of.
func reachable(router *cloud.Router, gonePorts []string, nextHop netip.Addr) bool {
	holds := func(prefix netip.Prefix) bool { return prefix.Contains(nextHop) }
	for _, gateway := range router.Gateways {
		if (gateway.Raw == nil || !slices.Contains(gonePorts, gateway.Raw.Name)) && slices.ContainsFunc(gateway.Addresses, holds) {
			return true
		}
	}
	// An unparsed row proves nothing, and a link-local next hop is on every port.
	return len(router.Unreadable) > 0 || !nextHop.IsValid() || nextHop.IsLinkLocalUnicast() ||
		slices.ContainsFunc(router.Interfaces, func(port cloud.Interface) bool { return slices.ContainsFunc(port.Addresses, holds) })
}

func (l *leftovers) addQoS(snapshot *cloud.Snapshot, router api.ID) {
	for _, network := range snapshot.Networks {
		write := row.RemoveLeftovers{Switch: network.Raw}
		for _, rule := range network.OrphanQoS {
			if id, _ := row.NeutronID(rule.ExternalIDs["neutron:router_id"]); id == string(router) {
				write.QoS = append(write.QoS, rule.UUID)
			}
		}
		if len(write.QoS) > 0 {
			l.writes = append(l.writes, write)
			l.add(write.QoS[0], "the QoS rules of a deleted gateway on %s", network.Name)
		}
	}
}

func (m *maker) cleanRouter(request plan.Request) error {
	router, err := m.FindRouter(request.Value(plan.FieldRouter))
	if err != nil {
		return err
	}
	if router.Asked != nil && m.Cloud.Sources.API.State == row.Live {
		router, err = m.readRouter(request)
		if err != nil {
			return err
		}
	}
	m.Title("remove the leftovers of router %s from OVN", router.Name)
	m.Plan.NoUndo = "the rows belong to nothing that OpenStack still has"
	previewed := leftoversOf(m.Cloud, router.ID, nil, true)
	for _, left := range previewed.rows {
		m.Change(plan.Remove, "OVN: %s", left.words)
		m.Plan.Before = append(m.Plan.Before, plan.Has[row.UUID]{
			Object: router.ID, Value: left.row, Words: fmt.Sprintf("router %s: leftover: %s", router.Name, left.words),
		})
	}
	m.Plan.After = append(m.Plan.After, plan.Has[row.UUID]{Object: router.ID, Words: fmt.Sprintf("router %s: no leftovers", router.Name)})
	m.LeaveAlone(foreignParts(router))
	if router.Headless {
		m.Note("Router %s also has no first gateway, which this does not fix. %s does both.",
			router.Name, m.Catalog.Command(plan.Ask(plan.RouterRecover).With(plan.FieldRouter, request.Value(plan.FieldRouter))))
	}
	if len(previewed.spared) > 0 {
		spared := fmt.Sprintf("the port of the deleted gateway %s has to stay while a route or policy that is not Neutron's "+
			"uses its BFD session; remove that with ovn-nbctl first", text.List(previewed.spared))
		if len(previewed.writes) == 0 {
			return errors.New(spared)
		}
		m.Note("Not removed: %s.", spared)
	}
	if len(previewed.writes) == 0 {
		return nil
	}
	m.traceCleanup(router, previewed)
	if router.Asked == nil {
		m.Note("Neutron was not asked. A port counts as left over because its switch port is gone.")
	}
	find := func(state plan.State) leftovers { return leftoversOf(state.Cloud, router.ID, nil, true) }
	m.Step(plan.Step{Text: fmt.Sprintf("remove the leftovers of router %s", router.Name), Writes: func(state plan.State) ([]row.Write, error) {
		found := find(state)
		for _, left := range found.rows {
			if !previewed.holds(left.row) {
				return nil, fmt.Errorf("router %s has changed since the preview, which did not list %s", router.Name, left.words)
			}
		}
		return found.writes, nil
	}})
	m.Goal(func(state plan.State) []string { return find(state).differences() })
	return nil
}

func (l leftovers) differences() []string {
	var differences []string
	for _, left := range l.rows {
		differences = append(differences, "OVN still has "+left.words)
	}
	return differences
}

// cleanAfter removes what Neutron leaves behind when it deletes a gateway's port.
func (m *maker) cleanAfter(d *routerDraft, calls []gatewayCall) {
	var formerPorts []string
	for _, gateway := range d.router.OwnGateways() {
		if gateway.Raw != nil {
			formerPorts = append(formerPorts, gateway.Raw.Name)
		}
	}
	find := func(state plan.State) leftovers {
		if !state.SeesOVN() {
			return leftovers{}
		}
		return leftoversOf(state.Cloud, d.router.ID, formerPorts, false)
	}
	present := find(plan.State{Cloud: m.Cloud})
	drops := slices.ContainsFunc(calls, func(call gatewayCall) bool { return len(call.drops) > 0 })
	if !m.seesNorth() || (len(present.rows) == 0 && !drops) {
		return
	}
	m.LeaveAlone(foreignParts(d.router))
	for _, left := range present.rows {
		m.Change(plan.Remove, "OVN: %s", left.words)
	}
	m.Step(plan.Step{
		Text: "remove the deleted gateways' rows from OVN", Subject: d.router.Ref(),
		OnlyIf: func(state plan.State) bool { return len(find(state).writes) > 0 },
		Writes: func(state plan.State) ([]row.Write, error) { return find(state).writes, nil },
	})
	m.Goal(func(state plan.State) []string { return find(state).differences() })
}
