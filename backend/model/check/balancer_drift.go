package check

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/paths"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const resyncCure = "Run `ovnsight lb resync`, which has the provider write the VIP's backends again."

var (
	balancerNotInOVN = &Rule{
		Code: "lb-missing-in-ovn", Severity: Critical, Varies: "warning for a part of a load balancer",
		needs: north | octavia, wait: editWait,
		Title: "A load balancer, or a part of one, is in Octavia but not in OVN",
		Explanation: "The provider's write failed, or the northbound database was restored from an older copy. What " +
			"OVN lacks does not run.",
		Cure: "Delete the object and create it again, or run `octavia-ovn-db-sync-util` (2025.1 and later).",
	}
	balancerNotInAPI = &Rule{
		Code: "lb-missing-in-api", Severity: Warning, needs: north | octavia | everyProject, wait: editWait,
		Title:       "A load balancer, or a part of one, is in OVN but not in Octavia",
		Explanation: "A delete did not reach OVN, which still serves the object. A later port may be given its address.",
		Cure: "Once sure that Octavia no longer has it, delete the row with `ovn-nbctl lb-del`; for a part, " +
			"recreate the load balancer.",
	}
	balancerSettingDiffers = &Rule{
		Code: "lb-setting-differs", Severity: Warning, needs: north | octavia, wait: editWait,
		Title:       "A flag, port, default pool or timer differs between Octavia and OVN",
		Explanation: "An update did not reach OVN, which runs with the old value.",
		Cure:        "Set the value again through Octavia.",
	}
	balancerAddressDiffers = &Rule{
		Code: "lb-address-differs", Severity: Warning, needs: north | octavia, wait: editWait,
		Title:       "A VIP's or a member's address differs between Octavia and OVN",
		Explanation: "OVN answers on, or sends traffic to, another address than Octavia shows.",
		Cure:        "Delete the object and create it again, or run `octavia-ovn-db-sync-util` (2025.1 and later).",
	}
	disabledButServed = &Rule{
		Code: "disabled-but-served", Severity: Warning, needs: north, wait: editWait,
		Title: "Something that is disabled still gets traffic",
		Explanation: "The provider serves a disabled member again once a probe has overwritten its status, serves one that was " +
			"created disabled, and on some releases takes a load balancer's flag backwards.",
		Varies: "info without Octavia, where OVN's rows only hint that a member is disabled",
		Cure:   resyncCure + " Only removing a monitored member keeps it out for sure, and on Zed and before nothing else keeps any member out.", Reference: "LP 2016862, LP 2086194",
	}
	enabledNotServed = &Rule{
		Code: "enabled-not-served", Severity: Critical, Varies: "warning for a member whose pool still has others",
		needs: north, wait: editWait,
		Title:       "Something that is enabled is not among the VIP's backends",
		Explanation: "The provider did not write the VIP's backends again when a member or a load balancer was enabled.",
		Cure:        resyncCure, Reference: "LP 2112110, LP 2086194",
	}
	strayBackend = &Rule{
		Code: "stray-backend", Severity: Warning, needs: north, wait: editWait,
		Title:       "A VIP sends traffic to an address that is no member",
		Explanation: "The VIP's backends were edited by hand, or an edit of the provider's stopped half way.",
		Cure:        resyncCure,
	}
	floatingIPMissing = &Rule{
		Code: "floating-ip-missing", Severity: Critical, needs: north | octavia, wait: editWait,
		Title: "A load balancer's floating IP is not in OVN",
		Explanation: "Neutron has the floating IP on the VIP's port, but the provider never heard of it, so the " +
			"address does not answer.",
		Cure: "Disassociate the floating IP from the VIP's port, and associate it again.", Reference: "LP 2068644",
	}
	balancerDetached = &Rule{
		Code: "lb-detached", Severity: Warning, Varies: "critical when no client is left", needs: north, wait: editWait,
		Title: "A load balancer is missing from a network or a router",
		Explanation: "OVN balances on the client's switch or router. The VIP does not answer clients behind one " +
			"that the row is not attached to.",
		Cure: "Attach the row with `ovn-nbctl ls-lb-add` or `lr-lb-add`.", Reference: "LP 1931639, LP 1992363, LP 2052843",
	}
	balancerOnProvider = &Rule{
		Code: "lb-on-provider-network", Severity: Warning, needs: north, wait: editWait,
		Title: "A load balancer is attached to a provider network",
		Explanation: "All traffic on that network then goes through connection tracking, which drops some connections " +
			"from outside and delays others. The row belongs on routers and tenant networks only.",
		Cure: "Detach the row with `ovn-nbctl ls-lb-del`, unless it has clients on that network: they would be cut off, and the remedy names them.", Reference: "LP 2003997, LP 2130211",
	}

	balancerDriftRules = []*Rule{
		balancerNotInOVN, balancerNotInAPI, balancerSettingDiffers, balancerAddressDiffers, disabledButServed, enabledNotServed,
		strayBackend, floatingIPMissing, balancerDetached, balancerOnProvider,
	}
)

