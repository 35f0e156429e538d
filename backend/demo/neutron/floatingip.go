package neutron

import (
	"net/http"
	"net/netip"
	"slices"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/rest"
)

type floatingIP struct {
	resource
	port   *port // holds the address on the external network
	router *router
	target *port // nil for one that forwards single ports, or is not in use
}

func (f *floatingIP) address() netip.Addr { return f.port.addresses[0].address }

// CreateFloatingIP associates a new floating IP with a port, and returns its address.
func (s *Service) CreateFloatingIP(networkID, portID string) (netip.Addr, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, target, err := s.createFloatingIP(networkID, portID)
	if err != nil {
		return netip.Addr{}, err
	}
	f.target = target
	s.updateRouterRow(f.router, func(tx db.Tx, row *db.Row) {
		row.Link("nat", tx.Insert(db.NAT, db.Columns{
			"type": db.Of("dnat_and_snat"), "external_ip": db.Of(f.address().String()),
			"logical_ip": db.Of(target.addresses[0].address.String()), "logical_port": db.Of(target.id),
			"external_ids": {
				"neutron:fip_id": f.id, "neutron:fip_port_id": target.id, "neutron:fip_network_id": networkID,
				"neutron:router_name": f.router.ovnName(), "neutron:revision_number": f.ovnRevision(),
			},
		}))
	})
	return f.address(), nil
}

// ForwardPort forwards one TCP port of a new floating IP. OVN does this with a load balancer that is not Octavia's.
func (s *Service) ForwardPort(networkID, portID string, outside, inside uint16) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, target, err := s.createFloatingIP(networkID, portID)
	if err != nil {
		return err
	}
	front, back := netip.AddrPortFrom(f.address(), outside), netip.AddrPortFrom(target.addresses[0].address, inside)
	s.updateRouterRow(f.router, func(tx db.Tx, row *db.Row) {
		row.Link("load_balancer", tx.Insert(db.Balancer, db.Columns{
			"name": db.Of("pf-floatingip-" + f.id + "-tcp"), "protocol": db.Of("tcp"), "vips": {front.String(): back.String()},
			"external_ids": {
				"neutron:device_owner": "port_forwarding_plugin", "neutron:fip_id": f.id,
				"neutron:router_name": f.router.ovnName(), "neutron:revision_number": f.ovnRevision(),
			},
		}))
	})
	return nil
}

func (s *Service) createFloatingIP(networkID, portID string) (*floatingIP, *port, error) {
	target := s.ports.Get(portID)
	if target == nil {
		return nil, nil, notFound("Port", portID)
	}
	inside := target.addresses[0].subnet
	if inside.router == nil || !slices.ContainsFunc(inside.router.gateways, func(p *port) bool { return p.network.id == networkID }) {
		return nil, nil, rest.Errorf(http.StatusNotFound, "ExternalGatewayForFloatingIPNotFound",
			"External network %s is not reachable from subnet %s.", networkID, inside.id)
	}
	f := &floatingIP{resource: newResource(target.projectID, ""), router: inside.router}
	var err error
	f.port, err = s.createPort(PortSpec{NetworkID: networkID, DeviceID: f.id, DeviceOwner: floatingIPOwner})
	if err != nil {
		return nil, nil, err
	}
	s.floatingIPs.Add(f.id, f)
	return f, target, nil
}

// disassociate frees the floating IPs of a port that is about to go.
func (s *Service) disassociate(p *port) {
	for _, f := range s.floatingIPs.Where(func(f *floatingIP) bool { return f.target == p }) {
		s.updateRouterRow(f.router, func(_ db.Tx, row *db.Row) {
			for _, nat := range row.Refs("nat") {
				if nat.IDs()["neutron:fip_id"] == f.id {
					row.Remove("nat", nat.ID)
				}
			}
		})
		f.target, f.router = nil, nil
		f.revise()
	}
}
