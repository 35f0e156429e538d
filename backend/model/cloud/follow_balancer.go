package cloud

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/reach"
)

// following asks the evaluator about each path of one load balancer.
type following struct {
	*joining
	paths *lookup
}

// approach is what the clients of one listener meet on their way to one member.
type approach struct {
	member *Member
	// gets is whether OVN sends the member connections.
	gets bool
	// byVIP holds an audience for each of the load balancer's VIPs.
	byVIP []reach.Audience
	all   reach.Audience
}

// followPaths sets each member's Path, and lists the faults.
func (j *joining) followPaths() {
	if j.paths == nil || !j.loaded.balancers.paths || j.lb.Origin == OtherProvider {
		return
	}
	f := following{j, j.paths.startOn(j.lb)}
	f.placeVIPs()
	if j.lb.Origin == PortForwarding {
		f.followForwarding()
	}
	if j.lb.Origin != OVNProvider {
		return
	}
	for _, listener := range j.lb.Listeners {
		if listener.Pool != nil && listener.Pool.Row != nil {
			f.followListener(listener)
		}
	}
	f.checkVIPPorts()
}

// Service is the question about a listener at one of its load balancer's addresses.
func (v VIP) Service(listener *Listener) reach.Service {
	return reach.Service{Network: v.Network, Address: netip.AddrPortFrom(v.Address, listener.Port), Protocol: reach.ProtocolNamed(listener.Protocol)}
}

func (f following) followListener(listener *Listener) {
	approaches, restricted := make([]approach, len(listener.Pool.Members)), false
	for i, member := range listener.Pool.Members {
		approaches[i] = approach{member: member, byVIP: make([]reach.Audience, len(f.lb.VIPs))}
		f.ask(&approaches[i], listener, reach.ExpectedClients)
		restricted = restricted || !approaches[i].all.Unrestricted()
	}
	var serving []approach
	for _, a := range approaches {
		member := a.member
		if restricted { // otherwise more clients would change no verdict
			f.ask(&a, listener, reach.RoutedOutsiders)
		}
		if len(a.all) == 0 {
			continue
		}
		f.judgePath(a)
		if member.Wanted {
			f.judgeWay(a)
		}
		if member.Wanted && a.gets {
			serving = append(serving, a)
		}
	}
	if len(serving) > 0 && f.judgeRules(listener, serving) {
		f.judgeFloating(listener, serving)
		f.compareSiblings(listener, serving)
	}
}

// ask adds what some of the clients meet.
func (f following) ask(a *approach, listener *Listener, among reach.Among) {
	member := a.member
	for i, vip := range f.lb.VIPs {
		service := vip.Service(listener)
		frontend := member.Pool.Row.Frontend(service.Address)
		if frontend == nil || frontend.Backend(member.Address) == nil || vip.Network == "" {
			continue
		}
		a.gets = a.gets || frontend.Backend(member.Address).Traffic != No
		service.Backend, service.Among = member.Address, among
		audience := reach.Clients(f.paths, service)
		a.byVIP[i], a.all = append(a.byVIP[i], audience...), append(a.all, audience...)
	}
}

// judgePath says whether anyone gets through to a member, and if not, why.
func (f following) judgePath(a approach) {
	member, open := a.member, answerOf(a.all.Open())
	if member.Path == Yes {
		return // by another listener
	}
	switch member.Path, member.Blocked = open, nil; open {
	case Yes:
	case Unsure:
		member.Blocked = causeOf(a.all, reach.Unknown)
		if member.Wanted && a.gets {
			f.lb.unreadablePath(f.lb.Ref(), member.Blocked)
		}
	case No:
		member.Blocked = cmp.Or(a.ownFault(), a.all.Fault(), causeOf(a.all, reach.Dropped))
	}
}

// ownFault returns what is wrong with the member itself, if no one gets through to it.
func (a approach) ownFault() *reach.Cause {
	if a.all.Open() != reach.Dropped {
		return nil
	}
	for _, share := range a.all {
		if share.Cause != nil && blamesServer(share.Cause, a.member.Address.Addr()) {
			return share.Cause
		}
	}
	return nil
}

// judgeWay notes what stops packets other than a tenant's rules: in the member, or on the way from some clients.
func (f following) judgeWay(a approach) {
	member, own := a.member, a.ownFault()
	if own != nil {
		f.lb.note(Fault{Kind: MemberMute, Object: member.Ref, Text: member.Label() + " cannot answer", Health: Degraded, Cause: own})
	}
	for i, vip := range f.lb.VIPs {
		for _, share := range a.byVIP[i] {
			// Nothing says that the outside has a route to a tenant's address.
			expected := !share.From.Outside || share.From.Network == vip.Network
			if !expected || share.Verdict != reach.Dropped || share.Cause.Reason.Filtered() || f.keptOff(vip, share) {
				continue
			}
			if !blamesServer(share.Cause, member.Address.Addr()) || (own == nil && a.gets) {
				f.cutOff(vip, share)
			}
		}
	}
}

// keptOff reports whether the clients are on another provider network, which the provider keeps its rows off on purpose.
func (f following) keptOff(vip VIP, share reach.Share) bool {
	network := f.paths.Switch(share.From.Network)
	return share.Cause.Reason == reach.BalancerDetached && network.ID != vip.Network && network.Physnet != ""
}

