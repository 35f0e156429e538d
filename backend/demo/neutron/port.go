package neutron

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/rest"
)

// ProbeOwner is the device owner of the ports that health checks are sent from.
const ProbeOwner = "ovn-lb-hm:distributed"

const (
	metadataOwner   = "network:distributed"
	gatewayOwner    = "network:router_gateway"
	interfaceOwner  = "network:router_interface"
	floatingIPOwner = "network:floatingip"
)

// FixedIP is an address of a port. A request may leave either part out.
type FixedIP struct {
	SubnetID string     `json:"subnet_id"`
	Address  netip.Addr `json:"ip_address"`
}

// PortSpec asks for a port. With no FixedIPs it gets one address of each family that the network has.
type PortSpec struct {
	ProjectID, NetworkID, Name string
	DeviceID, DeviceOwner      string
	FixedIPs                   []FixedIP
}

// Port describes a port, by its first address, to other services.
type Port struct {
	ID, Name, NetworkID string
	FixedIP
}

type port struct {
	resource
	network               *network
	mac                   string
	deviceID, deviceOwner string
	addresses             []allocation
	groups                []string
}

type allocation struct {
	subnet  *subnet
	address netip.Addr
}

func (a allocation) describe() FixedIP { return FixedIP{SubnetID: a.subnet.id, Address: a.address} }

func (a allocation) prefix() string {
	return netip.PrefixFrom(a.address, a.subnet.cidr.Bits()).String()
}

func (p *port) describe() Port {
	return Port{ID: p.id, Name: p.name, NetworkID: p.network.id, FixedIP: p.addresses[0].describe()}
}

func (p *port) routerPortName() string { return "lrp-" + p.id }

func (p *port) ofRouter() bool {
	return p.deviceOwner == gatewayOwner || p.deviceOwner == interfaceOwner
}

func (p *port) secured() bool {
	return !strings.HasPrefix(p.deviceOwner, "network:") && p.deviceOwner != ProbeOwner
}

// CreatePort makes a port and its switch port.
func (s *Service) CreatePort(spec PortSpec) (Port, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, err := s.createPort(spec)
	if err != nil {
		return Port{}, err
	}
	return p.describe(), nil
}

// DeletePort deletes a port that belongs to no router or floating IP.
func (s *Service) DeletePort(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.ports.Get(id)
	if p == nil {
		return notFound("Port", id)
	}
	if p.ofRouter() || p.deviceOwner == floatingIPOwner {
		return rest.Errorf(http.StatusConflict, "ServicePortInUse",
			"Port %s cannot be deleted directly via the port API: has device owner %s.", id, p.deviceOwner)
	}
	s.disassociate(p)
	s.deletePort(p)
	return nil
}

// PortsNamed returns all ports with that name.
func (s *Service) PortsNamed(name string) []Port {
	s.mu.Lock()
	defer s.mu.Unlock()
	return rest.Map(s.ports.Where(func(p *port) bool { return p.name == name }), (*port).describe)
}

// PortAt returns the port that holds an address of a subnet.
func (s *Service) PortAt(subnetID string, address netip.Addr) (Port, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub := s.subnets.Get(subnetID); sub != nil && sub.holders[address] != nil {
		return sub.holders[address].describe(), true
	}
	return Port{}, false
}

func (s *Service) createPort(spec PortSpec) (*port, error) {
	n := s.networks.Get(spec.NetworkID)
	if n == nil {
		return nil, notFound("Network", spec.NetworkID)
	}
	random := uuid.New()
	p := &port{
		resource: newResource(spec.ProjectID, spec.Name), network: n, deviceID: spec.DeviceID, deviceOwner: spec.DeviceOwner,
		mac: net.HardwareAddr{0xfa, 0x16, 0x3e, random[0], random[1], random[2]}.String(),
	}
	if p.secured() {
		p.groups = []string{s.defaultGroup(spec.ProjectID)}
	}
	if err := s.assign(p, spec.FixedIPs); err != nil {
		return nil, err
	}
	s.ports.Add(p.id, p)
	return p, nil
}

// assign gives the port these addresses in place of those it has, and tells OVN of the switch port.
func (s *Service) assign(p *port, asked []FixedIP) error {
	if len(asked) == 0 {
		asked = p.network.defaultRequest()
	}
	var addresses []allocation
	for _, ip := range asked {
		a, err := p.allocate(ip)
		if err != nil {
			return err
		}
		addresses = append(addresses, a)
	}
	p.release()
	p.addresses = addresses
	for _, a := range addresses {
		a.subnet.holders[a.address] = p
	}
	if p.deviceOwner != floatingIPOwner {
		s.nb.Update(p.writeSwitchPort)
	}
	return nil
}

func (n *network) defaultRequest() []FixedIP {
	var asked []FixedIP
	served := map[int]bool{}
	for _, sub := range n.subnets {
		if family := sub.cidr.Addr().BitLen(); !served[family] {
			served[family] = true
			asked = append(asked, FixedIP{SubnetID: sub.id})
		}
	}
	if len(asked) == 0 {
		return []FixedIP{{}} // which allocate refuses
	}
	return asked
}

