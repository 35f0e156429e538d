package paths_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/paths"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// build returns the healthy cloud after some changes.
func build(change func(*cloudtest.Cloud)) *cloud.Snapshot {
	c := cloudtest.Healthy()
	c.UseAPI()
	c.AddVIPPort()
	if change != nil {
		change(c)
	}
	return c.Snapshot()
}

func verdicts(found []plan.Path) []string {
	var lines []string
	for _, path := range found {
		lines = append(lines, fmt.Sprintf("%s | %s | %s", path.Effect, path.From, path.To))
	}
	return lines
}

func want(t *testing.T, have, wanted []string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(have)), slices.Sorted(slices.Values(wanted))) {
		t.Errorf("have %q\nwant %q", have, wanted)
	}
}

// admit puts a server in a security group of its own, with one ingress rule.
func admit(server, match string) func(*cloudtest.Cloud) {
	return func(c *cloudtest.Cloud) {
		c.Secure(server, server)
		c.Admit(server, match)
	}
}

// send has a port of shop go to these servers' port 8080, and to no others.
func send(after *paths.WhatIf, shop *cloud.Balancer, port uint16, servers []string) {
	frontend := reach.Frontend{Address: netip.AddrPortFrom(shop.VIPs[0].Address, port), Monitored: true}
	for _, server := range servers {
		address := netip.MustParseAddrPort("10.0.0.1" + server[len("web"):] + ":8080")
		frontend.Backends = append(frontend.Backends, reach.Backend{Address: address, Port: api.ID(server)})
		if server == "web3" {
			after.ProbeAfresh(shop.ID, api.TCP, address)
		}
	}
	rows := after.RowsOf(shop)
	rows[0].Frontends = slices.DeleteFunc(slices.Clone(rows[0].Frontends), func(old reach.Frontend) bool { return old.Address == frontend.Address })
	if len(servers) > 0 {
		rows[0].Frontends = append(rows[0].Frontends, frontend)
	}
	after.SetRows(shop.ID, rows)
}

func TestListeners(t *testing.T) {
	const app, lowHalf, highHalf = "10.0.0.0/24 on app", "10.0.0.0/25 on app", "10.0.0.128/25 on app"
	const onlySSH, onlyLowHalf = "ip4 && tcp && tcp.dst == 22", "ip4 && ip4.src == 10.0.0.0/25"
	unplugWeb3 := func(c *cloudtest.Cloud) { c.Port("web3").Up = new(false) }
	for name, test := range map[string]struct {
		cloud   func(*cloudtest.Cloud)
		port    uint16
		servers []string
		want    []string
	}{
		"nothing changes":                      {nil, 80, []string{"web1", "web2"}, nil},
		"one of two goes":                      {nil, 80, []string{"web1"}, nil},
		"a sound member comes":                 {nil, 80, []string{"web1", "web2", "web3"}, nil},
		"the last member goes":                 {nil, 80, nil, []string{"loses | " + app + " | TCP 80 of shop"}},
		"a listener opens":                     {nil, 81, []string{"web3"}, []string{"gains | " + app + " | TCP 81 of shop"}},
		"a listener opens to a blocked member": {admit("web3", onlySSH), 81, []string{"web3"}, []string{"closed | TCP 81 of shop"}},
		"a blocked member comes": {admit("web3", onlySSH), 80, []string{"web1", "web2", "web3"},
			[]string{"loses-some | " + app + " | TCP 80 of shop", "misdirected | " + app + " | 10.0.0.13:8080"}},
		"a blocked member replaces the rest": {admit("web3", onlySSH), 80, []string{"web3"},
			[]string{"loses | " + app + " | TCP 80 of shop", "misdirected | " + app + " | 10.0.0.13:8080"}},
		"the new member admits half": {admit("web3", onlyLowHalf), 80, []string{"web3"},
			[]string{"loses | " + highHalf + " | TCP 80 of shop", "misdirected | " + highHalf + " | 10.0.0.13:8080"}},
		"a new listener admits half":                       {admit("web3", onlyLowHalf), 81, []string{"web3"}, []string{"gains | " + lowHalf + " | TCP 81 of shop"}},
		"the blocked member goes":                          {admit("web2", onlySSH), 80, []string{"web1"}, []string{"gains | " + app + " | TCP 80 of shop"}},
		"the blocked member is left alone, and is no news": {admit("web2", onlySSH), 80, []string{"web2"}, []string{"loses | " + app + " | TCP 80 of shop"}},
		"OVN leaves out a new member whose port is down":   {unplugWeb3, 80, []string{"web1", "web3"}, nil},
		"only a member whose port is down is left":         {unplugWeb3, 80, []string{"web3"}, []string{"loses | " + app + " | TCP 80 of shop"}},
		"the member that stays fails its probe": {func(c *cloudtest.Cloud) { c.Probe("web2", 8080).Status = "offline" }, 80, []string{"web2"},
			[]string{"loses | " + app + " | TCP 80 of shop"}},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := build(test.cloud)
			shop, after := snapshot.Balancer("shop"), paths.Suppose(snapshot)
			send(after, shop, test.port, test.servers)
			var have []string
			for _, listener := range after.Listeners(shop.Ref(), shop.VIPs) {
				have = append(have, verdicts(listener.Paths())...)
				for _, misdirected := range listener.Misdirected() {
					have = append(have, fmt.Sprintf("misdirected | %s | %s", misdirected.Clients, misdirected.Member))
				}
				if listener.Closed() != nil {
					have = append(have, "closed | "+listener.Label)
				}
				if listener.Unknown() != nil {
					have = append(have, "unknown | "+listener.Label)
				}
			}
			want(t, have, test.want)
		})
	}
}

