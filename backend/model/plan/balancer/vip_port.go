package balancer

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/plan"
)

// Neutron keeps a VIP's address out of OVN only while the port has the provider's name for it, and no owner. Provider 11
// gives it an owner. The port then answers ARP, and clients on its subnet send their packets to nowhere.
const vipPortOwner = "ovn-lb:vip"

// clearVIPPortOwners adds the cure for the chosen ones of those ports.
func (d *draft) clearVIPPortOwners(chosen func(api.ID) bool) {
	answering := func(state plan.State) []api.ID {
		if lb := d.seen(state); lb != nil {
			return slices.DeleteFunc(slices.Clone(lb.AnsweringVIPPorts), func(id api.ID) bool { return !chosen(id) })
		}
		return nil
	}
	d.m.Step(plan.Step{
		Text: "clear the owner of the VIP's port, if that makes it answer ARP", Subject: d.ref,
		OnlyIf: func(state plan.State) bool { return len(answering(state)) > 0 },
		Cures: func(state plan.State) (calls []plan.Cure) {
			for _, id := range answering(state) {
				calls = append(calls, plan.Cure{Call: api.ClearPortOwner(id)})
			}
			return calls
		},
	})
	d.m.Goal(func(state plan.State) (differences []string) {
		for _, id := range answering(state) {
			differences = append(differences, fmt.Sprintf("the VIP's port %s answers ARP, so clients on its subnet reach nothing", id))
		}
		return differences
	})
}

// resyncVIPPorts changes only ports that the provider owns: a user may have brought a port that something else uses.
func (d *draft) resyncVIPPorts() error {
	if len(d.lb.AnsweringVIPPorts) == 0 {
		return nil
	}
	ports, err := d.portsOn([]api.ID{d.tree.VIPNetwork})
	if err != nil {
		return err
	}
	var owned []api.ID
	for _, id := range d.lb.AnsweringVIPPorts {
		if slices.ContainsFunc(ports, func(port api.Port) bool { return port.ID == id && port.Owner == vipPortOwner && port.NamedAsVIP() }) {
			owned = append(owned, id)
			d.m.Change(plan.Update, "port %s: no device_owner, so that it stops answering ARP for the VIP", id)
		} else {
			d.m.Note("A resync does not fix this: port %s answers ARP for the VIP, and is not the provider's own. "+
				"Neutron stops that for an unbound port that has no device_owner and is named ovn-lb-vip-%s.", id, d.ref.ID)
		}
	}
	if len(owned) > 0 {
		d.clearVIPPortOwners(func(id api.ID) bool { return slices.Contains(owned, id) })
	}
	return nil
}

// portsOn returns Neutron's ports on some networks, or asks for them to be read.
func (d *draft) portsOn(networks []api.ID) ([]api.Port, error) {
	directory := d.m.Cloud.Directory
	var ports []api.Port
	for _, id := range networks {
		if read := directory.PortsRead[id]; read.IsZero() || read.Before(d.m.Fresh) {
			return nil, &plan.Unread{Ports: networks}
		}
		ports = append(ports, directory.Ports[id]...)
	}
	return ports, nil
}
