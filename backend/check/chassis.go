package check

import (
	"maps"
	"slices"

	"ovnsight/backend/cloud"
	"ovnsight/backend/plan"
	"ovnsight/backend/plan/catalog"
	"ovnsight/backend/text"
	"ovnsight/ovn/row"
)

const (
	// With three chassis and an even spread, each is the first standby of a third of the gateways.
	// Neutron's old scheduler gave one chassis two thirds or more.
	lopsidedPercent  = 60
	lopsidedGateways = 12

	noGatewayChassis topic = "no gateway chassis"
)

var (
	chassisNotRunning = &Rule{
		Code: "chassis-down", Severity: Warning, Varies: "critical if a router has no uplink left",
		needs: north | south, wait: editWait,
		Title: "A chassis that gateways or probes depend on is not running",
		Explanation: "It has left the southbound database, or its controller has stopped following it. Its gateways " +
			"move to their " +
			"standbys, if they have any. The BFD and probe status that it wrote stays as it was, and is stale.",
		Cure:      "Start ovn-controller on it. If it is gone for good, run `ovnsight chassis evacuate`.",
		Reference: "OVN issue 320",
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

	chassisRules = []*Rule{chassisNotRunning, chassisNone, standbysLopsided}
)

func (j *judge) chassis(counts *census) {
	if !j.cloud.Sources.SB.Current(row.PartsSouth) {
		return // every probe is then unknown, and that is no chassis's fault
	}
	for _, chassis := range j.cloud.Chassis {
		switch chassis.State {
		case cloud.ChassisGone:
			j.gatewayChassisDown(chassis).because("gateways list it, but the southbound database has no such chassis")
		case cloud.ChassisSilent:
			j.gatewayChassisDown(chassis).because("its nb_cfg in Chassis_Private has fallen behind SB_Global's")
		case cloud.ChassisAlive, cloud.ChassisUnknown:
		}
	}
	if len(j.cloud.Chassis) == 0 && counts.gateways > 0 {
		j.suspect(chassisNone, wholeCloud, "no chassis offers to host the cloud's %s", text.Count(counts.gateways, "gateway")).
			because("no chassis in the southbound database has enable-chassis-as-gw").causing(noGatewayChassis, chassisDown(""))
	}
	for _, name := range slices.Sorted(maps.Keys(counts.staleProbes)) {
		if name == "" || j.cloud.ChassisNamed(name) != nil {
			continue
		}
		compute := cloud.Chassis{Name: name}
		j.suspect(chassisNotRunning, compute.Ref(), "chassis %s is not running", name).
			because("it should send %s", text.Count(counts.staleProbes[name], "probe")).
			advise("Start ovn-controller on %s.", name).causing(chassisDown(name))
	}
}

// gatewayChassisDown also takes the blame for probes that name no chassis, as none does before OVN 24.03.
func (j *judge) gatewayChassisDown(chassis *cloud.Chassis) *suspect {
	evacuate := plan.Ask(plan.ChassisEvacuate).With(plan.FieldChassis, string(chassis.Name))
	return j.suspect(chassisNotRunning, chassis.Ref(), "chassis %s is not running", chassis.Name).
		advise("Start ovn-controller on %s. If it is gone for good: %s", chassis.Name, catalog.Command(evacuate)).
		causing(chassisDown(chassis.Name), chassisDown(""))
}

func (j *judge) standbys(counts *census) {
	total := 0
	for _, n := range counts.standbys {
		total += n
	}
	for _, chassis := range j.cloud.Chassis {
		if n := counts.standbys[chassis.Name]; total >= lopsidedGateways && n*100 >= total*lopsidedPercent {
			j.suspect(standbysLopsided, chassis.Ref(), "chassis %s is the first standby of most gateways", chassis.Name).
				because("%d of the %d gateways that list three chassis or more have it second", n, total).
				fixedBy(plan.Ask(plan.ChassisRebalance))
		}
	}
}