func (j *judge) balancerDrift(b *cloud.Balancer) {
	for _, d := range b.Differences {
		record := func(rule *Rule) *suspect { return j.difference(rule, b.Ref(), d, octavia) }
		switch d.Kind {
		case cloud.OnlyInAPI:
			notInOVN(record(balancerNotInOVN), b)
		case cloud.OnlyInOVN:
			j.notInOctavia(record(balancerNotInAPI), b)
		case cloud.SettingDiffers:
			settingDiffers(record(balancerSettingDiffers), b)
		case cloud.AddressDiffers:
			record(balancerAddressDiffers).causing(starvedBy(b, d.Object))
		case cloud.DisabledButServed:
			stillServed(record(disabledButServed), b)
		case cloud.EnabledNotServed:
			s := record(enabledNotServed).fixedBy(onBalancer(plan.BalancerResync, b)).causing(starvedBy(b, d.Object))
			s.following(drifted(d.Object), drifted(b.Ref()))
			if d.Object.Kind == cloud.KindMember {
				s.rated(Warning)
			}
		case cloud.StrayBackend:
			record(strayBackend).fixedBy(onBalancer(plan.BalancerResync, b))
		case cloud.CheckMissing:
			j.missingCheck(b, d)
		case cloud.CheckMisplaced:
			j.misplacedCheck(b, d)
		case cloud.FloatingIPMissing:
			reassociate(record(floatingIPMissing), b, d)
		case cloud.OnProviderSwitch:
			j.detach(record(balancerOnProvider), b, d)
		default: // Detached has a function of its own, and the other kinds are routers'
		}
	}
}

