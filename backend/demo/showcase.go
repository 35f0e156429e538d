package demo

import (
	"fmt"
	"net/netip"
	"time"

	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/northd"
	"ovnsight/backend/demo/octavia"
	"ovnsight/backend/demo/vswitch"
)

// flapCycle is how long the flapping uplink stays up, then down, and so on round.
var flapCycle = []time.Duration{5 * time.Second, 3 * time.Second, 9 * time.Second, 4 * time.Second}

func (c *Cloud) flap(link northd.Link) {
	for i := 0; c.sleep(flapCycle[i%len(flapCycle)]); i++ {
		c.northd.SetLink(link, i%2 == 1)
	}
}

// showcase is healthy but for five things: shop has lost web1's mapping (unless the provider has the fix), checkout3 is in
// the wrong security group, the machine search3 is down, the router cdn-origin's link to ext-b flaps, and the tunnels of gw3
// have too small an MTU, which only its host shows.
func (s *seeder) showcase() []northd.Link {
	s.chassis("demo", "az1", "az2", "az1", "az2")
	for i := range 3 {
		name := fmt.Sprint("node", i+1)
		s.northd.AddChassis(northd.Chassis{Name: name, Hostname: name + ".demo", TunnelIP: fmt.Sprint("172.31.1.", i+1), Compute: true})
	}
	s.AlterHost("gw3", func(h *vswitch.Host) { h.TunnelMTU = 1400 })
	base := s.labCloud()
	base.shop[0].Members[0].Removed = true
	s.balancer("shop", host(base.app, 100), base.shop...)

	s.payments(base)
	s.platform(base)
	s.kubernetes(base)
	s.analytics(base)
	return []northd.Link{{NetworkID: base.extB.NetworkID, RouterID: s.media(base)}}
}

func (s *seeder) payments(base labCloud) {
	s.enter("payments")
	prod, data := s.network("payments-prod", "10.20.0.0/24"), s.network("payments-data", "10.20.1.0/24")
	s.router("payments", via(base.extA), prod, data)
	checkout := s.machines("checkout", 3, prod, 21, 8443)
	s.secure(s.securityGroup("checkout", anyone, 8443), checkout[:2]...)
	s.secure(s.securityGroup("maintenance", anyone, 22), checkout[2])
	s.balancer("checkout", host(prod, 100), monitored("checkout-https", "TCP", 443, 8443, checkout))
	s.floatingIP("checkout", "ext-a")
	ledger := s.machines("ledger", 3, data, 11, 5432)
	s.secure(s.securityGroup("ledger", "10.20.0.0/24", 5432), ledger...)
	s.balancer("ledger-db", host(data, 100),
		monitored("ledger-primary", "TCP", 5432, 5432, ledger[:1]),
		monitored("ledger-replicas", "TCP", 5433, 5432, ledger[1:]))
	s.router("card-network", via(base.extA, base.extB), s.network("card-link", "10.20.9.0/24"))

	// Staging reuses production's addresses.
	staging := s.network("payments-staging", "10.20.0.0/24")
	s.router("payments-staging", via(base.extB), staging)
	stage := s.machines("stage", 3, staging, 21, 8080, 8443)
	https, http := unmonitored("staging-https", "TCP", 443, 8443, stage), unmonitored("staging-http", "TCP", 80, 8080, stage[:2])
	https.Members[2].Disabled = true
	s.balancer("checkout-staging", host(staging, 100), https, http)
}

