package report

import (
	"fmt"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
)

// Unconfirmed marks what an API says, where OVN is not there to bear it out.
const Unconfirmed = "unconfirmed"

// Dropped marks connections that OVN sends on, and that then fail.
const Dropped = "dropped"

// BalancerName is its name, or the start of its id where it goes by its VIP. Tenants' VIPs are often the same.
func BalancerName(b *check.Balancer) text.Name {
	if b.VIP().IsValid() && string(b.Name) == b.VIP().String() {
		return text.Name(b.ID.Short())
	}
	return b.Name
}

// OnlyOctavia reports whether Octavia's word is all that there is to judge a load balancer by.
func OnlyOctavia(b *check.Balancer) bool {
	return b.Health == cloud.Unknown && len(b.Rows) == 0 && b.Asked != nil
}

// BalancerSummary gives the reason for its health, or failing that, what Octavia says.
func BalancerSummary(b *check.Balancer) string {
	if !OnlyOctavia(b) {
		return b.Summary
	}
	return fmt.Sprintf("Octavia says %s (%s)", Octavia(&b.Asked.Common).Text, Unconfirmed)
}

// ListenerPort formats a listener's port as a trace takes it: 80/tcp.
func ListenerPort(l *service.Listener) string {
	return fmt.Sprintf("%d/%s", l.Port, strings.ToLower(string(l.Protocol)))
}

// Service is the address, port and protocol that some clients connect to.
func Service(c service.Clients) string {
	return fmt.Sprintf("%s/%s", c.Address(), strings.ToLower(string(c.Listener.Protocol)))
}

// ListenerName heads a listener's members. It takes nil, for a pool that has none.
func ListenerName(l *service.Listener) string {
	if l == nil {
		return "no listener"
	}
	return text.Clean(fmt.Sprintf("%s %d", l.Protocol, l.Port))
}

// Serving says how many members get traffic, of those that should. It is empty if none should.
func Serving(some, all int, health cloud.Health) Line {
	switch {
	case all == 0:
		return Line{}
	case health == cloud.Unknown:
		return Line{fmt.Sprintf("?/%d", all), Warning}
	case some < all:
		return Line{fmt.Sprintf("%d/%d", some, all), ToneOf(health)}
	}
	return Line{fmt.Sprintf("%d/%d", some, all), Plain}
}

// Octavia is an object's status there. It is never Good: Octavia's word proves nothing about traffic.
func Octavia(asked *api.Common) Line {
	switch {
	case asked.Provisioning == api.Errored:
		return Line{"in ERROR", Bad}
	case asked.Provisioning != api.Active:
		return Line{text.Clean(string(asked.Provisioning)), Warning}
	}
	return Line{text.Clean(string(asked.Operating)), Plain}
}

// Monitor says how a pool is probed.
func Monitor(pool *service.Pool) Line {
	if pool.Monitor == nil {
		return Line{"no monitor", Muted}
	}
	return Line{fmt.Sprintf("every %ds", pool.Monitor.Timing.Delay), Plain}
}

// Probe is what OVN's probe says of a member.
func Probe(m *service.Member) Line {
	tone := Warning
	switch m.Probe {
	case cloud.ProbeOnline:
		tone = Good
	case cloud.ProbeOffline, cloud.ProbeError:
		tone = Bad
	case cloud.Unmonitored:
		tone = Muted
	case cloud.ProbePending:
		tone = Plain
	case cloud.NoProbe, cloud.ProbeUnknown:
	}
	return Line{string(m.Probe), tone}
}

// Traffic says what becomes of a member's connections. A member that OVN leaves out harms no client; one that drops them does.
func Traffic(m *service.Member) string {
	switch {
	case m.Drops():
		return Dropped
	case m.Traffic == cloud.No:
		return "not sent"
	}
	return m.Traffic.String()
}

// TrafficMark is the health by which a member's traffic is drawn. Only one that drops connections is marked as down.
func TrafficMark(m *service.Member) cloud.Health {
	switch {
	case m.Drops():
		return cloud.Down
	case m.Health() == cloud.Down:
		return cloud.Degraded
	}
	return m.Health()
}

// Mapping is the state of a member's mapping, with how many members use it. It is empty where the member has no use for one.
func Mapping(m *service.Member) Line {
	mapping := m.Mapping
	if mapping == nil {
		return Line{}
	}
	users := fmt.Sprintf("used by %d", len(mapping.Refs))
	switch {
	case mapping.Need == cloud.Surplus:
		return Line{"unused", Muted}
	case !m.Pool.Probed() && m.Probe == cloud.Unmonitored:
		return Line{}
	case mapping.Lost():
		return Line{strings.ToUpper(string(mapping.State)), Bad}
	case mapping.State.Faulty():
		return Line{fmt.Sprintf("%s, not needed now", mapping.State), Warning}
	case mapping.State == cloud.MappingUnverified:
		return Line{users + ", unverified", Plain}
	}
	return Line{"ok, " + users, Plain}
}

// MemberNotes lists what is unusual in a member's settings.
func MemberNotes(m *service.Member) []string {
	var notes []string
	if m.Enabled == cloud.No {
		notes = append(notes, "disabled")
	}
	if m.Asked != nil && m.Asked.Weight != 1 {
		notes = append(notes, fmt.Sprintf("weight %d ignored", m.Asked.Weight))
	}
	if m.Asked != nil && m.Asked.Backup {
		notes = append(notes, "backup ignored")
	}
	return notes
}

// PoolNotes lists what is unusual in the settings of a listener and its pool. Either may be nil.
func PoolNotes(listener *service.Listener, pool *service.Pool) []string {
	var notes []string
	if listener != nil && !listener.Enabled {
		notes = append(notes, "listener disabled")
	}
	if pool != nil && !pool.Enabled {
		notes = append(notes, "pool disabled")
	}
	if pool == nil || pool.Asked == nil {
		return notes
	}
	if persistence := pool.Asked.Persistence; persistence != nil {
		notes = append(notes, "persistence "+persistence.Type.String())
	}
	if unread := len(pool.Asked.Members) - len(pool.Members); unread > 0 {
		notes = append(notes, text.Count(unread, "member")+" not read yet")
	}
	return notes
}

// BalancerPicture draws a load balancer's listeners, and the members behind each.
func BalancerPicture(b *check.Balancer) Path {
	whole := balancerHop(b)
	for _, l := range b.Listeners {
		hop := Hop{Health: l.Health, Text: ListenerName(l), Note: "no pool", Object: l.Ref}
		if l.Pool != nil {
			hop.Note = "pool " + l.Pool.Name.String()
			for _, m := range l.Pool.Members {
				member := Hop{Health: TrafficMark(m), Text: m.Label(), Object: m.Ref}
				if m.Traffic != cloud.Unsure {
					member.Note = Explain(m).Cause
				} else if OnlyOctavia(b) && m.Asked != nil {
					member.Note = fmt.Sprintf("%s (%s)", Octavia(&m.Asked.Common).Text, Unconfirmed)
				}
				hop.Branches = append(hop.Branches, Path{member})
			}
		}
		whole.Branches = append(whole.Branches, Path{hop})
	}
	return Path{whole}
}

func balancerHop(b *check.Balancer) Hop {
	var notes []string
	for _, vip := range b.VIPs {
		notes = append(notes, vip.Address.String())
	}
	return Hop{Health: b.Health, Text: BalancerName(b).String(), Note: strings.Join(notes, " "), Object: b.Ref()}
}
