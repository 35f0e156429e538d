// Package host plans a host's maintenance. It composes router's moves and balancer's removals into one plan, and asks
// drill whether the host can then be stopped.
package host

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/balancer"
	"ovnsight/backend/model/plan/router"
	"ovnsight/backend/model/text"
)

// Edits lists them.
func Edits() plan.Catalog {
	anyHost := router.ChassisField()
	anyHost.Help, anyHost.Choices = "a gateway chassis or a compute host, by its name or host name", hostChoices
	return plan.Catalog{{
		Name: plan.ChassisEvacuate, Summary: "Move every gateway and external port off a chassis",
		Details: "For each new chassis and network, one gateway moves first as a test, and is moved back if its BFD does not come up. " +
			"The chassis then counts as drained: later plans use it only when no other will do. Members stay in their pools; see take-out.",
		Needs: plan.NeedsNB | plan.NeedsSB, Fields: []plan.FieldSpec{router.ChassisField()}, Build: evacuate,
	}, {
		Name: plan.ChassisTakeOut, Summary: "Prepare a host to be stopped: its members and its gateways",
		Details: "It takes the host's members out of their pools, evacuates it, and lists the servers that are left to migrate. " +
			"It exits 2 if stopping the host would still harm a service, and 1 if it cannot tell. `ovnsight journal undo` puts everything back.",
		Needs: plan.NeedsNB | plan.NeedsSB, Fields: []plan.FieldSpec{anyHost}, Build: takeOut,
	}}
}

func hostChoices(snapshot *cloud.Snapshot, _ plan.Request) []plan.Choice {
	var choices []plan.Choice
	for _, host := range snapshot.Hosts {
		choices = append(choices, plan.Choice{Value: string(host.Name), Label: host.Name.String() + "  " + host.Hostname.String() + "  " + host.Condition()})
	}
	return choices
}

// maker gathers the hosts of all of a plan's requests, which are judged as stopping together.
type maker struct {
	*plan.Maker
	hosts   []text.Name
	members balancer.Departure
}

func makerOf(outer *plan.Maker) *maker {
	return plan.Shared(outer, func() *maker {
		m := &maker{Maker: outer}
		// The forecast needs the finished moves, so it waits until the other subjects have had their turn.
		outer.Finally(func() error { outer.Finally(m.forecast); return nil })
		return m
	})
}

func (m *maker) add(names []text.Name) {
	m.hosts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.hosts, names))))
}

func evacuate(outer *plan.Maker, request plan.Request) error {
	var names []text.Name
	for _, word := range request.Values[plan.FieldChassis] {
		chassis, err := outer.FindChassis(word)
		if err != nil {
			return err
		}
		router.Evacuate(outer, chassis.Name, true)
		if !slices.Contains(names, chassis.Name) {
			names = append(names, chassis.Name)
		}
	}
	makerOf(outer).add(names)
	outer.Title("evacuate chassis %s", text.List(names))
	if members := countMembers(outer.Cloud, names); members > 0 {
		outer.Note("This leaves %s in service. To take them out too: %s", text.Count(members, "pool member"),
			outer.Catalog.Command(plan.Request{Edit: plan.ChassisTakeOut, Values: request.Values}))
	}
	return nil
}

func takeOut(outer *plan.Maker, request plan.Request) error {
	var names []text.Name
	for _, word := range request.Values[plan.FieldChassis] {
		name, err := findHost(outer, word)
		if err != nil {
			return err
		}
		if outer.Cloud.ChassisNamed(name) != nil {
			router.Evacuate(outer, name, false)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	m := makerOf(outer)
	m.add(names)
	m.Title("take chassis %s out of service", text.List(names))
	return m.members.TakeOut(outer, m.hosts)
}

// findHost also knows a host that has left the southbound database, for as long as its probes keep members in service.
func findHost(m *plan.Maker, word string) (text.Name, error) {
	host, err := m.FindHost(word)
	if cloud.IsMissing(err) && countMembers(m.Cloud, []text.Name{text.Name(word)}) > 0 {
		return text.Name(word), nil
	}
	if err != nil {
		return "", err
	}
	return host.Name, nil
}

func countMembers(snapshot *cloud.Snapshot, hosts []text.Name) (count int) {
	for _, lb := range snapshot.Balancers {
		for member := range lb.AllMembers() {
			if member.Wanted && member.Host != "" && slices.Contains(hosts, member.Host) {
				count++
			}
		}
	}
	return count
}
