package timeline

import (
	"cmp"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// fact is one thing that OVN's rows say of an object. Its key and its value hold no name from the API,
// which may arrive at any time.
type fact struct {
	kind cloud.EventKind
	// noun names it, within its object; the object itself has none.
	noun, value string
	// why explains the value, or for a mapping, is how the model notes its removal. bad is whether it is a fault.
	why string
	bad bool
	// admits is whether traffic came in by it: an allowing rule, or a listener or an address that served.
	admits bool
	// gateway is that of a chassis list.
	gateway api.ID
	// address is that of a mapping.
	address netip.Addr
}

// subject is an object that has events.
type subject struct {
	outline
	// facts is empty while OVN does not have the object. The map is used again for the next object.
	facts map[string]fact
}

// outline is what an event's words need of its object.
type outline struct {
	ref cloud.Ref
	// inOVN is whether it has any fact, and whole whether one of them is the object itself.
	inOVN, whole bool
	// shares says how many of its paths carry traffic.
	shares []share
	// changed is when its northbound rows last changed, where that is known.
	changed time.Time
}

type share struct {
	key, name    string
	serving, all int
	// addresses are those of a listener's members.
	addresses []netip.Addr
}

// The keys of the facts that every subject may have, and the values of a mapping.
const (
	itself, health = "", "health"
	held, lost     = "held", "lost"
	// switchedOff is the value of a fact that only a disabled object has.
	switchedOff = "off"
)

// subjects yields the objects that may differ between two snapshots.
func subjects(before, after *check.State) iter.Seq2[subject, subject] {
	return func(yield func(was, is subject) bool) {
		_ = describe(cloud.Changed(before.Balancers, after.Balancers), (*subject).ofBalancer, yield) &&
			describe(cloud.Changed(before.Routers, after.Routers), (*subject).ofRouter, yield) &&
			describe(changedChassis(before, after), (*subject).ofChassis, yield) &&
			describe(cloud.ChangedGroups(before.Snapshot, after.Snapshot), groupSubject(after.Snapshot), yield)
	}
}

func describe[T any](changed iter.Seq2[*T, *T], fill func(*subject, *T), yield func(was, is subject) bool) bool {
	refill := func(s *subject, object *T) {
		const costlyToClear = 200
		if s.facts == nil || len(s.facts) > costlyToClear {
			s.facts = map[string]fact{}
		}
		clear(s.facts)
		s.outline = outline{}
		if object != nil {
			fill(s, object)
		}
		s.inOVN, s.whole = len(s.facts) > 0, s.facts[itself] != fact{}
	}
	var was, is subject
	for before, after := range changed {
		refill(&was, before)
		refill(&is, after)
		is.ref = cmp.Or(is.ref, was.ref)
		if !yield(was, is) {
			return false
		}
	}
	return true
}

func changedChassis(before, after *check.State) iter.Seq2[*cloud.Chassis, *cloud.Chassis] {
	return func(yield func(was, is *cloud.Chassis) bool) {
		if slices.Equal(before.Chassis, after.Chassis) {
			return
		}
		for _, is := range after.Chassis {
			if was := before.ChassisNamed(is.Name); was != is && !yield(was, is) {
				return
			}
		}
		for _, was := range before.Chassis {
			if after.ChassisNamed(was.Name) == nil && !yield(was, nil) {
				return
			}
		}
	}
}

func statusFacts(facts map[string]fact, s check.Status, what string, serves bool) {
	facts[itself] = fact{kind: KindObject, noun: what, admits: serves}
	facts[health] = fact{kind: KindHealth, value: s.Health.String(), why: s.Summary, bad: s.Health <= cloud.Degraded}
}

func switched(on bool) string {
	if on {
		return "enabled"
	}
	return "disabled"
}

func (s *subject) ofBalancer(b *check.Balancer) {
	s.ref, s.changed = b.Ref(), b.Changed
	if len(b.Rows) == 0 {
		return
	}
	statusFacts(s.facts, b.Status, "load balancer", b.Serving > 0)
	if !b.Enabled() {
		s.facts["off"] = fact{kind: KindObject, noun: "load balancer", value: switchedOff}
	}
	for _, vip := range b.VIPs {
		if vip.Role == cloud.FloatingVIP {
			s.facts[vip.Address.String()] = fact{kind: KindObject, noun: "floating IP " + vip.Address.String(), admits: b.Serving > 0}
		}
	}
	for _, listener := range b.Listeners {
		if listener.Row != nil {
			name := fmt.Sprintf("%s %d", listener.Protocol, listener.Port)
			s.facts[string(listener.ID)] = fact{kind: KindObject, noun: "listener " + name, value: switched(listener.Enabled), admits: listener.Serving > 0}
			s.shares = append(s.shares, share{string(listener.ID), servedBy(listener.Listener, name), listener.Serving, listener.Members, addressesOf(listener.Pool)})
		}
	}
	for _, pool := range b.Pools {
		poolFacts(s.facts, pool)
	}
	for _, r := range b.Rows {
		for _, mapping := range r.Mappings {
			key := cloud.MappingKey(mapping.Address)
			f := fact{kind: cloud.EventMapping, noun: mapping.Address.String(), address: mapping.Address, value: held, why: cloud.MappingRemoved(key)}
			if len(mapping.Refs) > 0 {
				f.noun = memberName(mapping.Refs[0], f.noun)
			}
			if mapping.Lost() {
				f.value, f.bad = lost, true
			}
			if f.bad || len(mapping.Keys) > 0 {
				s.facts[string(r.Protocol)+" "+key] = f
			}
		}
	}
}

func addressesOf(pool *service.Pool) (addresses []netip.Addr) {
	if pool != nil {
		for _, member := range pool.Members {
			addresses = append(addresses, member.Address.Addr())
		}
	}
	return addresses
}

func memberName(member *cloud.Member, address string) string {
	if string(member.Name) == member.Address.String() {
		return address
	}
	return member.Name.String() + " " + address
}

// servedBy prefers the name that the operator gave a listener's pool.
func servedBy(listener *cloud.Listener, fallback string) string {
	if pool := listener.Pool; pool != nil && pool.Asked != nil && pool.Asked.Name != "" {
		return pool.Name.String()
	}
	return fallback
}

func poolFacts(facts map[string]fact, pool *service.Pool) {
	if pool.Row == nil {
		return
	}
	name := "pool " + pool.Name.String()
	if len(pool.Listeners) > 0 {
		first := pool.Listeners[0]
		name = servedBy(first, fmt.Sprintf("%s %d", first.Protocol, first.Port))
	}
	if monitor := pool.Monitor; monitor != nil && len(monitor.Checks) > 0 {
		facts["monitor "+string(pool.ID)] = fact{kind: KindObject, noun: "the monitor of " + name}
	}
	for _, member := range pool.Members {
		if member.InOVN {
			f := fact{kind: KindMember, noun: "member " + member.Label() + " of " + name, value: "in service"}
			if member.Backend == nil {
				f.value = "out of service"
			}
			facts[string(pool.ID)+" "+member.Address.String()] = f
		}
	}
}

func (s *subject) ofRouter(r *check.Router) {
	s.ref, s.changed = r.Ref(), r.Changed
	if r.Raw == nil {
		return
	}
	statusFacts(s.facts, r.Status, "router", r.Uplinks == cloud.Good && len(r.Interfaces) > 0)
	if !r.Running() {
		s.facts["off"] = fact{kind: KindObject, noun: "router", value: switchedOff}
	}
	uplinks := share{name: "uplinks"}
	for _, gateway := range r.Gateways {
		if gateway.Raw == nil {
			continue
		}
		uplinks.all++
		if gateway.Health > cloud.Down {
			uplinks.serving++
		}
		s.facts[gateway.Raw.Name] = fact{kind: cloud.EventMove, noun: "gateway " + gateway.Label()}
		order := make([]string, len(gateway.Ranks))
		for i, rank := range gateway.Ranks {
			order[i] = rank.Chassis.String()
		}
		s.facts["ranks "+gateway.Raw.Name] = fact{
			kind: KindGroup, gateway: gateway.ID, noun: "the chassis list of " + gateway.Label(), value: cmp.Or(strings.Join(order, " > "), "empty"),
		}
	}
	s.shares = []share{uplinks}
	for _, inside := range r.Interfaces {
		s.facts[inside.Raw.Name] = fact{kind: KindObject, noun: "the interface on " + inside.NetworkName.String()}
	}
	for _, route := range r.Routes {
		if raw := route.Raw; raw != nil {
			noun := text.Clean("route " + raw.Prefix + " via " + raw.NextHop)
			s.facts[noun+raw.OutputPort] = fact{kind: KindRoute, noun: noun}
		}
	}
	for _, ip := range r.FloatingIPs {
		if ip.Raw != nil {
			s.facts["nat "+ip.Raw.ExternalIP] = fact{kind: KindObject, noun: "floating IP " + ip.Address.String(), value: ip.Fixed.String(), admits: ip.Health == cloud.Good}
		}
	}
}

func (s *subject) ofChassis(c *cloud.Chassis) {
	f := fact{kind: KindChassis, noun: "chassis", value: string(c.State), bad: c.State != cloud.ChassisUnknown}
	// A proof of life that has only grown old is no news.
	if c.State == cloud.ChassisAlive || c.State == cloud.ChassisUnproven {
		f.value, f.bad = "registered", false
	}
	s.ref, s.facts[health] = c.Ref(), f
}
