package cloud

import (
	"fmt"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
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
	return Explanation{Headline: m.headline(), Chain: append(m.chain(), m.pathLink()...), Cause: m.cause()}
}

func (m *Member) headline() string {
	switch {
	case m.Traffic == Unsure:
		return fmt.Sprintf("It is not known whether %s gets traffic.", m.Name)
	case m.Traffic == Yes && !m.Wanted:
		return fmt.Sprintf("%s gets traffic, although it should not.", m.Name)
	case m.Traffic == Yes:
		return fmt.Sprintf("%s gets traffic.", m.Name)
	case m.Backend != nil && m.Backend.Traffic == Yes:
		return fmt.Sprintf("%s is sent connections, and they fail.", m.Name)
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

func (m *Member) pathLink() []Reason {
	switch {
	case m.Backend == nil || m.Backend.Traffic == No:
		return nil
	case m.Path == Yes:
		return []Reason{{Yes, "path open"}}
	case m.Path == No:
		return []Reason{{No, "path closed"}}
	}
	return []Reason{{Unsure, "path unknown"}}
}

// ProbeFault returns what the rows of its port show to be the cause of a failed probe, or nil.
// A probe is sent from the member's own subnet and skips security groups, so routes and rules are never the cause.
func (m *Member) ProbeFault() *reach.Cause {
	failed := m.Probe == ProbeOffline || m.Probe == ProbeError
	ofPort := []reach.Reason{reach.PortUnbound, reach.VirtualUnclaimed, reach.PortDisabled, reach.ChassisDown}
	if failed && m.Blocked != nil && slices.Contains(ofPort, m.Blocked.Reason) && blamesServer(m.Blocked, m.Address.Addr()) {
		return m.Blocked
	}
	return nil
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
	case m.ProbeFault() != nil:
		return fmt.Sprintf("It does not answer OVN's probe, because %s.", m.Blocked.Text())
	case m.Probe == ProbeOffline || m.Probe == ProbeError:
		return fmt.Sprintf("It does not answer OVN's probe on port %d. Check the service, and the server's own firewall: probes skip security groups.", m.Address.Port())
	case m.Path == No && m.Blocked != nil:
		return "No client gets through: " + m.Blocked.Text() + "."
	case m.Probe == ProbeUnknown:
		return "Its probe's result is not known: that needs a live southbound database, and a running chassis."
	case m.Blocked != nil:
		return "Its path is not known: " + m.Blocked.Text() + "."
	case m.Traffic == Unsure && m.Backend.Traffic == Yes:
		return "Its path has not been followed: OVN's rows are not all read, or none shows which network the VIP is on."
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
