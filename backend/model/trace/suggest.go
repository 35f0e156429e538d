package trace

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
)

// mostTried bounds the clients, and the ports of a server, that are tried.
const mostTried = 6

// String writes the target as ParseTarget reads it.
func (t Target) String() string {
	host := t.Host
	if t.Port == 0 {
		return host
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
		host = "[" + host + "]"
	}
	return fmt.Sprintf("%s:%d/%s", host, t.Port, t.Protocol)
}

// Suggest picks the most useful trace for an object, which is one of its ends or lies on its path.
func Suggest(snapshot *cloud.Snapshot, object cloud.Ref) (Words, error) {
	r := resolver{Snapshot: snapshot, view: snapshot.View()}
	var candidates []Words
	lb, router := r.Balancer(object.Owner), r.Router(object.Owner)
	switch port := r.Port(object.ID); {
	case lb != nil:
		candidates = r.toBalancer(lb, object)
	case router != nil && router.FloatingIP(object.ID) != nil:
		candidates = r.toFloatingIP(router.FloatingIP(object.ID))
	case router != nil:
		candidates = r.throughRouter(router)
	case port != nil:
		candidates = r.fromPort(port)
	}
	// A client that reaches some members and not others shows a fault. One that is dropped may be kept out on purpose.
	preferred := []reach.Verdict{reach.Partial, reach.Delivered, reach.Dropped, reach.Unknown, reach.Unused}
	var best Words
	rank := len(preferred)
	for _, words := range candidates {
		if t, err := Ask(snapshot, words); err == nil && slices.Index(preferred, t.Verdict) < rank {
			best, rank = words, slices.Index(preferred, t.Verdict)
		}
		if rank == 0 {
			break
		}
	}
	if rank == len(preferred) {
		return Words{}, errors.New(cmp.Or(r.view.Blind(), fmt.Sprintf("%s has no connection to start with", object.Name)))
	}
	return best, nil
}

func (r resolver) toBalancer(lb *cloud.Balancer, object cloud.Ref) (candidates []Words) {
	target, found := r.serviceOf(lb, object)
	if !found || len(lb.VIPs) == 0 {
		return nil
	}
	// Where there is a way in from outside, that is the one that matters, even if it is shut.
	for _, vip := range lb.VIPs {
		if vip.Role == cloud.FloatingVIP || lb.Origin == cloud.PortForwarding {
			return []Words{r.fromOutside(vip.Network, vip.Address, target)}
		}
	}
	target.Host = string(lb.ID)
	members := slices.Collect(lb.AllMembers())
	for _, port := range r.serversNear(lb.VIPs[0].Network) {
		if len(candidates) < mostTried && !slices.ContainsFunc(members, func(m *cloud.Member) bool {
			return m.Network == port.Network.ID && slices.Contains(port.Addresses, m.Address.Addr())
		}) {
			candidates = append(candidates, Words{From: string(port.ID), To: target.String()})
		}
	}
	return append(candidates, Words{From: string(lb.ID), To: target.String()})
}

// serviceOf picks the port and protocol of the listener that an object belongs to, or else of the worst one.
func (r resolver) serviceOf(facts *cloud.Balancer, object cloud.Ref) (Target, bool) {
	lb := service.FollowBalancer(r.Snapshot, facts)
	listeners := slices.DeleteFunc(slices.Clone(lb.Listeners), func(l *service.Listener) bool {
		return l.ID != object.ID && (l.Pool == nil || (l.Pool.ID != object.ID && l.Pool.Member(object.ID) == nil))
	})
	if len(listeners) == 0 && object.Kind != cloud.KindMember && object.Kind != cloud.KindPool {
		listeners = lb.Listeners
	}
	if len(listeners) > 0 {
		worst := slices.MinFunc(listeners, func(a, b *service.Listener) int { return cmp.Compare(a.Health, b.Health) })
		return Target{Port: worst.Port, Protocol: reach.ProtocolNamed(worst.Protocol)}, true
	}
	for _, row := range lb.Rows {
		if len(row.Frontends) > 0 && len(lb.Listeners) == 0 {
			return Target{Port: row.Frontends[0].VIP.Port(), Protocol: reach.ProtocolNamed(row.Protocol)}, true
		}
	}
	return Target{}, false
}

// fromOutside asks as an outside client that is admitted, if there is one.
func (r resolver) fromOutside(network api.ID, address netip.Addr, target Target) Words {
	client := r.exampleAddress(address)
	service := reach.Service{Network: network, Address: netip.AddrPortFrom(address, target.Port), Protocol: target.Protocol}
	if admitted := reach.Clients(r.view, service).Admitted(); len(admitted.Ranges()) > 0 && !admitted.Contains(client) {
		first := admitted.Ranges()[0]
		client = first.To()
		if client != first.From() {
			client = client.Prev() // not the broadcast address
		}
	}
	target.Host = address.String()
	return Words{From: client.String(), To: target.String(), Via: string(network)}
}

