package check

import (
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

func (j *judge) tapDown(chassis *cloud.Chassis, fault cloud.HostFault) {
	port, report := j.cloud.Port(api.ID(fault.Subject)), j.cloud.HostReport(chassis.Name)
	if port == nil || !report.Answered() {
		return
	}
	s := j.suspect(tapDown, port.Ref, "port %s on %s passes nothing: %s", port.Name, chassis.Name, fault.Text).about("%s", fault.Device).
		because("port %s is bound to %s, on network %s", port.ID, chassis.Name, port.Network.Name).stopping(port.ID, reach.TapDown).
		following(notForwarding(chassis.Name))
	taps := report.Switch.TapsOf(port.ID)
	if slices.ContainsFunc(taps, func(tap host.Tap) bool { return strings.HasPrefix(string(tap.Type), "dpdkvhost") }) {
		s.rated(Info)
	}
	server := "SERVER"
	if port.Device != "" {
		server = string(port.Device)
	}
	reboot := text.Command("openstack", "server", "reboot", "--hard", server)
	if slices.ContainsFunc(taps, func(tap host.Tap) bool { return tap.Disabled && tap.Error == "" }) {
		s.advise("On %s: %s", chassis.Name, text.Command("ip", "link", "set", "dev", string(fault.Device), "up"))
	} else {
		s.advise("Check that its server runs on %s. To have it plugged in again: %s", chassis.Name, reboot)
	}
}

// idleTaps makes one finding of each kind for a host, since they seldom come alone.
func (j *judge) idleTaps(chassis *cloud.Chassis) {
	summed := func(rule *Rule, kind cloud.HostFaultKind, words string) (s *suspect, devices []string) {
		faults := slices.DeleteFunc(slices.Clone(chassis.Faults), func(fault cloud.HostFault) bool { return fault.Kind != kind })
		if len(faults) > 0 {
			s = j.suspect(rule, chassis.Ref(), "chassis %s has %s %s", chassis.Name, text.Count(len(faults), "interface"), words)
		}
		for i, fault := range faults[:min(len(faults), mostCauses)] {
			devices = append(devices, string(fault.Device))
			if i < symptomsShown {
				s.because("%s", fault.Text)
			}
		}
		return s, devices
	}
	// A controller that does not follow installs nothing, and that has a finding of its own.
	if chassis.State != cloud.ChassisSilent {
		if s, _ := summed(tapNotInstalled, cloud.TapNotInstalled, "whose flows are not installed"); s != nil {
			s.following(notForwarding(chassis.Name)).
				advise("Read ovn-controller's log on %s, and there: %s", chassis.Name, text.Command("ovn-appctl", "-t", "ovn-controller", "recompute"))
		}
	}
	if s, devices := summed(tapLeftBehind, cloud.TapLeftBehind, "left behind"); s != nil {
		command := []string{"ovs-vsctl"}
		for _, device := range devices {
			command = append(command, "--", "del-port", device)
		}
		s.advise("If nothing else on %s uses them: %s", chassis.Name, text.Command(command...))
	}
}