func (p *port) allocate(ip FixedIP) (allocation, error) {
	at := slices.IndexFunc(p.network.subnets, func(sub *subnet) bool {
		return sub.id == ip.SubnetID || (ip.SubnetID == "" && sub.cidr.Contains(ip.Address))
	})
	if at < 0 && ip.SubnetID != "" {
		return allocation{}, rest.Errorf(http.StatusBadRequest, "InvalidInput", "Invalid input for operation: "+
			"Failed to create port on network %s, because fixed_ips included invalid subnet %s.", p.network.id, ip.SubnetID)
	}
	if at < 0 {
		return allocation{}, rest.Errorf(http.StatusBadRequest, "InvalidIpForNetwork",
			"IP address %s is not a valid IP for any of the subnets on the specified network.", ip.Address)
	}
	sub := p.network.subnets[at]
	switch holder := sub.holders[ip.Address]; {
	case !ip.Address.IsValid():
		return p.anyAddress(sub)
	case !sub.cidr.Contains(ip.Address) || ip.Address == sub.cidr.Addr() || ip.Address == lastAddress(sub.cidr):
		return allocation{}, rest.Errorf(http.StatusBadRequest, "InvalidIpForSubnet",
			"IP address %s is not a valid IP for the specified subnet.", ip.Address)
	case holder != nil && holder != p:
		return allocation{}, rest.Errorf(http.StatusConflict, "IpAddressAlreadyAllocated",
			"IP address %s already allocated in subnet %s", ip.Address, sub.id)
	}
	return allocation{sub, ip.Address}, nil
}

// anyAddress keeps the port's address on the subnet if it has one. Neutron picks new ones at random, so a
// released address does not come straight back; a cursor that goes round the pool has the same effect.
func (p *port) anyAddress(sub *subnet) (allocation, error) {
	if at := slices.IndexFunc(p.addresses, func(a allocation) bool { return a.subnet == sub }); at >= 0 {
		return p.addresses[at], nil
	}
	for range len(sub.holders) + 1 {
		sub.cursor = sub.cursor.Prev()
		if sub.cursor.Less(sub.first) {
			sub.cursor = sub.last
		}
		if sub.holders[sub.cursor] == nil {
			return allocation{sub, sub.cursor}, nil
		}
	}
	return allocation{}, rest.Errorf(http.StatusConflict, "IpAddressGenerationFailure",
		"No more IP addresses available on network %s.", p.network.id)
}

func (p *port) release() {
	for _, a := range p.addresses {
		delete(a.subnet.holders, a.address)
	}
}

// deletePort takes the switch port away, but never a router port: that is left to the router's update.
func (s *Service) deletePort(p *port) {
	p.release()
	s.ports.Remove(p.id)
	s.nb.Update(func(tx db.Tx) {
		if sw, row := tx.Find(db.Switch, p.network.ovnName()), tx.Find(db.SwitchPort, p.id); sw != nil && row != nil {
			sw.Remove("ports", row.ID)
		}
	})
}

func (p *port) writeSwitchPort(tx db.Tx) {
	sw := tx.Find(db.Switch, p.network.ovnName())
	if sw == nil {
		return
	}
	row := tx.Find(db.SwitchPort, p.id)
	if row == nil {
		row = tx.Insert(db.SwitchPort, db.Columns{"name": db.Of(p.id), "enabled": db.Bool(true), "up": db.Bool(p.ofRouter())})
		sw.Link("ports", row)
	}
	row.Set("external_ids", db.Datum{
		"neutron:port_name": p.name, "neutron:cidrs": strings.Join(rest.Map(p.addresses, allocation.prefix), " "),
		"neutron:device_id": p.deviceID, "neutron:device_owner": p.deviceOwner, "neutron:project_id": p.projectID,
		"neutron:network_name": p.network.ovnName(), "neutron:revision_number": p.ovnRevision(), "neutron:vnic_type": "normal",
		"neutron:security_group_ids": strings.Join(p.groups, " "),
	})
	if p.secured() {
		p.joinGroups(tx, row)
	}
	addresses := p.mac
	for _, a := range p.addresses {
		addresses += " " + a.address.String()
	}
	switch {
	case p.ofRouter():
		row.Set("type", db.Of("router"))
		row.Set("addresses", db.Of("router"))
		row.Put("options", "router-port", p.routerPortName())
	case p.deviceOwner == ProbeOwner || p.deviceOwner == metadataOwner:
		row.Set("type", db.Of("localport"))
		row.Set("addresses", db.Of(addresses))
	case strings.HasPrefix(p.name, "ovn-lb-vip-") && p.deviceOwner == "":
		row.Set("addresses", nil)
		row.Set("port_security", db.Of(addresses))
	default:
		row.Set("addresses", db.Of(addresses))
		row.Set("port_security", db.Of(addresses))
	}
}