// detached judges where the rows are attached: by what the provider counts on, and by the clients who get no answer.
func (j *judge) detached(b *service.Balancer) {
	// One finding has the whole cure: a row that is back on only some of its places may still not answer.
	var first *suspect
	var steps []string
	attach := func(s *suspect, d cloud.Difference) {
		first = cmp.Or(first, s)
		s.following(rowsDetached).causing(rowsDetached)
		if step := text.Command(attachment(d, "add")...); !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	for _, d := range b.Differences {
		if d.Kind == cloud.Detached {
			attach(j.difference(balancerDetached, b.Ref(), d, octavia).
				blamed(blame{site: site{id: b.ID}, reasons: []reach.Reason{reach.BalancerDetached}, row: d.Row}), d)
		}
	}
	for _, f := range b.Faults {
		if f.Kind == service.VIPCutOff && f.Reason() == reach.BalancerDetached {
			s := j.fault(balancerDetached, b.Ref(), f)
			if b.Down() {
				s.rated(Critical)
			}
			if f.Cause.Other.ID != "" {
				attach(s, cloud.Difference{Row: f.Row, Holder: refOf(f.Cause.Other)})
			}
		}
	}
	if first != nil {
		first.advise("ovn-nbctl %s", strings.Join(steps, " -- "))
	}
}

const rowsDetached causeKey = "detached"

// drifted is an object whose record did not reach OVN as it is.
func drifted(object cloud.Ref) causeKey { return causeKeyOf("drifted", object.ID) }

func memberOf(b *cloud.Balancer, object cloud.Ref) *cloud.Member {
	for member := range b.AllMembers() {
		if member.ID == object.ID {
			return member
		}
	}
	return nil
}

// starvedBy is the pool that a fault of the object can leave without traffic.
func starvedBy(b *cloud.Balancer, object cloud.Ref) causeKey {
	if member := memberOf(b, object); member != nil {
		return poolStarved(member.Pool.ID)
	}
	if listener := b.Listener(object.ID); listener != nil && listener.Pool != nil {
		return poolStarved(listener.Pool.ID)
	}
	return poolStarved(object.ID)
}

func notInOVN(s *suspect, b *cloud.Balancer) {
	s.following(inError(s.Object.ID), inError(b.ID)).causing(starvedBy(b, s.Object))
	if s.Object.Kind != cloud.KindBalancer {
		s.rated(Warning)
	} else {
		for _, vip := range b.VIPs {
			s.stoppingAt(vip.Network, vip.Address).stopping(vip.Port)
		}
	}
	recreateIfMonitor(s, b)
}

func (j *judge) notInOctavia(s *suspect, b *cloud.Balancer) {
	if s.Object.Kind != cloud.KindBalancer {
		s.advise("Octavia cannot edit what it does not know: delete the load balancer and create it again.")
		return
	}
	words := []string{"ovn-nbctl"}
	for _, r := range b.Rows {
		words = append(words, "--", "lb-del", r.Raw.UUID.String())
	}
	s.advise("Once sure that it was deleted in Octavia: %s", text.Command(words...)).cutting(paths.LostByDeleting(j.cloud, b))
}

func settingDiffers(s *suspect, b *cloud.Balancer) {
	s.causing(drifted(s.Object), starvedBy(b, s.Object))
	recreateIfMonitor(s, b)
}

func recreateIfMonitor(s *suspect, b *cloud.Balancer) {
	for _, pool := range b.Pools {
		if pool.Monitor != nil && pool.Monitor.ID == s.Object.ID {
			s.fixedBy(onPool(plan.MonitorRecreate, pool.ID))
		}
	}
}

func stillServed(s *suspect, b *cloud.Balancer) {
	s.following(drifted(s.Object))
	switch member := memberOf(b, s.Object); {
	case member != nil && member.Enabled == cloud.Unsure:
		s.rated(Info).advise("Check again with OpenStack credentials, which tell whether it is disabled.")
	case member != nil && b.Generation().IgnoresDisabling(member):
		s.because("this provider does not act on a member's admin state, so only a removal keeps it out").
			fixedBy(onPool(plan.MemberRemove, member.Pool.ID).With(plan.FieldMember, member.Address.String()))
	default:
		s.fixedBy(onBalancer(plan.BalancerResync, b))
	}
}

func reassociate(s *suspect, b *cloud.Balancer, d cloud.Difference) {
	for _, floating := range b.Asked.FloatingIPs {
		if floating.Address == d.Address {
			s.advise("%s && %s", text.Command("openstack", "floating", "ip", "unset", "--port", string(floating.ID)),
				text.Command("openstack", "floating", "ip", "set", "--port", string(floating.Port), string(floating.ID)))
		}
	}
}

// attachment spells the command of ovn-nbctl that adds a row to a switch or a router, or takes it off.
func attachment(d cloud.Difference, verb string) []string {
	holder := "ls"
	if d.Holder.Kind == cloud.KindRouter {
		holder = "lr"
	}
	return []string{holder + "-lb-" + verb, row.NeutronName(d.Holder.ID), d.Row.String()}
}
