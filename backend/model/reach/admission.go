package reach

import (
	"net/netip"
	"regexp"
	"slices"

	"go4.org/netipx"
)

// Admission is what some rules would let through, if OVN applied them to a port. It keeps no hold on the cloud.
type Admission struct {
	// matches holds those of the rules that allow, by direction.
	matches map[Direction][]term
	sets    namedSets
}

// namedSets is a cloud of which only some address sets can be asked.
type namedSets struct {
	Cloud
	byName map[string]*netipx.IPSet
}

func (n namedSets) AddressSet(name string) *netipx.IPSet { return n.byName[name] }

var setNames = regexp.MustCompile(`\$([\w.]+)`)

// Admitting takes the address sets that the rules name as they are now.
func Admitting(cloud Cloud, rules ...*Rule) *Admission {
	a := &Admission{map[Direction][]term{}, namedSets{byName: map[string]*netipx.IPSet{}}}
	for _, rule := range rules {
		if rule.Action.refuses() {
			continue
		}
		a.matches[rule.Direction] = append(a.matches[rule.Direction], rule.Match.parsed().term)
		for _, found := range setNames.FindAllStringSubmatch(rule.Match.Text, -1) {
			a.sets.byName[found[1]] = cloud.AddressSet(found[1])
		}
	}
	return a
}

// Refusal is the packets that a port's rules have refused.
type Refusal struct {
	header
	among     *netipx.IPSet
	leg       Leg
	direction Direction
	anyPort   bool
}

// Refusal is for a cause that is Filtered.
func (c *Cause) Refusal() *Refusal {
	direction := Egress
	if c.Reason == IngressBlocked {
		direction = Ingress
	}
	return &Refusal{header{Packet: c.Packet, classSide: c.classSide}, c.among, c.Leg, direction, c.AnyPort}
}

// MayCure is false if none of the rules would let a refused request through. A later packet may depend on any of them.
func (a *Admission) MayCure(refusal *Refusal) bool {
	w := &walk{cloud: a.sets}
	return refusal.leg != Request || slices.ContainsFunc(a.matches[refusal.direction], func(match term) bool {
		h := refusal.header
		if refusal.anyPort {
			named := portNamedBy(match, anyPort)
			h.Protocol, h.Destination = named.protocol, netip.AddrPortFrom(h.Destination.Addr(), named.port)
		}
		input := w.inputFor(h, matchPort{}, matchPort{})
		input.anyAddress = input.classSide != neither
		return match.test(input) != no && (input.classSide != source || refusal.among == nil || w.mayAdmit(match, refusal.among))
	})
}
