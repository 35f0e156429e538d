package demo

import (
	"cmp"
	"fmt"
	"net/netip"

	"github.com/google/uuid"

	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/northd"
	"ovnsight/backend/demo/octavia"
	"ovnsight/backend/demo/rest"
)

// seeder fills the cloud through its services, as users would have. It keeps the first error, after
// which the results of its methods mean nothing.
type seeder struct {
	*Cloud
	projectID string // the owner of what is made next
	err       error
}

// seed fills the cloud and lets it settle. It returns the links that are to flap.
func (c *Cloud) seed() (flapping []northd.Link, err error) {
	s := &seeder{Cloud: c}
	s.enter(Project)
	if c.options.Seed == Lab {
		s.lab()
	} else {
		flapping = s.showcase()
	}
	s.tenants(c.options.Tenants)
	for !c.settled() {
		c.octavia.Provider().Drain()
	}
	if c.options.Seed != Lab {
		c.LearnPeers()
	}
	return flapping, s.err
}

func (s *seeder) keep(err error) { s.err = cmp.Or(s.err, err) }

func (s *seeder) enter(project string) { s.projectID = s.keystone.EnsureProject(project) }

// chassis starts gw1, gw2 and so on, one for each zone given.
func (s *seeder) chassis(domain string, zones ...string) {
	physnets := []string{"physnet-a", "physnet-b"}
	if s.options.Tenants > 0 {
		physnets = append(physnets, "physnet-tenants")
	}
	for i, zone := range zones {
		name := fmt.Sprint("gw", i+1)
		s.northd.AddChassis(northd.Chassis{
			Name: name, Hostname: name + "." + domain, TunnelIP: fmt.Sprint("172.31.0.", i+1), Zone: zone,
			Physnets: physnets,
		})
	}
	s.northd.Sync()
}

// subnet takes the ends of the allocation pool, or nothing for the whole range.
func (s *seeder) subnet(networkID, name, cidr string, pool ...string) neutron.Subnet {
	spec := neutron.SubnetSpec{NetworkID: networkID, Name: name, CIDR: netip.MustParsePrefix(cidr)}
	if len(pool) > 0 {
		spec.First, spec.Last = netip.MustParseAddr(pool[0]), netip.MustParseAddr(pool[1])
	}
	subnet, err := s.neutron.CreateSubnet(spec)
	s.keep(err)
	return subnet
}

func (s *seeder) network(name, cidr string, pool ...string) neutron.Subnet {
	return s.subnet(s.neutron.CreateNetwork(s.projectID, name, ""), name, cidr, pool...)
}

func (s *seeder) external(name, physnet, cidr string, pool ...string) neutron.Subnet {
	return s.subnet(s.neutron.CreateNetwork(s.projectID, name, physnet), name, cidr, pool...)
}

// router has SNAT if it has one uplink, and ECMP and BFD in its place if it has several.
func (s *seeder) router(name string, uplinks []neutron.Subnet, inside ...neutron.Subnet) string {
	settings, multihomed := neutron.RouterSettings{Name: &name}, len(uplinks) > 1
	if multihomed && s.options.NoMultihoming {
		uplinks = uplinks[:1]
	} else if multihomed {
		settings.ECMP, settings.BFD = new(true), new(true)
	}
	id, err := s.neutron.CreateRouter(s.projectID, settings)
	s.keep(err)
	s.keep(s.neutron.AddGateways(id, rest.Map(uplinks, func(uplink neutron.Subnet) neutron.Gateway {
		return neutron.Gateway{NetworkID: uplink.NetworkID, SNAT: new(!multihomed)}
	})...))
	for _, subnet := range inside {
		s.keep(s.neutron.AddInterface(id, subnet.ID))
	}
	return id
}

func via(uplinks ...neutron.Subnet) []neutron.Subnet { return uplinks }

// host returns the subnet's nth address.
func host(subnet neutron.Subnet, n int) neutron.FixedIP {
	address := subnet.CIDR.Addr()
	for range n {
		address = address.Next()
	}
	return neutron.FixedIP{SubnetID: subnet.ID, Address: address}
}

func (s *seeder) machine(name string, subnet neutron.Subnet, n int, ports ...uint16) neutron.Port {
	spec := neutron.PortSpec{ProjectID: s.projectID, NetworkID: subnet.NetworkID, Name: name}
	if s.options.Seed != Lab { // the lab has no Nova
		spec.DeviceOwner, spec.DeviceID = "compute:nova", uuid.NewString()
	}
	port, err := s.plugMachine(spec, host(subnet, n).Address, ports)
	s.keep(err)
	return port
}

// machines makes PREFIX1, PREFIX2 and so on, at consecutive addresses from the subnet's nth.
func (s *seeder) machines(prefix string, count int, subnet neutron.Subnet, n int, ports ...uint16) []neutron.Port {
	made := make([]neutron.Port, count)
	for i := range made {
		made[i] = s.machine(fmt.Sprint(prefix, i+1), subnet, n+i, ports...)
	}
	return made
}

// monitored plans a listener and its monitored pool.
func monitored(name, protocol string, port int, backendPort uint16, machines []neutron.Port) octavia.ServicePlan {
	plan := unmonitored(name, protocol, port, backendPort, machines)
	plan.Monitored = true
	return plan
}

func unmonitored(name, protocol string, port int, backendPort uint16, machines []neutron.Port) octavia.ServicePlan {
	members := rest.Map(machines, func(m neutron.Port) octavia.MemberPlan {
		return octavia.MemberPlan{Name: m.Name, SubnetID: m.SubnetID, Backend: netip.AddrPortFrom(m.Address, backendPort)}
	})
	return octavia.ServicePlan{Name: name, Protocol: protocol, Port: port, Members: members}
}

func (s *seeder) build(plan octavia.Blueprint) {
	plan.ProjectID = s.projectID
	if s.options.Provider == ProviderZed { // it probes from the metadata port
		if _, found := s.neutron.MetadataAddress(plan.VIPs[0].SubnetID); !found {
			subnet, _ := s.neutron.Subnet(plan.VIPs[0].SubnetID)
			s.keep(s.neutron.AddMetadataPort(subnet))
		}
	}
	s.keep(s.octavia.Build(plan))
	if built, found := s.octavia.Balancer(plan.Name); found && s.options.Provider == ProviderMaster {
		for _, vip := range built.VIPs { // with its owner, the port would answer ARP
			s.keep(s.neutron.SetOwner(vip.ID, ""))
		}
	}
}

func (s *seeder) balancer(name string, vip neutron.FixedIP, services ...octavia.ServicePlan) {
	s.build(octavia.Blueprint{Name: name, VIPs: []neutron.FixedIP{vip}, Services: services})
}

func (s *seeder) floatingIP(balancer, network string) {
	if s.err == nil {
		_, s.err = s.AddFloatingIP(balancer, network)
		s.octavia.Provider().Drain()
	}
}

// tenants all use the same addresses, as real ones tend to.
func (s *seeder) tenants(count int) {
	if count == 0 {
		return
	}
	s.enter(Project)
	public := s.external("ext-tenants", "physnet-tenants", "100.64.0.0/16")
	for n := 1; n <= count; n++ {
		name := fmt.Sprint("tenant-", n)
		s.enter(name)
		private := s.network(name, "192.168.0.0/24")
		s.router(name, via(public), private)
		s.balancer(name, host(private, 100), monitored(name+"-http", "TCP", 80, 8080, s.machines(name+"-vm", 2, private, 11, 8080)))
	}
}
