package balancer

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// mostReadForName bounds a search by member name, which costs a request for each pool.
const mostReadForName = 200

// hostAt is an address on one subnet. Tenants' ranges overlap, so an address alone is no host.
type hostAt struct {
	address netip.Addr
	subnet  api.ID
}

func takeOut(m *maker, request plan.Request) error {
	host, err := m.findHost(request)
	if err != nil {
		return err
	}
	var holders []*cloud.Balancer
	var unread plan.Unread
	for _, lb := range m.Cloud.Balancers {
		for member := range lb.AllMembers() {
			if member.Address.Addr() == host.address && (member.Subnet == host.subnet || member.Subnet == "") {
				holders = append(holders, lb)
				if m.unread(lb) {
					unread.Objects = append(unread.Objects, lb.Ref())
				}
				break
			}
		}
	}
	if len(unread.Objects) > 0 {
		return &unread
	}
	var name text.Name
	for _, lb := range holders {
		if lb.Origin != cloud.OVNProvider || lb.Asked == nil {
			m.Risk(plan.Risk{Name: plan.RiskStillUsed, Text: fmt.Sprintf("%s stays in %s, which ovnsight cannot edit.", host.address, lb.Name)})
			continue
		}
		d, err := m.editable(lb)
		if err != nil {
			return err
		}
		for i := range d.tree.Pools {
			pool := &d.tree.Pools[i]
			for _, member := range slices.Clone(pool.Details) {
				if member.Address == host.address && (member.Subnet == host.subnet || member.Subnet == "") {
					d.takeOut(pool, member, addRequest(pool, member))
					name = max(name, member.Name)
				}
			}
		}
	}
	if name == "" {
		m.Title("take %s out of every pool", host.address)
	} else {
		m.Title("take %s %s out of every pool", name, host.address)
	}
	m.Note("To put it back, undo this entry of the journal.")
	return nil
}

// takeOut removes a member. The undo brings it back only if the plan gets that far.
func (d *draft) takeOut(pool *api.PoolTree, member api.Member, undo plan.Request) {
	d.removeMember(pool, member)
	steps := d.m.Plan.Steps
	steps[len(steps)-1].Undo = []plan.Request{undo}
}

// findHost resolves an address or a member's name to one host.
func (m *maker) findHost(request plan.Request) (hostAt, error) {
	word := request.Value(plan.FieldAddress)
	var address netip.Addr
	var subnet api.Subnet
	var err error
	if looksLikeAddress(word) {
		address, err = parseUnicast(word)
		if err != nil {
			return hostAt{}, err
		}
	}
	if given := request.Value(plan.FieldSubnet); given != "" {
		subnet, err = m.FindSubnet(given, "")
		if err != nil {
			return hostAt{}, err
		}
	}
	if err := m.needMembers(address.IsValid()); err != nil {
		return hostAt{}, err
	}
	hosts := map[hostAt]text.Name{}
	for _, lb := range m.Cloud.Balancers {
		for member := range lb.AllMembers() {
			if (member.Address.Addr() == address || member.Name == text.Name(word)) && (subnet.ID == "" || member.Subnet == subnet.ID) {
				hosts[hostAt{member.Address.Addr(), member.Subnet}] = lb.Name
			}
		}
	}
	if len(hosts) > 1 { // a member that names no subnet goes with those that do
		maps.DeleteFunc(hosts, func(host hostAt, _ text.Name) bool { return host.subnet == "" })
	}
	var labels []string
	for host, lb := range hosts {
		if len(hosts) == 1 {
			return host, nil
		}
		labels = append(labels, fmt.Sprintf("%s on subnet %s (in %s)", host.address, host.subnet.Short(), lb))
	}
	if len(labels) == 0 {
		return hostAt{}, plan.AlreadyDone("no pool has a member %q; give its address or its name", word)
	}
	slices.Sort(labels)
	return hostAt{}, fmt.Errorf("%q is several hosts: %s; give the address, and choose with --subnet", word, text.List(labels))
}

// needMembers asks for the members that OVN cannot tell of: all of them without it, or for a search by name.
func (m *maker) needMembers(byAddress bool) error {
	inOVN := byAddress && m.Cloud.Sources.NB.Current(row.PartBalancers)
	var unread plan.Unread
	for _, lb := range m.Cloud.Balancers {
		if lb.Asked != nil && !lb.Asked.Detailed && (!inOVN || lb.Origin == cloud.OtherProvider) {
			unread.Objects = append(unread.Objects, lb.Ref())
		}
	}
	switch {
	case len(unread.Objects) == 0:
		return nil
	case len(unread.Objects) <= mostReadForName:
		return &unread
	case inOVN:
		m.Note("Other providers' load balancers were not searched.")
		return nil
	}
	return fmt.Errorf("searching %d load balancers through Octavia would take too long; give an address, and --nb", len(unread.Objects))
}
