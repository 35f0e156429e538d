package demo

import (
	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/octavia"
)

// labCloud is what both seeds have, apart from the load balancer shop, which is left to them to build.
type labCloud struct {
	extA, extB, app neutron.Subnet
	shop            []octavia.ServicePlan
}

func (s *seeder) lab() {
	s.chassis("lab", "", "")
	s.keystone.EnsureProject("guest")
	base := s.labCloud()
	s.balancer("shop", host(base.app, 100), base.shop...)
}

func (s *seeder) labCloud() labCloud {
	extA := s.external("ext-a", "physnet-a", "192.0.2.0/24", "192.0.2.10", "192.0.2.60")
	extB := s.external("ext-b", "physnet-b", "198.51.100.0/24", "198.51.100.10", "198.51.100.60")
	app := s.network("app", "10.0.0.0/24", "10.0.0.2", "10.0.0.250")
	dmz := s.network("dmz", "10.0.1.0/24", "10.0.1.2", "10.0.1.250")
	s.router("edge", via(extA, extB), dmz)
	s.router("plain", via(extA))
	s.router("tenant", nil, app)

	client := s.machine("client", app, 5)
	web := s.machines("web", 3, app, 11, 8080, 8443, 9090)
	open := s.neutron.CreateSecurityGroup(s.projectID, "open")
	s.admit(neutron.Rule{GroupID: open})
	s.secure(open, append(web, client)...)
	return labCloud{extA: extA, extB: extB, app: app, shop: []octavia.ServicePlan{
		monitored("shop-http", "TCP", 80, 8080, web[:2]),
		monitored("shop-https", "TCP", 443, 8443, web[:2]),
		unmonitored("shop-dns", "UDP", 53, 5353, web[:1]),
	}}
}