func (s *seeder) platform(base labCloud) {
	s.enter("platform")
	infra := s.network("infra", "10.30.0.0/24")
	infra6 := s.subnet(infra.NetworkID, "infra-v6", "2001:db8:30::/64", "2001:db8:30::2", "2001:db8:30::ffff")
	router := s.router("infra", via(base.extB), infra, infra6)

	vpn := s.machine("vpn", infra, 4, 443)
	s.secure(s.securityGroup("vpn", anyone, 443), vpn)
	_, err := s.neutron.CreateFloatingIP(base.extB.NetworkID, vpn.ID)
	s.keep(err)
	routes := []neutron.Route{{Destination: netip.MustParsePrefix("172.16.0.0/16"), NextHop: vpn.Address}}
	s.keep(s.neutron.UpdateRouter(router, neutron.RouterSettings{Routes: &routes}))
	s.keep(s.neutron.ForwardPort(base.extB.NetworkID, s.machine("bastion", infra, 5, 22).ID, 2222, 22))

	resolvers := s.machines("resolver", 2, infra, 11, 53)
	s.balancer("dns", host(infra, 53), monitored("dns-udp", "UDP", 53, 53, resolvers), monitored("dns-tcp", "TCP", 53, 53, resolvers))
	s.balancer("mirror", host(infra6, 0x80), monitored("mirror-https", "TCP", 443, 443, s.machines("mirror", 2, infra6, 0x11, 443)))

	registries := append(s.machines("registry", 2, infra, 31, 5000), s.machines("registry-v6-", 2, infra6, 0x31, 5000)...)
	s.build(octavia.Blueprint{
		Name: "registry", VIPs: []neutron.FixedIP{host(infra, 100), host(infra6, 0x100)},
		Services: []octavia.ServicePlan{monitored("registry-https", "TCP", 443, 5000, registries)},
	})

	relays := s.machines("relay", 2, infra, 41, 25, 587)
	smtp := unmonitored("mail-smtp", "TCP", 25, 25, relays)
	smtp.Disabled = true
	s.balancer("mail", host(infra, 25), unmonitored("mail-submission", "TCP", 587, 587, relays), smtp)
	s.router("backbone", via(base.extA, base.extB), s.network("transit", "10.30.9.0/24"))
}

func (s *seeder) kubernetes(base labCloud) {
	s.enter("containers")
	cluster := s.network("k8s-prod", "10.40.0.0/24")
	s.router("k8s-prod", via(base.extA), cluster)
	s.balancer("k8s-prod-api", host(cluster, 10),
		monitored("k8s-prod-api", "TCP", 6443, 6443, s.machines("k8s-prod-master-", 3, cluster, 11, 6443)))

	const service = "kube_service_k8s-prod_ingress-nginx_controller"
	nodes := s.machines("k8s-prod-node-", 4, cluster, 21, 30080, 30443)
	s.build(octavia.Blueprint{
		Name: service, Description: "Kubernetes external service ingress-nginx/controller from cluster k8s-prod",
		VIPs: []neutron.FixedIP{host(cluster, 100)},
		Services: []octavia.ServicePlan{
			monitored("pool_0_"+service, "TCP", 80, 30080, nodes), monitored("pool_1_"+service, "TCP", 443, 30443, nodes),
		},
	})
	s.floatingIP(service, "ext-a")
}

func (s *seeder) analytics(base labCloud) {
	s.enter("analytics")
	lake := s.network("analytics", "10.50.0.0/24")
	s.router("analytics", via(base.extB), lake)
	search := s.machines("search", 4, lake, 11, 9200)
	s.balancer("search", host(lake, 100), monitored("search-api", "TCP", 9200, 9200, search))
	s.northd.SetMachine(search[2].ID, false)
	s.build(octavia.Blueprint{
		Name: "dashboards", Amphora: true, VIPs: []neutron.FixedIP{host(lake, 101)},
		Services: []octavia.ServicePlan{monitored("dashboards-http", "HTTP", 80, 3000, s.machines("dashboard", 2, lake, 31, 3000))},
	})
}

// media returns the id of the router whose uplink flaps.
func (s *seeder) media(base labCloud) string {
	s.enter("media")
	s.router("transcode", via(base.extA), s.network("transcode", "10.60.1.0/24"))
	return s.router("cdn-origin", via(base.extA, base.extB), s.network("origin", "10.60.0.0/24"))
}
