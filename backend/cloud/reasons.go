package cloud

import (
	"fmt"

	"ovnsight/backend/api"
)

// Reason is one link in the chain that decides whether a member gets traffic. Holds is Unsure where it does not apply.
type Reason struct {
	Holds Answer
	Text  string
}

// Explanation says why a member does or does not get traffic.
type Explanation struct {
	Headline string
	Chain    []Reason
	// Cause is a sentence on the link that broke; it is empty when all is well.
	Cause string
}

// Explain gives the chain of reasons for the member's traffic.
func (m *Member) Explain() Explanation {
	return Explanation{Headline: m.headline(), Chain: m.chain(), Cause: m.cause()}
}

func (m *Member) headline() string {
	switch {
	case m.Traffic == Unsure:
		return fmt.Sprintf("It is not known whether %s gets traffic.", m.Name)
	case m.Traffic == Yes && !m.Wanted:
		return fmt.Sprintf("%s gets traffic, although it should not.", m.Name)
	case m.Traffic == Yes:
		return fmt.Sprintf("%s gets traffic.", m.Name)
	case m.Asked != nil && m.Asked.Operating == api.Online:
		return fmt.Sprintf("%s gets no traffic, although Octavia says ONLINE.", m.Name)
	}
	return fmt.Sprintf("%s gets no traffic.", m.Name)
}

func (m *Member) chain() []Reason {
	chain := []Reason{{Yes, "enabled"}}
	switch {
	case m.Enabled == No:
		chain[0] = Reason{No, "disabled"}
	case m.Switched != "":
		chain[0] = Reason{No, m.Switched}
	case m.Enabled == Unsure:
		chain[0] = Reason{Unsure, "may be disabled"}
	}
	switch {
	case m.Backend == nil && m.Traffic == Unsure:
		return append(chain, Reason{Unsure, "OVN not read"})
	case m.Backend == nil:
		return append(chain, Reason{No, "not in the VIP's backends"})
	case m.Backend.Frontend.Check == nil:
		return append(chain, Reason{Yes, "in the VIP's backends"}, Reason{Unsure, "not monitored"})
	}
	chain = append(chain, Reason{Yes, "in the VIP's backends"}, Reason{Yes, "monitored"})
	switch state := m.Mapping.State; {
	case state == MappingMissing:
		chain = append(chain, Reason{No, "no port mapping"})
	case state.Faulty():
		chain = append(chain, Reason{No, "mapping " + string(state)})
	default:
		chain = append(chain, Reason{Yes, "mapped"})
	}
	switch m.Probe {
	case ProbeOnline:
		return append(chain, Reason{Yes, "probe online"})
	case ProbeOffline, ProbeError:
		return append(chain, Reason{No, "probe " + string(m.Probe)})
	case ProbeUnknown:
		return append(chain, Reason{Unsure, "probe unknown"})
	default:
		return append(chain, Reason{Unsure, "not probed"})
	}
}

func (m *Member) cause() string {
	switch {
	case m.Backend == nil && m.Traffic == Unsure:
		return "Only OVN's northbound database can tell, and it is not connected."
	case m.Backend == nil && !m.InOVN:
		return "Octavia has this member, but OVN does not."
	case m.Backend == nil && m.Wanted:
		return "The provider left it out of the VIP's backends."
	case m.Backend == nil:
		return ""
	case !m.Wanted:
		return "The provider still lists it among the VIP's backends."
	case m.Backend.Frontend.Check != nil && m.Mapping.State.Faulty():
		return m.Mapping.Trouble()
	case m.Backend.Frontend.Check != nil && m.Mapping.PortDisabled:
		return "Its port is administratively down, so OVN drops it."
	case m.Probe == ProbeOffline || m.Probe == ProbeError:
		return fmt.Sprintf("It does not answer OVN's probe on port %d. Check the service and its security group.", m.Address.Port())
	case m.Probe == ProbeUnknown:
		return "Its probe's result is not known: that needs a live southbound database, and a running chassis."
	case m.Traffic == Unsure:
		return "The data from OVN is not current."
	}
	return ""
}

// Trouble says what is wrong with a faulty mapping, and what stands in the way of restoring it.
func (m *Mapping) Trouble() string {
	var trouble string
	switch m.State {
	case MappingMissing:
		trouble = "OVN drops a monitored backend that has no mapping."
	case MappingBadKey:
		trouble = "Its mapping is spelled in a way that OVN does not look up."
	case MappingMalformed:
		trouble = "Its mapping is not of the form PORT:SOURCE."
	case MappingPortGone:
		trouble = "Its mapping names a port that no longer exists."
	case MappingWrongPort:
		trouble = "Its mapping sends the probes to another port."
	case MappingSourceGone:
		trouble = "Its mapping's source address belongs to no probe port, and Neutron may give it away."
	case MappingOldSource:
		trouble = "Its probes share the metadata port's address."
	case MappingOK, MappingUnverified:
		return ""
	}
	if m.Want.Obstacle != "" && m.Want.Obstacle != NotLoaded {
		trouble += " It cannot be mapped: " + string(m.Want.Obstacle) + "."
	}
	return trouble
}
