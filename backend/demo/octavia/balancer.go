package octavia

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"

	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/provider"
	"ovnsight/backend/demo/rest"
)

const (
	ovnProvider     = "ovn"
	amphoraProvider = "amphora"
)

type balancer struct {
	object
	providerName string
	vips         []neutron.Port // the main one first
	listeners    []*listener
	pools        []*pool
}

func (b *balancer) usesOVN() bool { return b.providerName == ovnProvider }

func (b *balancer) forProvider() provider.Balancer { return provider.Balancer{ID: b.id, VIPs: b.vips} }

// tree returns the load balancer and everything in it.
func (b *balancer) tree() []*object {
	all := []*object{&b.object}
	for _, l := range b.listeners {
		all = append(all, &l.object)
	}
	for _, p := range b.pools {
		all = append(all, &p.object)
		for _, m := range p.members {
			all = append(all, &m.object)
		}
		if p.monitor != nil {
			all = append(all, &p.monitor.object)
		}
	}
	return all
}

// mutable refuses a write while another is under way. Each write asks before it changes anything.
func (b *balancer) mutable() error {
	if b.provisioning != provider.Active {
		return immutable("Load Balancer", b.id)
	}
	return nil
}

type newBalancer struct {
	settings
	ProjectID      string            `json:"project_id"`
	Provider       string            `json:"provider"`
	SubnetID       string            `json:"vip_subnet_id"`
	NetworkID      string            `json:"vip_network_id"`
	Address        netip.Addr        `json:"vip_address"`
	AdditionalVIPs []neutron.FixedIP `json:"additional_vips"`
}

func (s *Service) createBalancer(asked newBalancer) (change, error) {
	b := &balancer{object: newObject(asked.ProjectID, asked.settings), providerName: cmp.Or(asked.Provider, ovnProvider)}
	if !b.usesOVN() && b.providerName != amphoraProvider {
		return change{}, rest.Errorf(http.StatusBadRequest, "", "Provider '%s' is not enabled.", b.providerName)
	}
	subnet, err := s.vipSubnet(asked)
	if err != nil {
		return change{}, err
	}
	addresses := slices.Concat([]neutron.FixedIP{{SubnetID: subnet.ID, Address: asked.Address}}, asked.AdditionalVIPs)
	if b.usesOVN() {
		b.vips, err = s.driver.CreateVIPPorts(b.id, b.projectID, subnet.NetworkID, addresses)
	} else {
		b.vips = make([]neutron.Port, 1)
		b.vips[0], err = s.neutron.CreatePort(neutron.PortSpec{
			ProjectID: b.projectID, NetworkID: subnet.NetworkID, FixedIPs: addresses[:1],
			Name: "octavia-lb-" + b.id, DeviceID: "lb-" + b.id, DeviceOwner: "Octavia",
		})
	}
	if err != nil {
		return change{}, rest.Errorf(http.StatusInternalServerError, "", "Provider '%s' reports error: %v", b.providerName, err)
	}
	s.balancers.Add(b.id, b)
	s.register(&b.object, func() {
		for _, child := range b.tree()[1:] {
			child.unlink()
		}
		s.balancers.Remove(b.id)
		_ = s.neutron.DeletePort(b.vips[0].ID) // the OVN provider has done so already
	})
	return b.changed(s.driver.CreateBalancer(b.forProvider(), b.enabled)), nil
}

func (b *balancer) changed(job provider.Job) change {
	return change{balancer: b, target: &b.object, jobs: []provider.Job{job}, reply: b.view()}
}

func (s *Service) vipSubnet(asked newBalancer) (neutron.Subnet, error) {
	if asked.SubnetID != "" {
		return s.subnet(asked.SubnetID)
	}
	if asked.NetworkID == "" {
		return neutron.Subnet{}, invalid("VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.")
	}
	for _, subnet := range s.neutron.Subnets(asked.NetworkID) {
		if !asked.Address.IsValid() || subnet.CIDR.Contains(asked.Address) {
			return subnet, nil
		}
	}
	return neutron.Subnet{}, invalid("Supplied network does not contain a subnet for VIP address specified.")
}

func (s *Service) subnet(id string) (neutron.Subnet, error) {
	subnet, found := s.neutron.Subnet(id)
	if !found {
		return subnet, rest.Errorf(http.StatusBadRequest, "", "Subnet %s not found.", id)
	}
	return subnet, nil
}

func (s *Service) updateBalancer(b *balancer, given settings) (change, error) {
	if err := b.mutable(); err != nil {
		return change{}, err
	}
	b.provisioning = provider.PendingUpdate
	b.apply(given)
	return b.changed(s.driver.UpdateBalancer(b.id, given.Enabled)), nil
}

func (s *Service) deleteBalancer(b *balancer, cascade bool) (change, error) {
	if !cascade && len(b.tree()) > 1 {
		return change{}, invalid("Cannot delete Load Balancer %s - it has children", b.id)
	}
	if b.provisioning != provider.Active && b.provisioning != provider.Failed {
		return change{}, conflict("Invalid state %s of loadbalancer resource %s", b.provisioning, b.id)
	}
	b.provisioning = provider.PendingDelete
	return b.changed(s.driver.DeleteBalancer(b.forProvider())), nil
}
