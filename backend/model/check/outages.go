package check

import (
	"cmp"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

var pathBroken = &Rule{
	Code: "path-broken", Severity: Critical, needs: north, wait: editWait,
	Varies: "warning if only a share of the connections is lost, or if it may be meant, as when the server is shut off",
	Title:  "A port, a network or a router stops the services that depend on it",
	Explanation: "The paths of these services end here, and nothing shows that this is meant. " +
		"A port that is bound to no chassis looks the same whether its server is shut off, or runs and has lost its network.",
	Cure: "Follow the path with `ovnsight trace`.",
}

// culprit is the finding on the object that stops a path. It is listed if no rule has a finding about that.
type culprit struct {
	object          cloud.Ref
	summary, remedy string
	evidence        string
	fix             []plan.Request
	// always is whether it is listed even for one symptom, which has no rule of its own.
	always bool
}

func (j *judge) culpritOf(cause *reach.Cause) *culprit {
	plain := *cause
	plain.Leg = reach.Request // the object is at fault whichever packet meets it
	c := &culprit{object: refOf(cause.Blamed()), summary: plain.Text(), remedy: adviceFor(cause)}
	c.evidence = clean("%s has the id %s", c.object.Name, c.object.ID)
	if r := j.cloud.Router(cause.Object.ID); r != nil && cause.Reason == reach.RouterUnplugged && r.GatewayAt(cause.Detail) != nil {
		c.fix = []plan.Request{onRouter(plan.RouterResync, r.ID)}
		c.remedy = commands(c.fix)
	}
	return c
}

// outage records a dead service that no rule of its own describes. It is listed under its cause.
func (j *judge) outage(owner cloud.Ref, o service.Outage) *suspect {
	s := j.suspect(pathBroken, o.Object, "%s: %s", owner.Name, o.Text).about("%s", o.Text)
	s.excuse = o.Excuse
	switch {
	case o.Excuse != service.NoExcuse:
		s.rated(Info)
	case o.Partial:
		s.rated(Warning)
	}
	if o.Cause == nil {
		return s.because("%s", o.Evidence)
	}
	s.stoppedBy(o.Cause).subject += clean(" %s %s %s", o.Cause.Reason, o.Cause.Object.ID, o.Cause.Row)
	if o.Cause.Reason == reach.SNATMissing {
		s.needing(neutron)
	}
	if o.Excuse != service.Meant {
		s.culprit = j.culpritOf(o.Cause)
		s.culprit.always = true
		if o.Cause.Reason == reach.NoPort && o.Object.Kind == cloud.KindFloatingIP {
			s.culprit.remedy = clean("If its server is gone, associate the floating IP with another port, or release it. Check with credentials to see "+
				"whether Neutron still has the port: %s", text.Command("openstack", "floating", "ip", "show", string(o.Object.Name)))
		}
	}
	return s
}

// sumUpStopped makes the finding on the object at which a suspect's path ends. It keeps its pointer while that suspect stays.
func (s *suspect) sumUpStopped() *suspect {
	if s.standIn != nil {
		return s.standIn
	}
	c := s.culprit
	s.standIn = new(judge).suspect(pathBroken, c.object, "%s", c.summary).because("%s", c.evidence).rated(Warning)
	e := s.endings[0]
	s.standIn.about("%s %s %s %s %s", e.reason, e.other, e.address, e.row, e.detail)
	s.standIn.Fix, s.standIn.Remedy = c.fix, cmp.Or(c.remedy, s.standIn.Remedy)
	s.standIn.hold, s.standIn.isStandIn = s.hold, true
	return s.standIn
}

// externalOutages records the external ports that no chassis serves.
func (j *judge) externalOutages(group *cloud.ExternalGroup) {
	for _, port := range group.Ports {
		if port.Active != "" {
			continue
		}
		if found := j.cloud.Port(port.ID); found != nil && found.Enabled && found.Host.State == reach.HostNone {
			s := j.outage(found.Network, service.Outage{
				Object: found.Ref, Partial: true, Text: "no chassis gives external port " + port.Name.String() + " its DHCP, metadata and routing",
				Evidence: "HA_Chassis_Group " + group.Raw.Name + " lists " + text.Count(len(group.Ranks), "chassis") + ", and none has claimed it",
			}).advise("Start ovn-controller on a chassis of the group, which needs a bridge mapping for the network.").following(noGatewayChassis, lastChassis)
			for _, rank := range group.Ranks {
				s.following(chassisDown(rank.Chassis))
			}
			s.waiting(moveWait).needing(south)
		}
	}
}

// behindInFile tells of a controller that a database file leaves in doubt, since the paths by its chassis are unknown.
// Two quick steps of nb_cfg just before the file was copied would look the same.
func (j *judge) behindInFile() {
	for _, host := range j.cloud.Hosts {
		if host.Behind && host.Doubt == "" && (host.HasPorts || j.cloud.ChassisNamed(host.Name) != nil) {
			s := j.chassisDown(host).rated(Info).waiting(0)
			s.Summary, s.causes = clean("the controller of chassis %s may have stopped following the database", host.Name), nil
			s.because("its nb_cfg is more than one step behind, and the file ends before its time to answer does").
				advise("Check the live cloud, and start ovn-controller on %s if it is stopped. %s", host.Name, whyNotFollowing)
		}
	}
}
