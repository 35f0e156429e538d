package check

import (
	"maps"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

const unprobedVaries = "warning on an OVN that serves such a backend unprobed (up to 22.03.1, and 22.06.0)"

var (
	memberUnsecured = &Rule{
		Code: "member-port-security-off", Severity: Critical, Varies: unprobedVaries, needs: north, wait: editWait,
		Title: "A monitored member's port has port security off",
		Explanation: "A port without port security lists no address in OVN, so the provider cannot map it and OVN " +
			"cannot probe it. " +
			"OVN drops a monitored backend that it cannot probe.",
		Cure: "Turn port security on and recreate the pool's monitor, or delete the monitor.",
	}
	memberNoPort = &Rule{
		Code: "member-no-port", Severity: Critical, Varies: unprobedVaries, needs: north, wait: editWait,
		Title: "No port has a member's address",
		Explanation: "The member's server was deleted, its address or its subnet is wrong, or the address is an allowed " +
			"address pair or outside " +
			"the cloud. OVN can probe only a port's own address, and drops a monitored backend; an unmonitored one " +
			"goes on getting connections. Octavia may still show it ONLINE.",
		Cure:      "Remove the member, or give it the right subnet. Only if the address is an allowed pair or outside the cloud, delete the pool's monitor.",
		Reference: "LP 2034522, LP 1989460",
	}
	memberPortDisabled = &Rule{
		Code: "member-port-disabled", Severity: Warning, Varies: "critical in an unmonitored pool, which goes on sending it connections",
		needs: north, wait: editWait,
		Title:       "A member's port is administratively down",
		Explanation: "The member is enabled, but its Neutron port is not, so it gets no traffic.",
		Cure:        "Enable the port, or remove the member.",
	}
	memberHostDown = &Rule{
		Code: "member-host-down", Severity: Critical, needs: north | south, wait: editWait,
		Title: "Members on a host that is down go on getting their share of the requests",
		Explanation: "A member is probed by its own host, so nothing takes it out when that host dies. Its share of the requests " +
			"fails. If only the host's ovn-controller has died, the member still answers, but OVN's databases cannot show that.",
		Cure: "Run `ovnsight chassis take-out`, and undo it when the host is back. A pool with no member elsewhere needs the host, or a new member.",
	}
	memberSubnetWrong = &Rule{
		Code: "member-subnet-is-network", Severity: Info, needs: north, wait: editWait,
		Title: "A member's subnet is recorded as a network's id",
		Explanation: "Creating a whole load balancer in one call did this on older providers. Traffic is not affected now, " +
			"but the provider cannot look the subnet up when it next maps or removes the member.",
		Cure: "Remove the member, and add it again.", Reference: "LP 2079813",
	}
	memberStatusStale = &Rule{
		Code: "member-status-stale", Severity: Info, needs: north, wait: editWait,
		Title: "An unmonitored member has a probe's status",
		Explanation: "The provider remembers ONLINE or ERROR for a member that nothing probes. Octavia shows that status, " +
			"and it means nothing.",
		Cure: "None is needed. Removing the member and adding it again resets it.", Reference: "LP 2007985",
	}

	memberRules = []*Rule{memberUnsecured, memberNoPort, memberPortDisabled, memberHostDown, memberSubnetWrong, memberStatusStale}
)

// memberSilent is a member that OVN cannot probe properly.
func memberSilent(id api.ID) causeKey { return causeKeyOf("member", id) }

// unmappable reports whether a mapping is faulty because of its member.
func (e entry) unmappable() bool {
	return e.Lost() && (e.Want.Obstacle == cloud.PortUnaddressed || e.Want.Obstacle == cloud.NoPort)
}

func (j *judge) unsecured(e entry) {
	s := j.onEntry(memberUnsecured, e, "has port security off").because("its port %s lists no address in OVN", e.Want.Port)
	s.advise("Turn port security on and recreate the monitor: %s && %s. Or do without a monitor: %s",
		text.Command("openstack", "port", "set", "--enable-port-security", string(e.Want.Port)),
		e.onPools(plan.MonitorRecreate), e.onPools(plan.MonitorDelete))
	j.dropped(s, e)
}

// membersWithoutPort finds a monitored one by its mapping, which cannot be written, and any other by its path.
func (j *judge) membersWithoutPort(b *service.Balancer) {
	sought := SoughtElsewhere(b.Facts())
	likely := j.likelyNetworks(b.Facts(), sought)
	advise := func(s *suspect, member *cloud.Member, otherwise string) {
		if len(likely) > 0 && slices.Contains(sought, member.Address.Addr()) {
			adviseOtherSubnet(s, b.Facts(), member, likely)
		} else {
			s.advise("If the server is gone or the address is wrong: %s%s", catalog.Command(removal(member)), otherwise)
		}
	}
	var portless []service.Fault
	for _, f := range b.Faults {
		if f.Kind == service.MemberMute && f.Reason() == reach.NoPort {
			portless = append(portless, f)
		}
	}
	for _, r := range b.Rows {
		for _, m := range r.Mappings {
			if e := (entry{m, b.Facts(), r}); e.unmappable() && e.Want.Obstacle == cloud.NoPort {
				member, otherwise := e.Refs[0], ""
				s := j.onEntry(memberNoPort, e, "belongs to no port").because("no port on the network of subnet %s has the address", member.Subnet)
				if b.Member(member.ID).Path != cloud.No { // only then is the monitor what keeps its traffic away
					otherwise = ". If it is right, do without a monitor: " + e.onPools(plan.MonitorDelete)
				}
				advise(s, member, otherwise)
				j.dropped(s, e)
				if i := slices.IndexFunc(portless, func(f service.Fault) bool { return f.Object.ID == member.ID }); i >= 0 {
					s.stoppedBy(portless[i].Cause) // OVN may have the port in the wrong place
				}
			}
		}
	}
	for _, f := range portless {
		member := b.Member(f.Object.ID)
		advise(j.silentMember(memberNoPort, b, member, f), member.Member, "")
	}
}

// onPools spells an edit of each monitored pool that uses the entry.
func (e entry) onPools(edit plan.Name) string {
	var requests []plan.Request
	for _, pool := range e.balancer.Pools {
		for _, member := range e.Refs {
			if member.Pool == pool {
				requests = append(requests, onPool(edit, pool.ID))
				break
			}
		}
	}
	return commands(requests)
}

// membersOnLostHosts gives one finding for each pool and host.
func (j *judge) membersOnLostHosts(b *cloud.Balancer) {
	for _, pool := range b.Pools {
		stranded, sent := map[text.Name][]string{}, 0
		for _, member := range pool.Members {
			if member.Stranded {
				stranded[member.Host] = append(stranded[member.Host], member.Label())
			}
			if member.Backend != nil && member.Sent != cloud.No {
				sent++
			}
		}
		for _, host := range slices.Sorted(maps.Keys(stranded)) {
			s := j.suspect(memberHostDown, pool.Ref, "%s: %s of the requests to pool %s go to %s, which does not answer",
				b.Name, text.Share(len(stranded[host]), sent), pool.Name, host).
				about("%s", host).because("OVN still sends connections to %s", text.List(stranded[host])).following(chassisDown(host))
			if hasRelief(pool) {
				s.fixedBy(takeOut(host))
			} else {
				s.advise("Start %s, or add a member on another host to pool %s.", host, pool.Name)
			}
		}
	}
}

// hasRelief reports whether a member on a sound host could take the share of those on lost ones.
func hasRelief(pool *cloud.Pool) bool {
	return slices.ContainsFunc(pool.Members, func(member *cloud.Member) bool { return member.Wanted && member.Sent != cloud.No && !member.Stranded })
}

func takeOut(host text.Name) plan.Request {
	return plan.Ask(plan.ChassisTakeOut).With(plan.FieldChassis, string(host))
}

// relieving has a lost host's finding offer the plan that takes its members out, if that would help any.
func (s *suspect) relieving(host text.Name, counts *census) {
	if counts.relievable[host] > 0 {
		s.advise("Start %s, or its ovn-controller. Until then, take %s out of service: %s",
			host, text.Count(counts.relievable[host], "member"), catalog.Command(takeOut(host)))
		s.Fix = []plan.Request{takeOut(host)}
	}
}

// memberRecords judges what the provider has noted about each member.
func (j *judge) memberRecords(b *cloud.Balancer) {
	for _, pool := range b.Pools {
		var stale []string
		for _, member := range pool.Members {
			if network := j.cloud.Network(member.Subnet); network != nil && member.InOVN {
				j.suspect(memberSubnetWrong, member.Ref, "%s: member %s has a network's id for its subnet", b.Name, member.Label()).
					because("%s is network %s", member.Subnet, network.Name)
			}
			if pool.Monitor == nil && (member.Cached == api.Online || member.Cached == api.InError) {
				stale = append(stale, member.Label()+" is "+string(member.Cached))
			}
		}
		if len(stale) > 0 && pool.Row.Legible {
			j.suspect(memberStatusStale, pool.Ref, "%s: pool %s has no monitor, but its members have a probe's status", b.Name, pool.Name).
				because("in neutron:member_status, %s", text.List(stale))
		}
	}
}
