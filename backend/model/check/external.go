package check

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

var externalPortsApart = &Rule{
	Code: "external-ports-apart", Severity: Warning, Varies: "info if only their standbys differ", needs: north | south, wait: moveWait,
	Title: "External ports do not follow their router's gateway",
	Explanation: "Bare metal and SR-IOV ports reach the outside only through the chassis that runs their router's gateway, so " +
		"Neutron gives their network a copy of the router's chassis list. It does not copy a priority that is changed in " +
		"place, so the ports stay behind on a chassis that looks empty.",
	Cure: "Run `ovnsight gateway activate` with the chassis that the gateway is on.", Reference: "LP 2125553",
}

func (j *judge) externalPorts() {
	for _, group := range j.cloud.External {
		if !group.Foreign() {
			j.externalOutages(group)
		}
		r := j.cloud.Router(group.Router)
		if r == nil || len(group.Ports) == 0 || !r.Running() {
			continue
		}
		gateway := r.GroupedGateway()
		if gateway == nil || slices.EqualFunc(gateway.Ranks, group.Ranks, func(a, b cloud.Rank) bool { return a.Chassis == b.Chassis }) {
			continue
		}
		s := j.suspect(externalPortsApart, r.Ref(), "%s: the external ports of network %s list other standbys than its gateway", r.Name, group.NetworkName).
			rated(Info).about("%s", group.Network).because("HA_Chassis_Group %s differs from %s", group.Raw.Name, gateway.Group.Name)
		left := slices.DeleteFunc(slices.Clone(group.Ports), func(port cloud.ExternalPort) bool { return port.Active == gateway.Active })
		if len(left) > 0 && left[0].Active != "" && gateway.Active != "" {
			s.rated(Warning).because("left behind: %s", text.List(left)).Summary = clean("%s: %s of network %s stayed on %s, while its gateway is on %s",
				r.Name, text.Count(len(left), "external port"), group.NetworkName, left[0].Active, gateway.Active)
		}
		if active := j.cloud.ChassisNamed(gateway.Active); active != nil && active.Unfit(r, gateway) == "" {
			s.fixedBy(activate(gateway, active))
		}
	}
}