func (f following) cutOff(vip VIP, share reach.Share) {
	cause, clients := share.Cause, "outside clients"
	if network := f.paths.Switch(share.From.Network); network != nil && !share.From.Outside {
		clients = "clients on " + network.Name.String()
	}
	fault := Fault{
		Kind: VIPCutOff, Object: f.lb.Ref(), Health: Degraded, Cause: cause, Address: vip.Address, Row: cause.Row,
		Text: fmt.Sprintf("%s get no answer from %s", clients, vip.Address),
	}
	switch nat := f.distributedNAT(vip); {
	case nat != nil && cause.Object.ID == nat.Port:
		fault.Kind, fault.Row, fault.Cause = FloatingDistributed, nat.Row, nil
		fault.Text = fmt.Sprintf("floating IP %s is distributed, and does not answer", vip.Address)
		fault.Evidence = []string{fmt.Sprintf("NAT %s has external_mac %s", nat.Row, nat.MAC)}
	case cause.Reason == reach.VIPAnswered && vip.Port != "" && cause.Object.ID != vip.Port:
		fault.Kind = VIPPortReplaced
	}
	f.lb.note(fault)
}

func (f following) distributedNAT(vip VIP) *reach.NAT {
	for _, router := range f.paths.GatewaysAt(vip.Network, vip.Address) {
		for _, nat := range router.NATs {
			if nat.External == vip.Address && nat.MAC != (reach.MAC{}) && nat.Port != "" {
				return nat
			}
		}
	}
	return nil
}

// refused reports whether rules alone keep everyone in an audience out.
func refused(audience reach.Audience) bool {
	return audience.Open() == reach.Dropped && !slices.ContainsFunc(audience, func(share reach.Share) bool {
		return !share.Cause.Reason.Filtered() && !share.From.Outside
	}) && slices.ContainsFunc(audience, func(share reach.Share) bool { return share.Cause.Reason.Filtered() })
}

func refusal(audience reach.Audience) *reach.Cause {
	return audience[slices.IndexFunc(audience, func(share reach.Share) bool {
		return share.Verdict == reach.Dropped && share.Cause.Reason.Filtered()
	})].Cause
}

// judgeRules notes the members whose rules admit no one, and reports whether any member's admit someone.
func (f following) judgeRules(listener *Listener, serving []approach) bool {
	closed := slices.DeleteFunc(slices.Clone(serving), func(a approach) bool { return !refused(a.all) })
	if len(closed) == len(serving) {
		fault := Fault{
			Kind: ListenerClosed, Object: listener.Ref, Health: Down, Cause: refusal(closed[0].all),
			Text: fmt.Sprintf("no client can reach %s %d", listener.Protocol, listener.Port),
		}
		for _, a := range closed {
			fault.Evidence = append(fault.Evidence, fmt.Sprintf("member %s admits no client; its probe is %s", a.member.Label(), a.member.Probe))
			fault.Others = append(fault.Others, refusal(a.all))
		}
		f.lb.note(fault)
		return false
	}
	for _, a := range closed {
		f.lb.note(Fault{Kind: MemberClosed, Object: a.member.Ref, Text: "no client can reach " + a.member.Label(), Health: Degraded, Cause: refusal(a.all)})
	}
	return true
}

func (f following) judgeFloating(listener *Listener, serving []approach) {
	for i, vip := range f.lb.VIPs {
		if vip.Role != FloatingVIP {
			continue
		}
		var outside reach.Audience
		var causes []*reach.Cause
		for _, a := range serving {
			if outside = append(outside, a.byVIP[i]...); refused(a.byVIP[i]) {
				causes = append(causes, refusal(a.byVIP[i]))
			}
		}
		if refused(outside) {
			f.lb.note(Fault{
				Kind: FloatingClosed, Object: listener.Ref, Health: Degraded, Cause: causes[0], Others: causes, Address: vip.Address,
				Text: fmt.Sprintf("floating IP %s admits no outside client on %s %d", vip.Address, listener.Protocol, listener.Port),
			})
		}
	}
}

// compareSiblings finds the members that refuse clients whom another admits: those clients then fail at random.
func (f following) compareSiblings(listener *Listener, serving []approach) {
	filtered := func(share reach.Share) bool { return share.Verdict == reach.Dropped && share.Cause.Reason.Filtered() }
	for i := range f.lb.VIPs {
		var admitted *netipx.IPSet // by any member; most pools never need it
		for _, a := range serving {
			for _, share := range a.byVIP[i] {
				if !filtered(share) || a.member.Path != Yes {
					continue
				}
				if admitted == nil {
					admitted = admittedByAny(serving, i)
				}
				if share.Addresses.Overlaps(admitted) {
					f.narrower(listener, a.member, share, serving, i)
					break
				}
			}
		}
	}
}

func admittedByAny(serving []approach, vip int) *netipx.IPSet {
	var all reach.Audience
	for _, a := range serving {
		all = append(all, a.byVIP[vip]...)
	}
	return all.Admitted()
}

func (f following) narrower(listener *Listener, member *Member, share reach.Share, serving []approach, vip int) {
	sibling := serving[slices.IndexFunc(serving, func(a approach) bool { return share.Addresses.Overlaps(a.byVIP[vip].Admitted()) })]
	var lost netipx.IPSetBuilder
	lost.AddSet(share.Addresses)
	lost.Intersect(sibling.byVIP[vip].Admitted())
	clients, _ := lost.IPSet() // fails only for invalid input
	f.lb.note(Fault{
		Kind: MemberNarrow, Object: member.Ref, Health: Degraded, Cause: share.Cause,
		Text:     fmt.Sprintf("on %s %d, %s admits fewer clients than %s", listener.Protocol, listener.Port, member.Name, sibling.member.Name),
		Evidence: []string{fmt.Sprintf("%s admits %s, and %s does not", sibling.member.Label(), reach.Describe(clients), member.Label())},
	})
}