// exampleAddress is an address of the same family that is set aside for examples, and that no network here has.
func (r resolver) exampleAddress(like netip.Addr) (address netip.Addr) {
	words := []string{"203.0.113.9", "198.18.0.9"}
	if like.Is6() {
		words = []string{"2001:db8:ffff::9", "3fff::9"}
	}
	for _, word := range words {
		address = netip.MustParseAddr(word)
		if !slices.ContainsFunc(r.Networks, func(n *cloud.Network) bool { return hasSubnetFor(n, address) }) {
			break
		}
	}
	return address
}

func (r resolver) toFloatingIP(ip *cloud.FloatingIP) (candidates []Words) {
	if lb := r.Balancer(service.BalancerBehind(r.view, ip)); lb != nil {
		if target, found := r.serviceOf(lb, lb.Ref()); found {
			return []Words{r.fromOutside(ip.Network, ip.Address, target)}
		}
	}
	for _, target := range r.openedOn(r.Port(ip.Port)) {
		candidates = append(candidates, r.fromOutside(ip.Network, ip.Address, target))
	}
	return candidates
}

var openedPort = regexp.MustCompile(`\b(tcp|udp|sctp)\.dst [=>]= (\d+)`)

// openedOn lists some services that a port's rules mention, and then ping. The port may be nil.
func (r resolver) openedOn(port *cloud.Port) (targets []Target) {
	for _, ref := range cmp.Or(port, &cloud.Port{}).Groups {
		for _, rule := range cmp.Or(r.SecurityGroup(ref.ID), &cloud.SecurityGroup{}).Rules {
			if found := openedPort.FindStringSubmatch(rule.Match.Text); found != nil && rule.Direction == reach.Ingress {
				if number, err := strconv.ParseUint(found[2], 10, 16); err == nil && number > 0 {
					targets = append(targets, Target{Port: uint16(number), Protocol: reach.ProtocolNamed(found[1])})
				}
			}
		}
	}
	slices.SortFunc(targets, func(a, b Target) int { return cmp.Compare(a.Port, b.Port) })
	return append(targets[:min(len(targets), mostTried)], Target{Protocol: reach.ICMP})
}

// throughRouter goes out by a router, or across it if it has no gateway.
func (r resolver) throughRouter(router *cloud.Router) (candidates []Words) {
	for _, inside := range router.Interfaces[:min(len(router.Interfaces), mostTried)] {
		if len(inside.Addresses) == 0 {
			continue
		}
		own := inside.Addresses[0].Addr()
		words := Words{From: own.String(), To: own.String(), Via: string(inside.Network)}
		if servers := r.servers(inside.Network); len(servers) > 0 {
			words.From, words.Via = string(servers[0].ID), ""
		}
		if far := router.Interfaces[len(router.Interfaces)-1].Addresses; len(router.Gateways) > 0 {
			words.To = r.exampleAddress(own).String()
		} else if len(far) > 0 && far[0].Addr().Is6() == own.Is6() {
			words.To = far[0].Addr().String()
		}
		candidates = append(candidates, words)
	}
	return candidates
}

// fromPort goes out of the cloud if the port's network leads there, and else to a neighbour or a router.
func (r resolver) fromPort(port *cloud.Port) (candidates []Words) {
	if rows := r.view.BalancersOf(port.ID); len(rows) > 0 && r.Balancer(rows[0].ID) != nil {
		lb := r.Balancer(rows[0].ID)
		return r.toBalancer(lb, lb.Ref())
	}
	if len(port.Addresses) == 0 {
		return nil
	}
	from, routers := string(port.ID), r.RoutersOn(port.Network.ID)
	if network := r.Network(port.Network.ID); (network != nil && network.LeadsOut()) ||
		slices.ContainsFunc(routers, func(router *cloud.Router) bool { return len(router.Gateways) > 0 }) {
		return []Words{{From: from, To: r.exampleAddress(port.Addresses[0]).String()}}
	}
	for _, other := range r.serversNear(port.Network.ID) {
		if other.ID != port.ID && len(candidates) < mostTried {
			candidates = append(candidates, Words{From: from, To: string(other.ID)})
		}
	}
	for _, router := range routers {
		for _, words := range r.throughRouter(router) {
			candidates = append(candidates, Words{From: from, To: words.To})
		}
	}
	return candidates
}
