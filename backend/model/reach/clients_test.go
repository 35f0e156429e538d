package reach_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/test/cloudtest"
)

func serviceOf(t *testing.T, snapshot *cloud.Snapshot, network, address, backend string) reach.Service {
	t.Helper()
	i := slices.IndexFunc(snapshot.Networks, func(n *cloud.Network) bool { return string(n.Name) == network })
	service := reach.Service{Network: snapshot.Networks[i].ID, Address: netip.MustParseAddrPort(address)}
	if service.Address.Port() != 0 {
		service.Protocol = reach.TCP
	}
	if backend != "" {
		service.Backend = netip.MustParseAddrPort(backend)
	}
	return service
}

// sumUp writes who is admitted, and the fault if there is one.
func sumUp(shares reach.Shares) string {
	words := fmt.Sprint(shares.Open(), " ", reach.Describe(shares.Admitted()))
	if fault := shares.Fault(); fault != nil {
		words += ", " + string(fault.Reason)
	}
	return words
}

func TestWhoCanReachAService(t *testing.T) {
	for _, test := range []struct{ cloud, network, address, backend, want string }{
		{"security-groups", "app", "10.0.0.100:80", "10.0.0.11:8080", "delivered 10.0.0.0/24"},
		{"security-groups", "app", "10.0.0.100:80", "10.0.0.12:8080", "delivered 10.0.0.0/24 and 10.0.2.0/24"},
		{"security-groups", "ext-a", "192.0.2.100:80", "", "dropped no one"},
		{"security-groups", "ext-a", "192.0.2.100:443", "", "delivered addresses outside"},
		{"security-groups", "ext-a", "192.0.2.113:0", "", "delivered addresses outside"},
		{"security-groups", "ext-a", "192.0.2.113:9090", "", "dropped no one"},
		{"member-port-blocked", "app", "10.0.0.100:80", "", "dropped no one"},
		{"member-port-virtual", "app", "10.0.0.100:80", "10.0.0.11:8080", "dropped no one, virtual-unclaimed"},
		{"balancer-unattached", "app", "10.0.0.100:80", "", "dropped no one, balancer-detached"},
		{"route-to-nowhere", "ext-a", "192.0.2.112:0", "", "delivered 192.0.2.0/24, next-hop-missing"},
		{"router-port-missing", "ext-a", "192.0.2.112:0", "", "dropped no one, router-port-missing"},
	} {
		snapshot := cloudtest.Case(t, test.cloud)
		if got := sumUp(reach.Clients(snapshot.View(), serviceOf(t, snapshot, test.network, test.address, test.backend))); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestTheCureForASetNamesItsPrefix(t *testing.T) {
	snapshot := cloudtest.Case(t, "security-groups")
	for _, test := range [][3]string{{"app", "10.0.0.100:80", "10.0.2.0/24"}, {"ext-a", "192.0.2.100:80", "0.0.0.0/0"}} {
		shares := reach.Clients(snapshot.View(), serviceOf(t, snapshot, test[0], test[1], "10.0.0.11:8080"))
		refused := shares[slices.IndexFunc(shares, func(share reach.Share) bool { return share.Verdict == reach.Dropped })]
		if command := refused.Cause.Cure().Command; !strings.Contains(command, "--dst-port 8080 --remote-ip "+test[2]+" ") {
			t.Errorf("%s: %s", test, command)
		}
	}
}

func TestARoutersWayOut(t *testing.T) {
	for _, test := range [][3]string{
		{"security-groups", "tenant", "delivered addresses outside"},
		{"uplink-down", "edge", "delivered addresses outside"},
		{"healthy", "tenant", "unused no one"},
		{"route-to-nowhere", "plain", "dropped no one, next-hop-missing"},
		{"redirect-bridged-geneve", "tenant", "dropped no one, gateway-bridged"},
		{"shared-peer-down", "plain", "dropped no one, peer-down"},
	} {
		snapshot := cloudtest.Case(t, test[0])
		router, err := snapshot.FindRouter(test[1])
		if err != nil {
			t.Fatal(err)
		}
		if got := sumUp(reach.Exits(snapshot.View(), router.ID)); got != test[2] {
			t.Errorf("%s: got %s", test, got)
		}
	}
}

// BenchmarkEveryObject asks what a check of 200 tenants asks: each member's clients, each floating IP's, and each way out.
func BenchmarkEveryObject(b *testing.B) {
	nb, sb := cloudtest.Generate(b, 200)
	snapshot := cloudtest.Load(b, nb, sb).Snapshot(cloudtest.Start)
	b.ReportAllocs()
	for b.Loop() {
		view := snapshot.View()
		open := func(shares reach.Shares) {
			if shares.Open() != reach.Delivered {
				b.Fatal(shares[0].Cause.Text())
			}
		}
		for _, lb := range snapshot.Balancers {
			for _, listener := range lb.Listeners {
				for _, member := range listener.Pool.Members {
					vip := lb.VIPs[0]
					open(reach.Clients(view, reach.Service{Network: vip.Network, Address: netip.AddrPortFrom(vip.Address, listener.Port), Protocol: reach.TCP, Backend: member.Address, Among: reach.ExpectedClients}))
				}
			}
		}
		for _, router := range snapshot.Routers {
			open(reach.Exits(view, router.ID))
			for _, ip := range router.FloatingIPs {
				open(reach.Clients(view, reach.Service{Network: ip.Network, Address: netip.AddrPortFrom(ip.Address, 0)}))
			}
		}
	}
}
