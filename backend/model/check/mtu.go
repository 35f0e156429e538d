package check

import (
	"cmp"
	"slices"
	"strconv"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// misfits makes one finding of the hosts that have the same wrong MTU, as a deployment tool leaves them.
func (j *judge) misfits() {
	for rest := j.cloud.Misfits(); len(rest) > 0; {
		first := rest[0]
		var names, networks []text.Name
		needed := 0
		rest = slices.DeleteFunc(rest, func(m *cloud.Misfit) bool {
			if m.Physnet != first.Physnet || m.MTU != first.MTU || m.Overhead != first.Overhead {
				return false
			}
			names, needed = append(names, m.Chassis), max(needed, m.Needed())
			for _, network := range m.Networks {
				networks = append(networks, network.Name)
			}
			return true
		})
		slices.Sort(networks)
		j.misfit(first, slices.Compact(names), slices.Compact(networks), needed)
	}
}

func (j *judge) misfit(first *cloud.Misfit, names, networks []text.Name, needed int) {
	object, way, largest := wholeCloud, "the tunnels", first.Networks[0]
	if len(names) == 1 {
		object = j.cloud.HostNamed(first.Chassis).Ref()
	}
	if first.Physnet != "" {
		way = "the uplink to " + first.Physnet.String()
	}
	s := j.suspect(mtuTooSmall, object, "on %s, the MTU of %s is %d, too small for %s", text.List(names), way, first.MTU, text.List(networks)).
		about("%s %d %d", cmp.Or(first.Physnet, "tunnels"), first.MTU, first.Overhead).
		because("%s on %s has MTU %d, and network %s has %d", first.Device, first.Chassis, first.MTU, largest.Name, largest.MTU())
	if first.Overhead > 0 {
		s.because("the tunnel adds %d bytes", first.Overhead)
	}
	raise := text.Command("ip", "link", "set", "dev", string(first.Device), "mtu", strconv.Itoa(needed))
	if first.Owned {
		raise = text.Command("ovs-vsctl", "set", "Interface", string(first.Device), "mtu_request="+strconv.Itoa(needed))
	}
	s.advise("Raise it, with any NIC and switch port under it. On %s: %s. Or lower the networks': %s", first.Chassis, raise,
		text.Command("openstack", "network", "set", "--mtu", strconv.Itoa(first.MTU-first.Overhead), string(largest.ID)))
}
