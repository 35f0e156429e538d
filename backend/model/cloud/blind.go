package cloud

import (
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// believed returns the sources, with any that answers but plainly cannot see this cloud marked as failed.
// What such a source lacks says nothing of what exists.
func (b *Builder) believed() Sources {
	sources := b.sources
	if problem := b.blindAPI(); problem != "" {
		sources.API = APILink{State: row.Failed, Since: sources.API.Since, Identity: sources.API.Identity, Problem: problem}
	}
	if !b.southIsForeign() {
		return sources
	}
	if len(b.north.switches)+len(b.north.routers)+len(b.north.balancerRows) == 0 {
		sources.NB.State, sources.NB.Problem = row.Failed, sources.NB.Remote+
			": the northbound database is empty, while the southbound one has ports. Check --nb; "+
			"if that is right, restore the database before ovn-northd empties the southbound one too"
	} else {
		sources.SB.State, sources.SB.Problem = row.Failed, sources.SB.Remote+
			": the southbound database has none of the northbound one's ports, so they are not the same cloud; check --nb and --sb"
	}
	return sources
}

// blindAPI says why the API's lists cannot be whole; it is empty if they can.
func (b *Builder) blindAPI() string {
	link := b.sources.API
	if link.State != row.Live || link.Problem != "" || !link.Identity.Neutron {
		return ""
	}
	noNetworks := len(b.asked.directory.Networks) == 0
	if link.Identity.User != "" && link.Identity.Project.ID == "" {
		noRouters := !link.Routers.IsZero() && len(b.asked.routers) == 0 && len(b.north.routerByID) > 0
		noBalancers := link.Identity.Octavia && !link.Balancers.IsZero() && len(b.asked.balancers) == 0 && len(b.north.rowsByBalancer) > 0
		if noNetworks || noRouters || noBalancers {
			return "user " + link.Identity.User.String() + " has a system-scoped token, to which OpenStack shows empty lists; " +
				"log in to a project (project_name in place of system_scope), such as Kolla-Ansible's kolla-admin"
		}
	}
	if noNetworks && link.Identity.Admin() && b.hasNeutronSwitch() {
		return "Neutron shows user " + link.Identity.User.String() + " no network, while OVN has its networks; " +
			"check that --os-cloud and --nb are the same cloud, and Neutron's policy"
	}
	return ""
}

func (b *Builder) hasNeutronSwitch() bool {
	for _, s := range b.north.switches {
		if strings.HasPrefix(s.Name, "neutron-") {
			return true
		}
	}
	return false
}

// southIsForeign reports whether the southbound database has ports, and the northbound one none of them.
// With only the gateways loaded, that may be the last one on its way out, so there must be no router at all.
func (b *Builder) southIsForeign() bool {
	nb, sb, north, south := b.sources.NB, b.sources.SB, &b.north, &b.south
	if !nb.Current(row.PartBFD) || !sb.Current(row.PartHosting) {
		return false
	}
	if !nb.Current(row.PartSwitches) || !sb.Current(row.PartPorts) {
		return len(south.bindingByPort) > 0 && len(north.routers)+len(north.switches)+len(north.balancerRows) == 0
	}
	for _, binding := range south.portBindings {
		if b.topology.portByName.get(api.ID(binding.Port)) != nil {
			return false
		}
	}
	for port := range south.bindingByPort {
		if north.routerPortByName[port] != nil {
			return false
		}
	}
	return len(south.portBindings)+len(south.bindingByPort) > 0
}
