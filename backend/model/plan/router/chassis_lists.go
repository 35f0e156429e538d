package router

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/placement"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// placing is the cloud's chassis lists, with what the requests so far want of them.
type placing struct {
	planner   *placement.Planner
	tunnels   *cloud.Tunnels
	lists     []*chassisList
	byGateway map[api.ID]*chassisList
	pinned    []*cloud.Router
	// evacuated gathers the chassis of all requests, so that no gateway moves from one of them to another.
	evacuated  []text.Name
	rebalanced bool
	// insists is whether an evacuation that can move nothing is refused. One that is a part of a host's plan is not.
	insists bool
	// groups holds the new lists of external ports that follow no router.
	groups []groupMove
}

func (p *placing) evacuates(name text.Name) bool { return slices.Contains(p.evacuated, name) }

// chassisList is the Gateway_Chassis rows of one gateway, or an HA_Chassis_Group with all the gateways in it.
type chassisList struct {
	index    int // in the planner
	router   *cloud.Router
	gateways []*cloud.Gateway
	// eligible lists the chassis that Neutron would allow, and preferred those of them that are neither drained
	// nor cut off from its networks.
	eligible, preferred []text.Name
	have, want          ranking
	// given is the list that a request gave in full, which overrules the planner.
	given *ranking
	// named is whether a request named one of its gateways.
	named bool
}

func (l *chassisList) String() string {
	if len(l.gateways) == 1 {
		return fmt.Sprintf("gateway %s of router %s", l.gateways[0].Label(), l.router.Name)
	}
	var labels []string
	for _, gateway := range l.gateways {
		labels = append(labels, gateway.Label())
	}
	slices.Sort(labels)
	return fmt.Sprintf("gateways %s of router %s", text.List(labels), l.router.Name)
}

// active is the chassis that has claimed it. Even one whose controller is dead may be carrying its traffic.
func (l *chassisList) active() text.Name { return l.gateways[0].Active }

// in returns the list's gateways in a running plan's state, without those that have gone.
func (l *chassisList) in(state plan.State) []*cloud.Gateway {
	var gateways []*cloud.Gateway
	for _, old := range l.gateways {
		if router := state.Cloud.Router(old.Owner); router != nil {
			if gateway := router.Gateway(old.ID); gateway != nil && gateway.Raw != nil {
				gateways = append(gateways, gateway)
			}
		}
	}
	return gateways
}

func countGateways(lists []*chassisList) int {
	count := 0
	for _, list := range lists {
		count += len(list.gateways)
	}
	return count
}

// unplaceable says why chassis priorities do not decide where a gateway runs; it is nil if they do.
func unplaceable(router *cloud.Router, gateway *cloud.Gateway) error {
	switch {
	case router.Pinned != "":
		return fmt.Errorf("router %s is pinned to chassis %s, as Neutron does on a tunnelled external network; "+
			"chassis priorities do not apply to it", router.Name, router.Pinned)
	case gateway.Raw == nil:
		return fmt.Errorf("OVN lacks gateway %s of router %s; %s makes Neutron write it", gateway.Label(), router.Name, plan.RouterResync)
	case gateway.Peered == cloud.No:
		return fmt.Errorf("gateway %s of router %s is a leftover that carries nothing; %s removes it",
			gateway.Label(), router.Name, plan.RouterClean)
	}
	return nil
}

func ineligibleFor(chassis *cloud.Chassis, router *cloud.Router, gateways []*cloud.Gateway) string {
	for _, gateway := range gateways {
		if reason := chassis.Ineligible(router, gateway); reason != "" {
			return reason
		}
	}
	return ""
}

// noEligibleChassis gives each chassis's reason for not hosting the gateways; it is empty if one can.
func (m *maker) noEligibleChassis(router *cloud.Router, gateways ...*cloud.Gateway) string {
	var reasons []string
	for _, chassis := range m.Cloud.Chassis {
		reason := ineligibleFor(chassis, router, gateways)
		if reason == "" {
			return ""
		}
		reasons = append(reasons, reason)
	}
	if len(reasons) == 0 {
		return "no chassis has enable-chassis-as-gw in its ovn-cms-options"
	}
	return text.List(reasons)
}

// place returns the plan's chassis lists, and reads them from the snapshot the first time.
func (m *maker) place() *placing {
	decided := m.decisions()
	if decided.placing != nil {
		return decided.placing
	}
	p := &placing{tunnels: m.Cloud.Tunnels(), byGateway: map[api.ID]*chassisList{}}
	byRow := map[row.UUID]*chassisList{}
	for _, router := range m.Cloud.Routers {
		if router.Pinned != "" {
			p.pinned = append(p.pinned, router)
			continue
		}
		// By port id, since the snapshot's order depends on whether the API has been read yet.
		byPort := func(a, b *cloud.Gateway) int { return cmp.Compare(a.ID, b.ID) }
		for _, gateway := range slices.SortedFunc(slices.Values(router.Gateways), byPort) {
			if unplaceable(router, gateway) != nil {
				continue
			}
			list := byRow[listRow(gateway)]
			if list == nil {
				list = &chassisList{index: len(p.lists), router: router, have: rankingOf(gateway)}
				byRow[listRow(gateway)], p.lists = list, append(p.lists, list)
			}
			list.gateways, p.byGateway[gateway.ID] = append(list.gateways, gateway), list
		}
	}
	p.planner = m.newPlanner(p)
	decided.placing = p
	return p
}

func (m *maker) newPlanner(p *placing) *placement.Planner {
	var chassis []placement.Chassis
	for _, c := range m.Cloud.Chassis {
		chassis = append(chassis, placement.Chassis{Name: c.Name, Zones: c.Zones})
	}
	var lists []placement.List
	for _, list := range p.lists {
		for _, c := range m.Cloud.Chassis {
			if ineligibleFor(c, list.router, list.gateways) == "" {
				list.eligible = append(list.eligible, c.Name)
			}
		}
		list.preferred = slices.DeleteFunc(slices.Clone(list.eligible), func(name text.Name) bool {
			return m.drained(name) || m.cutOff(list, name) != nil
		})
		lists = append(lists, placement.List{
			Router: fmt.Sprint(list.router.ID, list.foreign()), Gateways: len(list.gateways), // a foreign port is no uplink to keep apart from
			Order: list.have.order(), Active: list.active(), Eligible: list.plannable(),
		})
	}
	for _, router := range p.pinned {
		lists = append(lists, placement.List{
			Router: string(router.ID), Gateways: len(router.Gateways), Order: []text.Name{router.Pinned},
		})
	}
	return placement.New(chassis, lists)
}

// hadUp reports whether a session of the list's gateways was up when the plan was made.
func (l *chassisList) hadUp(snapshot *cloud.Snapshot, session *cloud.Session) bool {
	for _, gateway := range l.gateways {
		for _, old := range gateway.Sessions {
			if old.Port == session.Port && old.Peer == session.Peer {
				return sessionUp(snapshot, old)
			}
		}
	}
	return false
}
