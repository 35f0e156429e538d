package router

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// uplink is a gateway as Neutron's router record has it, or is to have it: a network and addresses.
type uplink struct {
	network api.ID
	name    text.Name
	// ips lacks the addresses, or even the subnets, that Neutron is to choose.
	ips []api.FixedIP
	// origin is the existing gateway that it is, unchanged. It is nil for a new or changed one.
	origin *uplink
	// seen is the gateway as OVN has it, or had it under its old address. It may be nil.
	seen   *cloud.Gateway
	tuning gatewayTuning
}

// routerSetup is all that the gateway edits decide about a router.
type routerSetup struct {
	// uplinks lists the first gateway first, unless the router is headless.
	uplinks   []*uplink
	headless  bool
	ecmp, bfd bool
	// snat is Unsure without a first gateway, and where Neutron's default is to apply.
	snat      cloud.Answer
	qosPolicy api.ID
}

// setupOf reads the router's own record, since a project member cannot see its gateway ports.
func setupOf(snapshot *cloud.Snapshot, router *cloud.Router) routerSetup {
	asked := router.Asked
	setup := routerSetup{headless: router.Headless, ecmp: asked.ECMP, bfd: asked.BFD}
	for _, gateway := range asked.Gateways {
		u := &uplink{network: gateway.Network, name: networkLabel(snapshot, gateway.Network), ips: sortedIPs(gateway.FixedIPs)}
		u.origin, u.seen = u, u.findIn(router)
		u.tuning = tuningOf(u.seen)
		setup.uplinks = append(setup.uplinks, u)
	}
	later := setup.uplinks
	if asked.First != nil && len(later) > 0 {
		later, setup.qosPolicy = later[1:], asked.First.QoSPolicy
		if asked.First.SNAT != nil {
			setup.snat = cloud.AnswerOf(*asked.First.SNAT)
		}
	}
	// Neutron lists the later gateways in no fixed order.
	slices.SortFunc(later, func(a, b *uplink) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.network, b.network),
			slices.CompareFunc(a.addresses(), b.addresses(), netip.Addr.Compare))
	})
	return setup
}

func sortedIPs(ips []api.FixedIP) []api.FixedIP {
	return slices.SortedStableFunc(slices.Values(ips), func(a, b api.FixedIP) int { return a.Address.Compare(b.Address) })
}

func networkLabel(snapshot *cloud.Snapshot, id api.ID) text.Name {
	if network := snapshot.Directory.Network(id); network != nil && network.Name != "" {
		return network.Name
	}
	return text.Name(id.Short())
}

func subnetsOn(snapshot *cloud.Snapshot, network api.ID) []api.Subnet {
	var subnets []api.Subnet
	for _, subnet := range snapshot.Directory.Subnets {
		if subnet.Network == network {
			subnets = append(subnets, subnet)
		}
	}
	slices.SortFunc(subnets, func(a, b api.Subnet) int { return a.CIDR.Addr().Compare(b.CIDR.Addr()) })
	return subnets
}

func (u *uplink) addresses() []netip.Addr {
	var addresses []netip.Addr
	for _, ip := range u.ips {
		if ip.Address.IsValid() {
			addresses = append(addresses, ip.Address)
		}
	}
	return addresses
}

func (u *uplink) holds(address netip.Addr) bool { return slices.Contains(u.addresses(), address) }

// String names it as "ext-a 192.0.2.39".
func (u *uplink) String() string {
	words := []string{u.name.String()}
	for _, address := range u.addresses() {
		words = append(words, address.String())
	}
	return strings.Join(words, " ")
}

// record asks for the gateway to be made. Neutron refuses to be told a SLAAC address.
func (u *uplink) record() api.Gateway {
	ips := slices.Clone(u.ips)
	for i, ip := range ips {
		if isSLAAC(ip) {
			ips[i].Address = netip.Addr{}
		}
	}
	return api.Gateway{Network: u.network, FixedIPs: ips}
}

// isSLAAC reports whether an address is made from its port's MAC, as ff:fe in the middle of its host part shows.
func isSLAAC(ip api.FixedIP) bool {
	bytes := ip.Address.As16()
	return ip.Address.Is6() && bytes[11] == 0xff && bytes[12] == 0xfe
}

