package cloud

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// Misfit is a device of a host that is too small for networks which the host carries.
type Misfit struct {
	Chassis text.Name
	host.Passage
	// Networks lists those that do not fit, the largest first.
	Networks []*Network
}

// Needed is the MTU with which the device would carry them all.
func (m *Misfit) Needed() int { return m.Networks[0].MTU() + m.Overhead }

// MTU is what Neutron tells the network's servers; it is 0 if OVN has no note of it.
func (n *Network) MTU() int {
	if noted := n.Raw.ExternalIDs["neutron:mtu"]; noted != "" {
		mtu, _ := strconv.Atoi(noted)
		return mtu
	}
	return 0
}

// Misfits holds the networks against the devices of every host that has answered. It looks for what a host carries
// only if the cloud has a network that would not fit there.
func (s *Snapshot) Misfits() (misfits []*Misfit) {
	var largest map[text.Name]int
	var routed map[text.Name]map[api.ID]bool
	for _, chassis := range s.Hosts {
		report := s.HostReport(chassis.Name)
		if !report.Answered() || report.Flows.Problem.Kind != "" {
			continue
		}
		if largest == nil {
			largest = s.largestMTUs()
		}
		for passage := range report.Passages() {
			if largest[passage.Physnet]+passage.Overhead <= passage.MTU {
				continue
			}
			if routed == nil {
				routed = s.routedNetworks()
			}
			if networks := s.tooLarge(passage, report.Switch.Taps, routed[chassis.Name]); len(networks) > 0 {
				misfits = append(misfits, &Misfit{chassis.Name, passage, networks})
			}
		}
	}
	return misfits
}

// carriers lists the physical networks that it runs over, or the empty name for tunnels.
func (n *Network) carriers() []text.Name {
	if n.LeadsOut() {
		return n.Physnets()
	}
	return tunnelled
}

var tunnelled = []text.Name{""}

func (s *Snapshot) largestMTUs() map[text.Name]int {
	largest := map[text.Name]int{}
	for _, network := range s.Networks {
		for _, physnet := range network.carriers() {
			largest[physnet] = max(largest[physnet], network.MTU())
		}
	}
	return largest
}

// routedNetworks lists for each chassis the networks of the gateways that it runs or stands by for, and those behind them.
func (s *Snapshot) routedNetworks() map[text.Name]map[api.ID]bool {
	routed := map[text.Name]map[api.ID]bool{}
	for _, router := range s.Routers {
		for _, gateway := range router.Gateways {
			for _, rank := range append(slices.Clip(gateway.Ranks), Rank{Chassis: gateway.Active}) {
				if routed[rank.Chassis] == nil {
					routed[rank.Chassis] = map[api.ID]bool{}
				}
				routed[rank.Chassis][gateway.Network] = true
				for _, inside := range router.Interfaces {
					routed[rank.Chassis][inside.Network] = true
				}
			}
		}
	}
	return routed
}

func (s *Snapshot) tooLarge(passage host.Passage, taps []host.Tap, routed map[api.ID]bool) (networks []*Network) {
	carried := map[api.ID]bool{}
	maps.Copy(carried, routed)
	for _, tap := range taps {
		carried[s.Topology.PortNamed(string(tap.Port)).Network] = true
	}
	for id := range carried {
		if n := s.Network(id); n != nil && n.MTU() > 0 && n.MTU()+passage.Overhead > passage.MTU && slices.Contains(n.carriers(), passage.Physnet) {
			networks = append(networks, n)
		}
	}
	slices.SortFunc(networks, func(a, b *Network) int {
		return cmp.Or(cmp.Compare(b.MTU(), a.MTU()), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return networks
}
