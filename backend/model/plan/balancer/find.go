package balancer

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// longestName is Octavia's limit.
const longestName = 255

// findBalancer resolves a request's load balancer, and refuses one that Octavia would not let change.
func (m *maker) findBalancer(request plan.Request) (*draft, error) {
	lb, err := m.FindBalancer(request.Value(plan.FieldBalancer))
	if err != nil {
		return nil, err
	}
	return m.editable(lb)
}

func (m *maker) editable(lb *cloud.Balancer) (*draft, error) {
	d, err := m.draftOf(lb)
	if err == nil && d.tree.Provisioning == api.Errored {
		return nil, fmt.Errorf("load balancer %s is in ERROR, and Octavia then takes no edit but its deletion; see the provider's log", lb.Name)
	}
	return d, err
}

// owned is an object of some load balancer.
type owned struct {
	lb *cloud.Balancer
	id api.ID
}

// findUnder resolves a word among the objects of every load balancer, or of the one that the request names.
func (m *maker) findUnder(request plan.Request, field plan.Field, objects func(*api.BalancerTree) []cloud.Candidate[api.ID]) (*draft, api.ID, error) {
	balancers := m.Cloud.Balancers
	if word := request.Value(plan.FieldBalancer); word != "" {
		lb, err := m.FindBalancer(word)
		if err != nil {
			return nil, "", err
		}
		balancers = []*cloud.Balancer{lb}
	}
	var candidates []cloud.Candidate[owned]
	for _, lb := range balancers {
		tree := lb.Asked
		if i := slices.IndexFunc(m.drafts, func(d *draft) bool { return d.ref.ID == lb.ID }); i >= 0 {
			tree = m.drafts[i].tree
		}
		if tree == nil {
			continue
		}
		for _, object := range objects(tree) {
			candidates = append(candidates, cloud.Candidate[owned]{
				Value: owned{lb, object.ID}, ID: object.ID, Names: object.Names, Where: "load balancer " + lb.Name.String(),
			})
		}
	}
	found, err := plan.Pick(m.Maker, string(field), request.Value(field), candidates)
	if err != nil {
		return nil, "", err
	}
	d, err := m.editable(found.lb)
	return d, found.id, err
}

func poolCandidates(tree *api.BalancerTree) []cloud.Candidate[api.ID] {
	var candidates []cloud.Candidate[api.ID]
	for _, pool := range tree.Pools {
		candidates = append(candidates, cloud.Candidate[api.ID]{Value: pool.ID, ID: pool.ID, Names: []text.Name{pool.Name}})
	}
	return candidates
}

func listenerCandidates(tree *api.BalancerTree) []cloud.Candidate[api.ID] {
	var candidates []cloud.Candidate[api.ID]
	for _, listener := range tree.Listeners {
		names := []text.Name{listener.Name, text.Name(strconv.Itoa(int(listener.Port)))}
		candidates = append(candidates, cloud.Candidate[api.ID]{Value: listener.ID, ID: listener.ID, Names: names, Where: listenerLabel(listener)})
	}
	return candidates
}

func (m *maker) findPool(request plan.Request) (*draft, *api.PoolTree, error) {
	d, id, err := m.findUnder(request, plan.FieldPool, poolCandidates)
	if err != nil {
		return nil, nil, err
	}
	return d, poolIn(d.tree, id), nil
}

func (m *maker) findListener(request plan.Request) (*draft, *api.Listener, error) {
	d, id, err := m.findUnder(request, plan.FieldListener, listenerCandidates)
	if err != nil {
		return nil, nil, err
	}
	return d, d.listener(id), nil
}

func (d *draft) listener(id api.ID) *api.Listener {
	return &d.tree.Listeners[slices.IndexFunc(d.tree.Listeners, func(listener api.Listener) bool { return listener.ID == id })]
}

// findMembers resolves the request's members in a pool. A resumed request passes over those that are gone.
func (m *maker) findMembers(request plan.Request, pool *api.PoolTree) ([]api.Member, error) {
	var candidates []cloud.Candidate[api.Member]
	for _, member := range pool.Details {
		names := []text.Name{text.Name(member.Endpoint().String()), text.Name(member.Address.String()), member.Name}
		candidates = append(candidates, cloud.Candidate[api.Member]{Value: member, ID: member.ID, Names: names, Where: member.Name.String()})
	}
	var members []api.Member
	for _, word := range request.Values[plan.FieldMember] {
		if endpoint, err := netip.ParseAddrPort(word); err == nil {
			word = endpoint.String()
		} else if address, err := netip.ParseAddr(word); err == nil {
			word = address.String()
		}
		member, err := plan.Pick(m.Maker, "member", word, candidates)
		switch {
		case err == nil && !slices.ContainsFunc(members, func(other api.Member) bool { return other.ID == member.ID }):
			members = append(members, member)
		case err != nil && (!request.Resumed || !cloud.IsMissing(err)):
			return nil, fmt.Errorf("pool %s: %w", nameOf(pool.Common), err)
		}
	}
	if len(members) == 0 {
		return nil, plan.AlreadyDone("pool %s has none of these members", nameOf(pool.Common))
	}
	return members, nil
}

// gone lets a resumed deletion pass when its object no longer exists.
func gone(err error) error {
	if cloud.IsMissing(err) {
		return plan.AlreadyDone("%v", err)
	}
	return err
}

func parsePort(word string) (uint16, error) {
	port, err := strconv.ParseUint(strings.TrimSpace(word), 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port; give a number from 1 to 65535", word)
	}
	return uint16(port), nil
}

func parseName(word string) (text.Name, error) {
	if length := len([]rune(word)); length > longestName {
		return "", fmt.Errorf("the name has %d characters; Octavia takes at most %d", length, longestName)
	}
	return text.Name(word), nil
}

func parseProtocol(word string) (api.Protocol, error) {
	protocol := api.Protocol(strings.ToUpper(strings.TrimSpace(word)))
	if protocol != api.TCP && protocol != api.UDP && protocol != api.SCTP {
		return "", fmt.Errorf("the OVN provider balances TCP, UDP and SCTP, not %q; for HTTP or TLS use TCP", word)
	}
	return protocol, nil
}

// parseUnicast reads an address that a host could have.
func parseUnicast(word string) (netip.Addr, error) {
	address, err := netip.ParseAddr(strings.Trim(strings.TrimSpace(word), "[]"))
	if err != nil || address.Zone() != "" {
		return netip.Addr{}, fmt.Errorf("%q is not an IP address; write it as 10.0.0.5 or fd00::5", word)
	}
	address = address.Unmap()
	if !address.IsGlobalUnicast() {
		return netip.Addr{}, fmt.Errorf("%s is not an address that a host on a tenant network can have", address)
	}
	return address, nil
}