func TestRemedies(t *testing.T) {
	deleting := paths.LostByDeleting
	detaching := func(network api.ID) func(*cloud.Snapshot, *cloud.Balancer) []plan.Path {
		return func(snapshot *cloud.Snapshot, shop *cloud.Balancer) []plan.Path {
			return paths.LostByDetaching(snapshot, shop, shop.Rows[0].Raw.UUID, network)
		}
	}
	both := []string{"loses | 10.0.0.0/24 on app | TCP 80 of shop", "loses | 10.0.0.0/24 on app | TCP 443 of shop"}
	for name, test := range map[string]struct {
		cloud  func(*cloudtest.Cloud)
		remedy func(*cloud.Snapshot, *cloud.Balancer) []plan.Path
		want   []string
	}{
		"deleting rows that serve":         {nil, deleting, both},
		"deleting rows with no mappings":   {func(c *cloudtest.Cloud) { c.Shop().Mappings = nil }, deleting, nil},
		"detaching from another network":   {nil, detaching("dmz"), nil},
		"detaching from the VIP's network": {nil, detaching("app"), both},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := build(test.cloud)
			want(t, verdicts(test.remedy(snapshot, snapshot.Balancer("shop"))), test.want)
		})
	}
}

func TestThroughARouter(t *testing.T) {
	unhost := func(gateways ...string) func(*paths.WhatIf, api.ID) {
		return func(after *paths.WhatIf, _ api.ID) {
			for _, gateway := range gateways {
				after.SetHost("lrp-"+gateway, reach.Host{State: reach.HostNone})
			}
		}
	}
	dropRoutes := func(gateways ...string) func(*paths.WhatIf, api.ID) {
		return func(after *paths.WhatIf, id api.ID) {
			router := *after.Router(id)
			router.Routes = slices.DeleteFunc(slices.Clone(router.Routes), func(route *reach.Route) bool {
				return slices.Contains(gateways, route.OutputPort[len("lrp-"):])
			})
			after.SetRouter(&router)
		}
	}
	withServer := func(c *cloudtest.Cloud) {
		c.AddGateway("tenant", "tenant-a", "ext-a", 50, "gw1", "gw2")
		c.AddNAT("tenant", row.NAT{Type: "snat", ExternalIP: "192.0.2.50", LogicalIP: "10.0.0.0/24"})
		c.AddNAT("tenant", row.NAT{Type: "dnat_and_snat", ExternalIP: "192.0.2.77", LogicalIP: "10.0.0.13", LogicalPort: "web3"})
	}
	const edgeOut, tenantOut = " | servers on dmz | addresses outside, through edge", " | servers on app | addresses outside, through tenant"
	const outside = "loses | addresses outside via ext-a and 192.0.2.0/24 on ext-a | "
	for name, test := range map[string]struct {
		cloud  func(*cloudtest.Cloud)
		router api.ID
		change func(*paths.WhatIf, api.ID)
		want   []string
	}{
		"nothing changes":             {nil, "edge", dropRoutes(), nil},
		"one of two routes goes":      {nil, "edge", dropRoutes("edge-a"), nil},
		"both routes go":              {nil, "edge", dropRoutes("edge-a", "edge-b"), []string{"loses" + edgeOut}},
		"the working route goes":      {func(c *cloudtest.Cloud) { c.SetBFD("edge-a", "down") }, "edge", dropRoutes("edge-b"), []string{"loses" + edgeOut}},
		"the dead route goes":         {func(c *cloudtest.Cloud) { c.SetBFD("edge-a", "down") }, "edge", dropRoutes("edge-a"), nil},
		"one gateway loses its host":  {nil, "edge", unhost("edge-a"), []string{"loses-some" + edgeOut}},
		"both gateways lose it":       {nil, "edge", unhost("edge-a", "edge-b"), []string{"loses" + edgeOut}},
		"a floating IP loses its way": {withServer, "tenant", unhost("tenant-a"), []string{"loses" + tenantOut, outside + "floating IP 192.0.2.77"}},
		"a load balancer's floating IP loses its way": {(*cloudtest.Cloud).Publish, "tenant", unhost("tenant-a"),
			[]string{"loses" + tenantOut, outside + "TCP 80 of shop at 192.0.2.200", outside + "TCP 443 of shop at 192.0.2.200"}},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := build(test.cloud)
			after := paths.Suppose(snapshot)
			test.change(after, test.router)
			want(t, verdicts(after.Through(snapshot.Router(test.router))), test.want)
		})
	}
}
