package check

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	// With three chassis and an even spread, each is the first standby of a third of the gateways.
	// Neutron's old scheduler gave one chassis two thirds or more.
	lopsidedPercent  = 60
	lopsidedGateways = 12

	noGatewayChassis causeKey = "no gateway chassis"
	stoppedAtOnce    causeKey = "controllers stopped"

	whyNotFollowing = "If it runs, its log says why it does not follow: it cannot register under a changed external_ids:system-id, " +
		"and with ovn-match-northd-version it ignores a northd of another version."
)

var (
	chassisNotRunning = &Rule{
		Code: "chassis-down", Severity: Warning, Varies: "critical if a router has no uplink left, or members on it still get requests; info if a file ends too early to tell",
		needs: north | south, wait: editWait,
		Title: "A chassis that gateways or probes depend on is down, or no longer follows the database",
		Explanation: "It has left the southbound database, its controller has stopped answering, Neutron lists it as dead, " +
			"or its host says that the controller is stopped or not connected. " +
			"If the host is down, its gateways move to their standbys. If only the controller is, nothing fails over, and the " +
			"switch forwards on old flows. Either way, the BFD and probe status that it wrote is stale.",
		Cure:      "Start ovn-controller on it. " + whyNotFollowing + " Until then, `ovnsight chassis take-out` takes its members and gateways away.",
		Reference: "OVN issue 320",
	}
	controllersStopped = &Rule{
		Code: "controllers-stopped", Severity: Warning, Varies: "critical if nothing shows that a router has an uplink left",
		needs: north,
		Title: "Several controllers have stopped following the database together",
		Explanation: "Hosts seldom fail at once, so the controllers may well run. With `ovn-match-northd-version`, each ignores a " +
			"northd of another version, as after half an upgrade. They may also have lost the southbound database. " +
			"Their switches forward on old flows: what worked goes on working, and nothing new does.",
		Cure: "Read ovn-controller's log on one of them. Bring it to northd's version, or restore its connection.",
	}
	emptyChassisSilent = &Rule{
		Code: "chassis-empty-silent", Severity: Info, needs: north | south,
		Title: "A compute host without ports no longer follows the database",
		Explanation: "Nothing depends on it now, but no new port would come up there, and `ovn-nbctl --wait=hv` waits for it for ever. " +
			"A host that was retired leaves such rows behind.",
		Cure: "Start ovn-controller on it. If it is retired, run `ovn-sbctl chassis-del`.",
	}
	chassisPassedOver = &Rule{
		Code: "chassis-passed-over", Severity: Warning, Varies: "critical if a router has no uplink left, or members on it still get requests",
		needs: north | south, wait: moveWait,
		Title: "Gateways have left their first-priority chassis for a standby",
		Explanation: "A standby takes a gateway only when its tunnel to the chassis above it is down. So the host has crashed, " +
			"or is cut off, although the southbound database still lists it. No plan moves a gateway to it.",
		Cure: "Check the host, its ovs-vswitchd and its tunnels. If it is gone for good, run `ovnsight chassis evacuate`.",
	}
	chassisNone = &Rule{
		Code: "no-gateway-chassis", Severity: Warning, Varies: "critical if a router has no uplink left",
		needs: north | south, wait: editWait,
		Title: "No chassis offers to host gateways",
		Explanation: "Routers have gateways, but every gateway chassis has stopped or none was ever set up. " +
			"Any BFD and probe status that the chassis wrote is stale.",
		Cure: "Start ovn-controller on the gateway chassis, with `enable-chassis-as-gw` in `external_ids:ovn-cms-options`.",
	}
	standbysLopsided = &Rule{
		Code: "chassis-standby-lopsided", Severity: Info, needs: north | south, wait: editWait,
		Title: "One chassis is the first standby of most gateways",
		Explanation: "Whichever other chassis fails, all of its gateways move to this one. " +
			"Neutron before 2024.1 balanced only the active chassis.",
		Cure: "Run `ovnsight chassis rebalance`.", Reference: "LP 2023993",
	}

	chassisRules = []*Rule{chassisNotRunning, controllersStopped, emptyChassisSilent, chassisGaveUp, chassisPassedOver, chassisNone, standbysLopsided}
)

func (j *judge) chassis(counts *census) {
	j.gaveUp(counts)
	j.behindInFile()
	told := j.stoppedTogether()
	for _, chassis := range j.cloud.Chassis {
		if chassis.Doubt != "" && (!told || !chassis.NotAlone) {
			j.gatewayChassisDown(chassis, counts.frozen[chassis.Name]).relieving(chassis.Name, counts)
		}
	}
	if !j.cloud.Sources.SB.Current(row.PartsSouth) {
		return // every probe is then unknown, and that is no chassis's fault
	}
	if len(j.cloud.Chassis) == 0 && counts.gateways > 0 {
		j.suspect(chassisNone, wholeCloud, "no chassis offers to host the cloud's %s", text.Count(counts.gateways, "gateway")).
			because("no chassis in the southbound database has enable-chassis-as-gw").causing(noGatewayChassis, chassisDown(""))
	}
	j.computeHosts(counts, told)
	j.emptyHosts(counts)
}

// stoppedTogether makes one finding of the silent chassis that may share a cause, and reports whether there are
// several. Retired hosts do not count.
func (j *judge) stoppedTogether() bool {
	var names []text.Name
	for _, host := range j.cloud.Hosts {
		if host.NotAlone && (host.HasPorts || j.cloud.ChassisNamed(host.Name) != nil) {
			names = append(names, host.Name)
		}
	}
	if len(names) < 2 {
		return false
	}
	s := j.suspect(controllersStopped, wholeCloud, "the controllers of %s have stopped following the database", text.List(names)).
		because("they stopped together, so they may run, and leave their switches on old flows").
		because("ovn-northd's version may be the cause: it is %s, and a controller with ovn-match-northd-version follows only its own", j.cloud.Northd).
		advise("Compare `ovn-controller --version` on %s with northd's, and read its log. If the hosts are down, start them.", names[0]).
		causing(chassisDown(""), stoppedAtOnce)
	for _, name := range names {
		s.causing(chassisDown(name))
	}
	return true
}

