package balancer

import (
	"cmp"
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

// mostNetworks bounds the search for a new member's port. Beyond it, --subnet says where to look.
const mostNetworks = 30

// MemberNetworks lists where a load balancer's new members are looked for: its own networks, then its project's.
func MemberNetworks(directory *cloud.Directory, tree *api.BalancerTree) []api.ID {
	networks := usedNetworks(directory, tree)
	for _, network := range directory.Networks {
		if network.Project == tree.Project && !network.External && len(networks) < mostNetworks && !slices.Contains(networks, network.ID) {
			networks = append(networks, network.ID)
		}
	}
	return networks
}

func usedNetworks(directory *cloud.Directory, tree *api.BalancerTree) []api.ID {
	networks := []api.ID{tree.VIPNetwork}
	for _, pool := range tree.Pools {
		for _, member := range pool.Details {
			if subnet := directory.Subnet(member.Subnet); subnet != nil && !slices.Contains(networks, subnet.Network) {
				networks = append(networks, subnet.Network)
			}
		}
	}
	return networks
}

// machine is an address of a port that could be a member.
type machine struct {
	port api.Port
	ip   api.FixedIP
}

func machines(directory *cloud.Directory, tree *api.BalancerTree, networks []api.ID) []machine {
	var found []machine
	for _, network := range networks {
		for _, port := range directory.Ports[network] {
			if strings.HasPrefix(string(port.Owner), "network:") || strings.HasPrefix(string(port.Name), "ovn-lb-") || port.ID == tree.VIPPort {
				continue
			}
			for _, ip := range port.FixedIPs {
				if hasFamily(tree, ip.Address) {
					found = append(found, machine{port, ip})
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b machine) int { return a.ip.Address.Compare(b.ip.Address) })
	return found
}

func hasFamily(tree *api.BalancerTree, address netip.Addr) bool {
	return tree.VIP.Is4() == address.Is4() ||
		slices.ContainsFunc(tree.AdditionalVIPs, func(vip api.AdditionalVIP) bool { return vip.Address.Is4() == address.Is4() })
}

// splitHost reads HOST[:PORT], where the host is an address or a name. The port is 0 if left out.
func splitHost(word string) (host string, port uint16, err error) {
	word = strings.TrimSpace(word)
	if _, err := netip.ParseAddr(strings.Trim(word, "[]")); err == nil {
		return word, 0, nil
	}
	colon := strings.LastIndexByte(word, ':')
	if colon < 0 {
		return word, 0, nil
	}
	port, err = parsePort(word[colon+1:])
	return word[:colon], port, err
}

func looksLikeAddress(host string) bool {
	return strings.Trim(host, "0123456789.") == "" || strings.ContainsAny(host, ":[/")
}

// newcomer turns what the operator typed into a member that the provider can serve, or says why it cannot.
func (d *draft) newcomer(request plan.Request, pool *api.PoolTree, word string) (api.Member, error) {
	member := api.Member{Weight: 1}
	host, port, err := splitHost(word)
	if err != nil {
		return member, err
	}
	if word := request.Value(plan.FieldMemberPort); word != "" && port == 0 {
		port, err = parsePort(word)
		if err != nil {
			return member, err
		}
	}
	if port == 0 && len(pool.Details) == 0 && d.usualPort(pool) != 0 {
		d.m.Note("No port was given, so the members get the listener's, %d. --%s sets another.", d.usualPort(pool), plan.FieldMemberPort)
	}
	member.Port = cmp.Or(port, d.usualPort(pool))
	if member.Port == 0 {
		return member, fmt.Errorf("%q names no port, and pool %s has no one port to copy; write ADDRESS:PORT, or give --%s", word, nameOf(pool.Common), plan.FieldMemberPort)
	}
	if looksLikeAddress(host) {
		member.Address, err = parseUnicast(host)
		if err != nil {
			return member, err
		}
		if existing := memberAt(pool, member.Endpoint()); existing != nil {
			return *existing, nil
		}
	}
	found, err := d.locate(request, pool, host, member.Address)
	if err != nil {
		return member, err
	}
	member.Address, member.Subnet, member.Name, member.Enabled = found.ip.Address, found.ip.Subnet, found.port.Name, !request.On(plan.FieldDisabled)
	if existing := memberAt(pool, member.Endpoint()); existing != nil {
		return *existing, nil
	}
	// An undo gives the old name even where that was empty.
	if name := request.Value(plan.FieldName); request.Edit == plan.MemberAdd && (name != "" || request.Value(fieldWeight) != "") {
		member.Name, err = parseName(name)
		if err != nil {
			return member, err
		}
	}
	if weight, err := strconv.Atoi(request.Value(fieldWeight)); err == nil {
		member.Weight = weight
	}
	return member, d.admit(pool, member, found.port)
}

// usualPort is the port of all the pool's members, or of its listener while it has none; 0 if there is no such port.
func (d *draft) usualPort(pool *api.PoolTree) uint16 {
	if len(pool.Details) == 0 {
		if listeners := listenersOf(d.tree, pool.ID); len(listeners) == 1 {
			return listeners[0].Port
		}
		return 0
	}
	port := pool.Details[0].Port
	if slices.ContainsFunc(pool.Details, func(member api.Member) bool { return member.Port != port }) {
		return 0
	}
	return port
}

// locate finds a host's port and subnet. The port is empty for an address that Neutron does not know.
func (d *draft) locate(request plan.Request, pool *api.PoolTree, host string, address netip.Addr) (machine, error) {
	directory := d.m.Cloud.Directory
	subnets, err := d.searchedSubnets(request, address)
	if err != nil {
		return machine{}, err
	}
	var networks []api.ID
	for _, subnet := range subnets {
		if !slices.Contains(networks, subnet.Network) {
			networks = append(networks, subnet.Network)
		}
	}
	if _, err := d.portsOn(networks); err != nil {
		return machine{}, err
	}
	var candidates []cloud.Candidate[machine]
	for _, found := range machines(directory, d.tree, networks) {
		inSubnet := slices.ContainsFunc(subnets, func(subnet api.Subnet) bool { return subnet.ID == found.ip.Subnet })
		otherFamily := len(pool.Details) > 0 && pool.Details[0].Address.Is4() != found.ip.Address.Is4()
		if inSubnet && (found.ip.Address == address || (!address.IsValid() && !otherFamily)) {
			candidates = append(candidates, cloud.Candidate[machine]{
				Value: found, ID: found.port.ID, Names: []text.Name{found.port.Name}, Where: found.ip.Address.String(),
			})
		}
	}
	switch {
	case !address.IsValid():
		return plan.Pick(d.m.Maker, "port", host, candidates)
	case len(candidates) == 1:
		return candidates[0].Value, nil
	case len(subnets) == 1:
		return machine{ip: api.FixedIP{Subnet: subnets[0].ID, Address: address}}, nil
	}
	return machine{}, fmt.Errorf("%s could be on %s; choose one with --subnet", address, subnetList(subnets))
}

// searchedSubnets narrows the search as far as it can, because tenants' ranges overlap.
func (d *draft) searchedSubnets(request plan.Request, address netip.Addr) ([]api.Subnet, error) {
	directory := d.m.Cloud.Directory
	if word := request.Value(plan.FieldSubnet); word != "" {
		subnet, err := d.m.FindSubnet(word, "")
		if err == nil && address.IsValid() && !subnet.CIDR.Contains(address) {
			err = fmt.Errorf("%s is outside subnet %s (%s); correct it, or leave the subnet out", address, subnet.Name, subnet.CIDR)
		}
		return []api.Subnet{subnet}, err
	}
	on := func(networks []api.ID) []api.Subnet {
		return slices.DeleteFunc(slices.Clone(directory.Subnets), func(subnet api.Subnet) bool {
			return (networks != nil && !slices.Contains(networks, subnet.Network)) || (address.IsValid() && !subnet.CIDR.Contains(address))
		})
	}
	if !address.IsValid() {
		return on(MemberNetworks(directory, d.tree)), nil
	}
	for _, networks := range [][]api.ID{usedNetworks(directory, d.tree), MemberNetworks(directory, d.tree), nil} {
		if subnets := on(networks); len(subnets) > mostNetworks {
			return nil, fmt.Errorf("%s could be on %s; choose one with --subnet", address, subnetList(subnets))
		} else if len(subnets) > 0 {
			return subnets, nil
		}
	}
	return nil, fmt.Errorf("%s is on no subnet of this cloud; check the address", address)
}

func subnetList(subnets []api.Subnet) string {
	labels := make([]string, len(subnets))
	for i, subnet := range subnets {
		labels[i] = fmt.Sprintf("subnet %s (%s)", subnet.Name, subnet.ID.Short())
	}
	return text.List(labels)
}

// admit refuses a member that Octavia would accept, and OVN would never serve.
func (d *draft) admit(pool *api.PoolTree, member api.Member, port api.Port) error {
	name := nameOf(pool.Common)
	switch {
	case !hasFamily(d.tree, member.Address):
		return fmt.Errorf("%s has no VIP of %s's address family, and OVN does not translate between IPv4 and IPv6", d.ref.Name, member.Address)
	case member.Address == d.tree.VIP && member.Subnet == d.tree.VIPSubnet:
		return fmt.Errorf("%s is the load balancer's own VIP; give a server's address", member.Address)
	case len(pool.Details) > 0 && pool.Details[0].Address.Is4() != member.Address.Is4():
		return fmt.Errorf("the OVN provider takes no pool that mixes IPv4 and IPv6, as %s would; make another pool", name)
	case pool.Monitor != nil && port.ID == "":
		return fmt.Errorf("no port has %s, so OVN could not probe it and would send it nothing; check the address, or use a pool without a monitor", member.Address)
	case pool.Monitor != nil && d.unaddressed(port):
		return fmt.Errorf("%s has port security off, so OVN could not probe it and would send it nothing; switch port security on, or use a pool without a monitor", member.Address)
	case port.ID == "":
		d.m.Risk(plan.Risk{Name: plan.RiskUnknownAddress, Text: fmt.Sprintf("No port has %s. Unless something answers there, its share of the requests fails.", member.Address)})
	}
	return d.uncontested(pool, member)
}

// unaddressed asks OVN where it can: whether a port without port security lists its addresses depends on the release.
func (d *draft) unaddressed(port api.Port) bool {
	if network := d.m.Cloud.Network(port.Network); network != nil {
		return slices.Contains(network.Unaddressed, port.ID)
	}
	return port.Secured != nil && !*port.Secured
}

// uncontested refuses one address on two networks in one row: its one mapping could not name both ports.
func (d *draft) uncontested(pool *api.PoolTree, member api.Member) error {
	for _, other := range d.tree.Pools {
		for _, rival := range other.Details {
			if other.Protocol == pool.Protocol && rival.Address == member.Address && rival.Subnet != "" && member.Subnet != "" && rival.Subnet != member.Subnet {
				return fmt.Errorf("pool %s has %s on another subnet, and OVN keeps one mapping for an address; use another load balancer",
					nameOf(other.Common), member.Address)
			}
		}
	}
	return nil
}
