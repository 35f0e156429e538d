package check

import (
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/text"
)

const lastChassis causeKey = "last chassis"

var chassisGaveUp = &Rule{
	Code: "last-chassis-gave-up", Severity: Warning, Varies: "critical if a router has no uplink left",
	needs: north | south, wait: moveWait,
	Title: "The last gateway chassis has released its gateways",
	Explanation: "A chassis with no live tunnel takes itself to be the one that is cut off. It releases every gateway that " +
		"also lists another registered chassis. So with two gateway chassis, and no compute host with a port behind the " +
		"routers, stopping one takes both down.",
	Cure: "Start the stopped chassis again. Or take it off the lists with `ovnsight chassis evacuate`, or delete its row " +
		"with `ovn-sbctl chassis-del`. If both are running, repair the tunnel between them.",
}

// released is a gateway that lists several chassis, of which none claims it.
func released(r *cloud.Router, gateway *cloud.Gateway) bool {
	return r.Pinned == "" && gateway.Hosted == cloud.No && gateway.Active == "" && !gateway.Unbuilt && len(gateway.Ranks) > 1
}

// gaveUp explains unclaimed gateways if the running chassis that they list hold none, and no compute host is left to
// give those a live tunnel. A chassis that has only just stopped still counts as running, so it may not be known which one did.
func (j *judge) gaveUp(counts *census) {
	if len(counts.released) == 0 {
		return
	}
	var running, stopped []*cloud.Chassis
	for _, host := range j.cloud.Hosts {
		switch listed := counts.released[host.Name] > 0 && host.Raw != nil; {
		case host.Running() && (listed && counts.held[host.Name] > 0 || !listed && host.HasPorts):
			return
		case listed && host.Running():
			running = append(running, host)
		case listed:
			stopped = append(stopped, host)
		}
	}
	if len(running) == 0 || len(running)+len(stopped) < 2 {
		return
	}
	s := j.suspect(chassisGaveUp, wholeCloud, "no chassis claims the gateways of %s: a chassis that is left with no live tunnel releases them",
		text.List(namesOf(slices.Concat(running, stopped)))).
		because("they are all registered, and no other running host has a port").following(lastChassis).causing(lastChassis)
	if len(running) > 1 {
		s.because("nothing shows yet which of them has stopped")
		return
	}
	last, names := running[0], namesOf(stopped)
	s.Summary = clean("%s has released %s: %s stopped, which left it with no live tunnel",
		last.Name, text.Count(counts.released[last.Name], "gateway"), text.List(names))
	evacuate := plan.Ask(plan.ChassisEvacuate).With(plan.FieldChassis, string(names[0]))
	s.advise("Start %s again, or take it off the lists: %s", names[0], catalog.Command(evacuate)).causing(chassisDown(""))
	for _, chassis := range stopped {
		s.because("%s: %s", chassis.Name, chassis.Doubt).causing(chassisDown(chassis.Name))
	}
}

func namesOf(chassis []*cloud.Chassis) []text.Name {
	names := make([]text.Name, len(chassis))
	for i, c := range chassis {
		names[i] = c.Name
	}
	return names
}