// computeHosts leaves a dead host that nothing is bound to for emptyHosts, since it may have been retired.
func (j *judge) computeHosts(counts *census, told bool) {
	names := slices.Collect(maps.Keys(counts.staleProbes))
	for _, host := range j.cloud.Hosts {
		if host.State == cloud.ChassisSilent && host.HasPorts {
			names = append(names, host.Name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		host := cmp.Or(j.cloud.HostNamed(name), &cloud.Chassis{Name: name})
		if name == "" || host.Running() || j.cloud.ChassisNamed(name) != nil || (told && host.NotAlone) {
			continue
		}
		s := j.chassisDown(host).advise("Start ovn-controller on %s. %s", name, whyNotFollowing)
		s.relieving(name, counts)
		j.hostEvidence(s, host)
		if host.HasPorts {
			s.because("ports are bound to it, and follow no change")
		}
		if counts.staleProbes[name] > 0 {
			s.because("it should send %s", text.Count(counts.staleProbes[name], "probe"))
		}
	}
}

func (j *judge) emptyHosts(counts *census) {
	for _, host := range j.cloud.Hosts {
		if host.State == cloud.ChassisSilent && !host.HasPorts && counts.staleProbes[host.Name] == 0 && j.cloud.ChassisNamed(host.Name) == nil {
			s := j.suspect(emptyChassisSilent, host.Ref(), "chassis %s has stopped following the database, and has no ports", host.Name).
				because("%s", host.Doubt).
				advise("Start ovn-controller on %s. If it is retired: %s", host.Name, text.Command("ovn-sbctl", "chassis-del", string(host.Name)))
			if host.NotAlone {
				s.following(stoppedAtOnce)
			}
		}
	}
}

func (j *judge) chassisDown(chassis *cloud.Chassis) *suspect {
	var s *suspect
	switch chassis.State {
	case cloud.ChassisSuspect:
		s = j.suspect(chassisPassedOver, chassis.Ref(), "chassis %s has lost its gateways to their standbys, and may have crashed", chassis.Name)
	case cloud.ChassisSilent:
		s = j.suspect(chassisNotRunning, chassis.Ref(), "the controller of chassis %s has stopped following the database", chassis.Name)
	default:
		s = j.suspect(chassisNotRunning, chassis.Ref(), "chassis %s is not running", chassis.Name)
	}
	if chassis.Doubt != "" {
		s.because("%s", chassis.Doubt)
	}
	if chassis.State == cloud.ChassisSilent {
		s.waiting(0).needs &^= south // the model has done the waiting, and Neutron's word needs no database
	}
	if chassis.NotAlone {
		s.because("ovn-northd's version may be the cause: it is %s", j.cloud.Northd)
	}
	if chassis.State == cloud.ChassisSilent && !chassis.LastSeen.IsZero() {
		s.because("it was last seen alive at %s", chassis.LastSeen.UTC().Format(time.RFC3339))
	}
	j.tunnelEvidence(s, chassis)
	return s.following(notForwarding(chassis.Name)).causing(chassisDown(chassis.Name)).stopping(api.ID(chassis.Name), reach.ChassisDown, reach.TunnelDown, reach.Unseen)
}

// gatewayChassisDown also takes the blame for probes whose chassis is not known.
func (j *judge) gatewayChassisDown(chassis *cloud.Chassis, frozen int) *suspect {
	step := "Start ovn-controller on %s."
	switch chassis.State {
	case cloud.ChassisSuspect:
		step = "Check host %s, its ovs-vswitchd and its tunnels."
	case cloud.ChassisSilent:
		step += " " + whyNotFollowing
	default:
	}
	evacuate := plan.Ask(plan.ChassisEvacuate).With(plan.FieldChassis, string(chassis.Name))
	s := j.chassisDown(chassis).advise(step+" If it is gone for good: %s", chassis.Name, catalog.Command(evacuate)).causing(chassisDown("")).
		following(chassisDown(chassis.Name))
	j.hostEvidence(s, chassis)
	gateways := text.Count(frozen, "gateway")
	if j.cloud.Confined { // it has others than the neighbourhood's
		gateways = "its gateways"
	}
	if frozen > 0 {
		s.Summary += "; nothing has failed over, so it runs " + gateways + " on old flows"
	}
	return s
}

func (j *judge) standbys(counts *census) {
	total := 0
	for _, n := range counts.standbys {
		total += n
	}
	// A rebalance spreads the standbys only over the chassis that it may use.
	usable := slices.DeleteFunc(slices.Clone(j.cloud.Chassis), func(c *cloud.Chassis) bool { return !c.Running() || c.Drained })
	if len(usable) < 3 || slices.ContainsFunc(usable, func(c *cloud.Chassis) bool { return c.Unused }) {
		return
	}
	for _, chassis := range j.cloud.Chassis {
		if n := counts.standbys[chassis.Name]; total >= lopsidedGateways && n*100 >= total*lopsidedPercent {
			j.suspect(standbysLopsided, chassis.Ref(), "chassis %s is the first standby of most gateways", chassis.Name).
				because("%d of the %d gateways that list three chassis or more have it second", n, total).
				fixedBy(plan.Ask(plan.ChassisRebalance))
		}
	}
}
