package report

import (
	"fmt"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
)

// Reason is one link in the chain that decides whether a member gets traffic. Holds is Unsure where it does not apply.
type Reason struct {
	Holds cloud.Answer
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
func Explain(m *service.Member) Explanation {
	return Explanation{Headline: headline(m), Chain: append(chain(m), pathLink(m)...), Cause: memberCause(m)}
}

func headline(m *service.Member) string {
	switch {
	case m.Traffic == cloud.Unsure:
		return fmt.Sprintf("It is not known whether %s gets traffic.", m.Name)
	case m.Traffic == cloud.Yes && !m.Wanted:
		return fmt.Sprintf("%s gets traffic, although it should not.", m.Name)
	case m.Traffic == cloud.Yes:
		return fmt.Sprintf("%s gets traffic.", m.Name)
	case m.Backend != nil && m.Backend.Sent == cloud.Yes:
		return fmt.Sprintf("%s is in rotation, but its connections fail.", m.Name)
	case m.Drops():
		return fmt.Sprintf("%s may still be in rotation, and its connections would fail.", m.Name)
	case m.Asked != nil && m.Asked.Operating == api.Online:
		return fmt.Sprintf("%s is out of rotation, although Octavia says ONLINE.", m.Name)
	}
	return fmt.Sprintf("%s is out of rotation: OVN sends it no traffic.", m.Name)
}

func chain(m *service.Member) []Reason {
	chain := []Reason{{cloud.Yes, "enabled"}}
	switch {
	case m.Enabled == cloud.No:
		chain[0] = Reason{cloud.No, "disabled"}
	case m.Switched != "":
		chain[0] = Reason{cloud.No, m.Switched}
	case m.Enabled == cloud.Unsure:
		chain[0] = Reason{cloud.Unsure, "may be disabled"}
	}
	switch {
	case m.Backend == nil && m.Traffic == cloud.Unsure:
		return append(chain, Reason{cloud.Unsure, "OVN not read"})
	case m.Backend == nil:
		return append(chain, Reason{cloud.No, "not in the VIP's backends"})
	case m.Backend.Frontend.Check == nil:
		return append(chain, Reason{cloud.Yes, "in the VIP's backends"}, Reason{cloud.Unsure, "not monitored"})
	}
	chain = append(chain, Reason{cloud.Yes, "in the VIP's backends"}, Reason{cloud.Yes, "monitored"})
	switch state := m.Mapping.State; {
	case state == cloud.MappingMissing:
		chain = append(chain, Reason{cloud.No, "no port mapping"})
	case state.Faulty():
		chain = append(chain, Reason{cloud.No, "mapping " + string(state)})
	default:
		chain = append(chain, Reason{cloud.Yes, "mapped"})
	}
	switch m.Probe {
	case cloud.ProbeOnline:
		return append(chain, Reason{cloud.Yes, "probe online"})
	case cloud.ProbeOffline, cloud.ProbeError:
		return append(chain, Reason{cloud.No, "probe " + string(m.Probe)})
	case cloud.ProbeUnknown:
		return append(chain, Reason{cloud.Unsure, "probe unknown"})
	default:
		return append(chain, Reason{cloud.Unsure, "not probed"})
	}
}

func pathLink(m *service.Member) []Reason {
	switch {
	case m.Backend == nil || m.Backend.Sent == cloud.No:
		return nil
	case m.Path == cloud.Yes:
		return []Reason{{cloud.Yes, "path open"}}
	case m.Path == cloud.No:
		return []Reason{{cloud.No, "path closed"}}
	}
	return []Reason{{cloud.Unsure, "path unknown"}}
}

func memberCause(m *service.Member) string {
	switch {
	case m.Backend == nil && m.Traffic == cloud.Unsure:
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
		return MappingTrouble(m.Mapping)
	case m.Backend.Frontend.Check != nil && m.Mapping.PortDisabled:
		return "Its port is administratively down, so OVN drops it."
	case m.ProbeFault() != nil:
		return fmt.Sprintf("It does not answer OVN's probe, because %s.", m.Blocked.Text())
	case m.Probe == cloud.ProbeOffline || m.Probe == cloud.ProbeError:
		return fmt.Sprintf("It does not answer OVN's probe on port %d. Check the service, and the server's own firewall: probes skip security groups.", m.Address.Port())
	case m.Path == cloud.No && m.Blocked != nil:
		return "No client gets through: " + m.Blocked.Text() + "."
	case m.Probe == cloud.ProbeUnknown:
		return "Its probe's result is not known: that needs a live southbound database, and a running chassis."
	case m.Blocked != nil:
		return "Its path is not known: " + m.Blocked.Text() + "."
	case m.Traffic == cloud.Unsure && m.Backend.Sent == cloud.Yes:
		return "Its path has not been traced: OVN's rows are not all read, or none shows which network the VIP is on."
	case m.Traffic == cloud.Unsure:
		return "The data from OVN is not current."
	}
	return ""
}

// MappingTrouble says what is wrong with a faulty mapping, and what stands in the way of restoring it.
func MappingTrouble(m *cloud.Mapping) string {
	var trouble string
	switch m.State {
	case cloud.MappingMissing:
		trouble = "OVN drops a monitored backend that has no mapping."
	case cloud.MappingBadKey:
		trouble = "Its mapping is spelled in a way that OVN does not look up."
	case cloud.MappingMalformed:
		trouble = "Its mapping is not of the form PORT:SOURCE."
	case cloud.MappingPortGone:
		trouble = "Its mapping names a port that no longer exists."
	case cloud.MappingWrongPort:
		trouble = "Its mapping sends the probes to another port."
	case cloud.MappingSourceGone:
		trouble = "Its mapping's source address belongs to no probe port, and Neutron may give it away."
	case cloud.MappingOldSource:
		trouble = "Its probes share the metadata port's address."
	case cloud.MappingOK, cloud.MappingUnverified:
		return ""
	}
	if m.Want.Obstacle != "" && m.Want.Obstacle != cloud.NotLoaded {
		trouble += " It cannot be mapped: " + string(m.Want.Obstacle) + "."
	}
	return trouble
}
