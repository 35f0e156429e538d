package neutron

import (
	"net/netip"

	"ovnsight/backend/demo/rest"
)

// AddMetadataPort gives a subnet what DHCP brings with it: an address on a metadata port.
func (s *Service) AddMetadataPort(subnet Subnet) error {
	_, err := s.CreatePort(PortSpec{NetworkID: subnet.NetworkID, DeviceOwner: metadataOwner, FixedIPs: []FixedIP{{SubnetID: subnet.ID}}})
	return err
}

// MetadataAddress returns the metadata port's address on a subnet.
func (s *Service) MetadataAddress(subnetID string) (netip.Addr, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.ports.Where(func(p *port) bool { return p.deviceOwner == metadataOwner && p.addresses[0].subnet.id == subnetID }) {
		return p.addresses[0].address, true
	}
	return netip.Addr{}, false
}

// SetOwner changes a port's device_owner.
func (s *Service) SetOwner(portID, owner string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.ports.Get(portID)
	if p == nil {
		return notFound("Port", portID)
	}
	p.deviceOwner = owner
	p.revise()
	s.nb.Update(p.writeSwitchPort)
	return nil
}

func (s *Service) putPort(c *rest.Call) (rest.Object, error) {
	body, err := rest.Decode[struct {
		Owner  *string   `json:"device_owner"`
		Groups *[]string `json:"security_groups"`
	}](c, "port")
	if err != nil {
		return nil, badRequest("%v", err)
	}
	id := c.PathValue("id")
	if body.Owner != nil {
		err = s.SetOwner(id, *body.Owner)
	}
	if body.Groups != nil && err == nil {
		err = s.SetSecurityGroups(id, *body.Groups...)
	}
	return rest.Object{"port": rest.Object{"id": id}}, err
}
