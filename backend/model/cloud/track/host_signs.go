package track

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// How long a sign must last.
const (
	// blipWait outlasts a server's start or stop, and the refilling of a restarted switch.
	blipWait = 3 * time.Second
	// startWait outlasts a controller's restart or change of server, and a new tunnel's handshake.
	startWait = 5 * time.Second
	// installWait outlasts a busy controller's work on a new port.
	installWait = 10 * time.Second
)

func signOf(kind cloud.HostFaultKind, subject, device text.Name, wait time.Duration, format string, arguments ...any) sign {
	return sign{HostFault: cloud.HostFault{Kind: kind, Subject: subject, Device: device, Text: text.Clean(fmt.Sprintf(format, arguments...))}, wait: wait}
}

// signsOf reads a report that has answered.
func (t *Hosts) signsOf(report *host.Report) (signs []sign) {
	bridge := report.Switch.Integration
	switch controller := report.Controller; {
	case controller.Stopped:
		signs = append(signs, signOf(cloud.ControllerStopped, "", "", startWait, "ovn-controller is not running"))
	case controller.Problem.Kind == "" && !controller.Connected:
		signs = append(signs, signOf(cloud.ControllerDisconnected, "", "", startWait, "ovn-controller is not connected to the southbound database"))
	}
	switch {
	case report.Flows.Problem.Kind == host.NoDaemon && t.anySwitchAnswers():
		return append(signs, signOf(cloud.SwitchStopped, "", bridge, startWait, "ovs-vswitchd does not answer for %s", bridge))
	case report.Flows.Problem.Kind != "":
		return signs // only ovs-vswitchd keeps the interfaces' states current
	case report.Flows.Lost:
		signs = append(signs, signOf(cloud.FlowsLost, "", bridge, blipWait, "%s has lost its flows", bridge))
	}
	return slices.Concat(signs, uplinkSigns(report.Switch), probeSigns(report), t.tunnelSigns(report), t.tapSigns(report))
}

// anySwitchAnswers tells a stopped switch from a prefix that leads to none.
func (t *Hosts) anySwitchAnswers() bool {
	for _, report := range t.reports.All() {
		if report.Answered() && report.Flows.Problem.Kind == "" {
			return true
		}
	}
	return false
}

// uplinkSigns says nothing of a bridge without NICs, or with a patch that is not OVN's: the host or another bridge may lead on.
func uplinkSigns(s *host.Switch) (signs []sign) {
	for _, mapping := range s.Mappings {
		bridge := s.Bridge(mapping.Bridge)
		if mapping.Physnet == "" {
			continue
		} else if bridge == nil {
			signs = append(signs, signOf(cloud.BridgeMissing, mapping.Physnet, mapping.Bridge, 0, "%s is mapped to %s, and there is no such bridge", mapping.Physnet, mapping.Bridge))
			continue
		}
		nics := bridge.NICs()
		down := slices.DeleteFunc(slices.Clone(nics), func(nic host.NIC) bool { return nic.Trouble() == "" })
		if len(down) > 0 && len(down) == len(nics) && !slices.ContainsFunc(bridge.Patches, func(p host.Patch) bool { return p.Localnet == "" }) {
			signs = append(signs, signOf(cloud.NoCarrier, mapping.Physnet, down[0].Name, 0, "on %s, %s", bridge.Name, troubles(down)))
			continue
		}
		for _, bond := range bridge.Uplinks {
			lost := slices.DeleteFunc(slices.Clone(bond.NICs), func(nic host.NIC) bool { return nic.Trouble() == "" && !nic.LACPExpired })
			if len(bond.NICs) > 1 && len(lost) > 0 {
				signs = append(signs, signOf(cloud.BondDegraded, mapping.Physnet, bond.Name, 0, "in bond %s, %s", bond.Name, troubles(lost)))
			}
		}
	}
	return signs
}

// probeSigns need no second look: a probe is tried several times.
func probeSigns(report *host.Report) (signs []sign) {
	for _, probe := range report.Probes {
		if probe.Failed() {
			signs = append(signs, signOf(cloud.PeerUnreached, text.Name(probe.Network), "", 0, "%s", probe))
		}
	}
	return signs
}

func troubles(nics []host.NIC) string {
	clauses := make([]string, len(nics))
	for i, nic := range nics {
		clauses[i] = nic.Trouble()
		if clauses[i] == "" {
			clauses[i] = nic.Name.String() + " hears no LACP"
		}
	}
	return text.List(clauses)
}

// tunnelSigns counts a peer as lost only if no tunnel to it forwards.
func (t *Hosts) tunnelSigns(report *host.Report) (signs []sign) {
	for i := range report.Switch.Tunnels {
		tunnel := &report.Switch.Tunnels[i]
		if !tunnel.BFD.Monitored || tunnel.BFD.Forwarding || t.chassis.rows[tunnel.Peer] == nil || (len(signs) > 0 && signs[len(signs)-1].Subject == tunnel.Peer) {
			continue
		}
		if tunnel.BFD.RemoteState == "admin_down" || slices.ContainsFunc(report.Switch.TunnelsTo(tunnel.Peer), forwards) {
			continue
		}
		words, wait := "has never come up", startWait
		if tunnel.BFD.Diagnostic != "" {
			words, wait = "is down ("+strings.ToLower(tunnel.BFD.Diagnostic)+")", time.Second
		}
		if egress := report.EgressOf(tunnel); egress != nil && egress.Trouble() != "" {
			words += ", and " + egress.Trouble()
		}
		signs = append(signs, signOf(cloud.TunnelDown, tunnel.Peer, tunnel.Name, wait, "on %s, BFD of the tunnel to %s at %s %s", report.Chassis, tunnel.Peer, tunnel.Remote, words))
	}
	return signs
}

func forwards(tunnel host.Tunnel) bool { return tunnel.BFD.Forwarding }

// tapSigns says nothing of a tap whose port is bound nowhere or elsewhere: its server is off, or migrates.
func (t *Hosts) tapSigns(report *host.Report) (signs []sign) {
	own, sources := t.chassis.rows[report.Chassis].UUID, &t.store.Sources
	works := func(tap host.Tap) bool { return tap.Trouble() == "" }
	for _, tap := range report.Switch.Taps {
		port, binding, subject := t.store.Topology.PortByName.Get(tap.Port), t.store.Topology.Bindings.Get(tap.Port), text.Name(tap.Port)
		var found sign
		switch {
		case port == nil && binding == nil && !t.confined && sources.NB.Current(row.PartsNorth):
			found = signOf(cloud.TapLeftBehind, subject, tap.Name, blipWait, "%s claims port %s, which OVN does not have", tap.Name, tap.Port)
		case port == nil || binding == nil || binding.Chassis != own || port.Type != string(reach.PortVIF) || (port.Enabled != nil && !*port.Enabled):
			continue
		case !works(tap) && slices.ContainsFunc(report.Switch.TapsOf(tap.Port), works):
			found = signOf(cloud.TapLeftBehind, subject, tap.Name, blipWait, "%s, and another interface serves its port %s", tap.Trouble(), tap.Port)
		case !works(tap):
			found = signOf(cloud.TapDown, subject, tap.Name, blipWait, "%s", tap.Trouble())
		case !slices.ContainsFunc(report.Switch.TapsOf(tap.Port), func(tap host.Tap) bool { return tap.Installed }):
			found = signOf(cloud.TapNotInstalled, subject, tap.Name, installWait, "%s lacks ovn-installed", tap.Name)
		default:
			continue
		}
		found.since = t.store.Now // the rows may be newer than the report
		signs = append(signs, found)
	}
	return signs
}