// findIn returns the joined gateway behind an existing uplink, or nil.
func (u *uplink) findIn(router *cloud.Router) *cloud.Gateway {
	for _, gateway := range router.Gateways {
		switch {
		case gateway.Network != u.network:
		case gateway.Asked != nil:
			if slices.Equal(sortedIPs(gateway.Asked.FixedIPs), u.ips) {
				return gateway
			}
		case gateway.Peered != cloud.No && (len(u.ips) == 0 || slices.Contains(u.addresses(), gateway.Address())):
			return gateway
		}
	}
	return nil
}

// satisfiedBy reports whether an existing gateway is all that u asks for.
func (u *uplink) satisfiedBy(existing *uplink) bool {
	asked := u.record().FixedIPs
	fits := func(ip, has api.FixedIP) bool {
		return has.Address == ip.Address || (!ip.Address.IsValid() && has.Subnet == ip.Subnet)
	}
	for _, ip := range asked {
		if !slices.ContainsFunc(existing.ips, func(has api.FixedIP) bool { return fits(ip, has) }) {
			return false
		}
	}
	// It may have more: addresses of an IP version that u leaves open, and SLAAC ones, which Neutron adds unasked.
	for _, has := range existing.ips {
		wanted := slices.ContainsFunc(asked, func(ip api.FixedIP) bool { return fits(ip, has) })
		rival := slices.ContainsFunc(u.addresses(), func(address netip.Addr) bool { return address.Is4() == has.Address.Is4() })
		if !wanted && rival && !isSLAAC(has) {
			return false
		}
	}
	return u.network == existing.network
}

// pairUplinks returns, for each wanted gateway, the existing one that satisfies it, or nil.
// Those that name an address are paired first, then those that name a subnet.
func pairUplinks(wanted, existing []*uplink) []*uplink {
	paired := make([]*uplink, len(wanted))
	for _, turn := range []func(u, candidate *uplink) bool{
		func(u, candidate *uplink) bool { return slices.ContainsFunc(u.addresses(), candidate.holds) },
		func(u, _ *uplink) bool { return len(u.ips) > 0 },
		func(_, _ *uplink) bool { return true },
	} {
		for i, u := range wanted {
			for _, candidate := range existing {
				if paired[i] == nil && turn(u, candidate) && u.satisfiedBy(candidate) && !slices.Contains(paired, candidate) {
					paired[i] = candidate
				}
			}
		}
	}
	return paired
}

// routed lists the gateways that get a default route.
func (s routerSetup) routed() []*uplink {
	switch {
	case s.ecmp || len(s.uplinks) == 0:
		return s.uplinks
	case s.headless:
		return nil
	}
	return s.uplinks[:1]
}

// switchedFrom writes "ECMP on and BFD off", or nothing if no switch differs.
func (s routerSetup) switchedFrom(before routerSetup) string {
	var switched []string
	if s.ecmp != before.ecmp {
		switched = append(switched, "ECMP "+switchWord(s.ecmp))
	}
	if s.bfd != before.bfd {
		switched = append(switched, "BFD "+switchWord(s.bfd))
	}
	if s.snat != before.snat && s.snat != cloud.Unsure {
		switched = append(switched, "SNAT "+switchWord(s.snat == cloud.Yes))
	}
	return text.List(switched)
}

// gatewayFact and switchesFact are what the gateway edits can ask of a router.
type (
	gatewayFact struct {
		network api.ID
		first   bool
		address netip.Addr
	}
	switchesFact struct {
		ecmp, bfd bool
		snat      cloud.Answer
	}
)

