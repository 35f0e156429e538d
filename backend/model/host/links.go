package host

import (
	"iter"
	"slices"

	"ovnsight/backend/model/text"
)

// Trouble says why an interface passes nothing, as in "eth0 has no carrier". It is empty if nothing shows that.
func (l Link) Trouble() string {
	switch name := l.Name.String(); {
	case l.Error != "" || l.OFPort < 0:
		return name + " cannot be opened, or is gone"
	case l.Disabled:
		return name + " is set down"
	case l.Carrier == CarrierDown:
		return name + " has no carrier"
	}
	return ""
}

// NICs lists those of all its uplinks.
func (b *Bridge) NICs() (nics []NIC) {
	for _, uplink := range b.Uplinks {
		nics = append(nics, uplink.NICs...)
	}
	return nics
}

// Passage is a device that networks must fit through.
type Passage struct {
	// Physnet is empty for the device that tunnels leave by.
	Physnet, Device text.Name
	// Overhead is what a tunnel adds to each packet.
	MTU, Overhead int
	// Owned is whether Open vSwitch sets its MTU, from mtu_request.
	Owned bool
}

// Passages yields the devices whose MTU is known. Of a bridge's NICs, it takes the smallest.
func (r *Report) Passages() iter.Seq[Passage] {
	return func(yield func(Passage) bool) {
		for _, link := range r.Egress {
			i := slices.IndexFunc(r.Switch.Tunnels, func(t Tunnel) bool { return t.Egress == link.Name })
			if i >= 0 && link.MTU > 0 && !yield(Passage{"", link.Name, link.MTU, r.Switch.Tunnels[i].overhead(), link.Type != ""}) {
				return
			}
		}
		for _, mapping := range r.Switch.Mappings {
			var smallest Passage
			if bridge := r.Switch.Bridge(mapping.Bridge); bridge != nil && mapping.Physnet != "" {
				for _, nic := range bridge.NICs() {
					if nic.MTU > 0 && (smallest.MTU == 0 || nic.MTU < smallest.MTU) {
						smallest = Passage{mapping.Physnet, nic.Name, nic.MTU, 0, nic.Type != ""}
					}
				}
			}
			if smallest.MTU > 0 && !yield(smallest) {
				return
			}
		}
	}
}

func (t Tunnel) overhead() int {
	const vxlan, geneve, moreForIPv6 = 50, 58, 20
	bytes := geneve
	if t.Type == "vxlan" {
		bytes = vxlan
	}
	if t.Remote.Is6() {
		bytes += moreForIPv6
	}
	return bytes
}