func (s routerSetup) facts(router *cloud.Router) []plan.Fact {
	var facts []plan.Fact
	for i, u := range s.uplinks {
		fact, noun := gatewayFact{network: u.network, first: i == 0 && !s.headless}, "gateway"
		if fact.first {
			noun = "first gateway"
		}
		if addresses := u.addresses(); len(addresses) > 0 {
			fact.address = addresses[0]
		}
		facts = append(facts, plan.Has[gatewayFact]{Object: router.ID, Value: fact, Words: fmt.Sprintf("router %s: %s %s", router.Name, noun, u)})
	}
	switches := fmt.Sprintf("router %s: ECMP %s, BFD %s", router.Name, switchWord(s.ecmp), switchWord(s.bfd))
	if s.snat != cloud.Unsure {
		switches += ", SNAT " + switchWord(s.snat == cloud.Yes)
	}
	return append(facts, plan.Has[switchesFact]{Object: router.ID, Value: switchesFact{s.ecmp, s.bfd, s.snat}, Words: switches})
}

// routerDraft is a router as it is, and as the requests so far want it.
type routerDraft struct {
	router     *cloud.Router
	have, want routerSetup
	// resync asks for the gateways to be written to OVN again whatever OVN shows; rewrite, only if OVN cannot be seen.
	resync, rewrite bool
}

func (m *maker) draftRouter(request plan.Request) (*routerDraft, error) {
	router, err := m.readRouter(request)
	if err != nil {
		return nil, err
	}
	switch {
	case router.Asked.Flavor != "":
		return nil, fmt.Errorf("router %s has a flavor, so another driver than OVN runs it; edit it with the openstack command",
			router.Name)
	case len(router.Asked.Unreadable) > 0:
		return nil, fmt.Errorf("router %s cannot be edited safely, since part of Neutron's answer could not be read: %s",
			router.Name, router.Asked.Unreadable[0])
	}
	m.Resume = nil // finishRouter records one request for the whole router
	decided := m.decisions()
	if i := slices.IndexFunc(decided.routers, func(d *routerDraft) bool { return d.router == router }); i >= 0 {
		return decided.routers[i], nil
	}
	draft := &routerDraft{router: router, have: setupOf(m.Cloud, router)}
	if draft.have.headless {
		draft.have.snat = router.SNAT // Neutron no longer reports it, but OVN's rows may show it
	}
	draft.want = draft.have
	draft.want.uplinks, draft.want.headless = slices.Clone(draft.have.uplinks), false
	decided.routers = append(decided.routers, draft)
	return draft, nil
}

func (m *maker) seesNorth() bool { return plan.State{Cloud: m.Cloud}.SeesOVN() }

func (d *routerDraft) readSwitches(request plan.Request) error {
	for _, field := range []plan.Field{plan.FieldECMP, plan.FieldBFD, plan.FieldSNAT} {
		answer, err := readSwitch(request, field)
		switch {
		case err != nil:
			return err
		case answer == cloud.Unsure:
		case field == plan.FieldECMP:
			d.want.ecmp = answer == cloud.Yes
		case field == plan.FieldBFD:
			d.want.bfd = answer == cloud.Yes
		case len(d.want.uplinks) == 0:
			return fmt.Errorf("SNAT is a setting of a router's first gateway, and %s would have none; give --snat to %s",
				d.router.Name, plan.GatewayAdd)
		default:
			d.want.snat = answer
		}
	}
	return nil
}

// find returns the place in the wanted list of the gateway that a word names.
func (d *routerDraft) find(m *maker, word string) (int, error) {
	word = strings.TrimSpace(word)
	if address, err := netip.ParseAddr(word); err == nil {
		word = address.String()
	}
	var candidates []cloud.Candidate[int]
	for i, u := range d.want.uplinks {
		candidate := cloud.Candidate[int]{Value: i, ID: u.network, Where: text.List(u.addresses())}
		candidate.Names = []text.Name{u.name, text.Name(u.network)}
		for _, address := range u.addresses() {
			candidate.Names = append(candidate.Names, text.Name(address.String()))
		}
		if u.seen != nil {
			// Forms offer the address that OVN has, which may be an old one.
			candidate.ID, candidate.Names = u.seen.ID, append(candidate.Names, text.Name(gatewayWord(u.seen)))
		}
		candidates = append(candidates, candidate)
	}
	place, err := plan.Pick(m.Maker, "gateway", word, candidates)
	if err != nil {
		return 0, fmt.Errorf("router %s: %w", d.router.Name, err)
	}
	return place, nil
}
