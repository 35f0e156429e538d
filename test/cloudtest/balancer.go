package cloudtest

import (
	"fmt"
	"net/netip"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Shop returns the row of load balancer shop.
func (c *Cloud) Shop() *row.LoadBalancer { return Get(c.North.LoadBalancers, "shop") }

// Check returns a pool's health check.
func (c *Cloud) Check(pool string) *row.HealthCheck { return Get(c.North.HealthChecks, pool) }

// Probe returns the probe of a switch port, such as Probe("web1", 8080).
func (c *Cloud) Probe(port string, number int) *row.Probe {
	return Get(c.South.Probes, fmt.Sprint(port, ":", number))
}

// Pool returns Octavia's record of one of shop's pools, or nil.
func (c *Cloud) Pool(id api.ID) *api.PoolTree {
	pools := c.Balancers["shop"].Pools
	for i := range pools {
		if pools[i].ID == id {
			return &pools[i]
		}
	}
	return nil
}

func active(id string) api.Common {
	return api.Common{ID: api.ID(id), Name: text.Name(id), Project: "demo", Enabled: true, Provisioning: api.Active, Operating: api.Online}
}

func (c *Cloud) addShop() {
	id := Put(&c.North.LoadBalancers, "shop", row.LoadBalancer{
		Name: "shop", Protocol: "tcp", VIPs: map[string]string{}, Options: map[string]string{},
		Mappings: map[string]string{"10.0.0.11": "web1:10.0.0.2", "10.0.0.12": "web2:10.0.0.2"},
		ExternalIDs: map[string]string{
			"enabled": "True", "neutron:vip": "10.0.0.100", "lr_ref": "neutron-tenant", "ls_refs": `{"neutron-app": 5}`,
			"octavia:healthmonitors": `["http-monitor", "https-monitor"]`,
			"neutron:member_status":  `{"http-1": "ONLINE", "http-2": "ONLINE", "https-1": "ONLINE", "https-2": "ONLINE"}`,
		},
	})
	c.Switch("app").LoadBalancers, c.Router("tenant").LoadBalancers = []row.UUID{id}, []row.UUID{id}
	c.Balancers["shop"] = &api.BalancerTree{
		LoadBalancer: api.LoadBalancer{Common: active("shop"), Provider: api.ProviderOVN, VIP: netip.MustParseAddr("10.0.0.100")},
		Detailed:     true,
	}
	c.AddPool("http", 80, 8080)
	c.AddPool("https", 443, 8443)
	c.Monitor("http", 80, 8080)
	c.Monitor("https", 443, 8443)
}

// AddPool gives shop the listener NAME-listener and an unmonitored pool, with members NAME-1 on web1 and NAME-2 on web2.
func (c *Cloud) AddPool(name string, front, back uint16) {
	pool := api.PoolTree{Pool: api.Pool{Common: active(name), Protocol: api.TCP}}
	var members, backends []string
	for n := 1; n <= 2; n++ {
		member := api.Member{
			Common: active(fmt.Sprint(name, "-", n)), Address: netip.MustParseAddr(fmt.Sprint("10.0.0.1", n)), Port: back, Subnet: "app-subnet",
		}
		pool.Members, pool.Details = append(pool.Members, api.Ref{ID: member.ID}), append(pool.Details, member)
		backend := netip.AddrPortFrom(member.Address, back).String()
		members, backends = append(members, fmt.Sprintf("member_%s_%s_app-subnet", member.ID, backend)), append(backends, backend)
	}
	shop, tree := c.Shop(), c.Balancers["shop"]
	shop.ExternalIDs["listener_"+name+"-listener"] = fmt.Sprintf("%d:pool_%s", front, name)
	shop.ExternalIDs["pool_"+name] = strings.Join(members, ",")
	shop.VIPs[fmt.Sprint("10.0.0.100:", front)] = strings.Join(backends, ",")
	tree.Pools = append(tree.Pools, pool)
	tree.Listeners = append(tree.Listeners, api.Listener{Common: active(name + "-listener"), Protocol: api.TCP, Port: front, DefaultPool: pool.ID})
}

// Monitor gives a pool the monitor POOL-monitor, with its check and its members' probes.
func (c *Cloud) Monitor(pool string, front, back uint16) {
	c.AddCheck(pool, pool, fmt.Sprint("10.0.0.100:", front))
	c.Pool(api.ID(pool)).Monitor = &api.Monitor{Common: active(pool + "-monitor"), Timing: api.Timing{Delay: 2, Timeout: 1, RetriesUp: 2, RetriesDown: 3}}
	c.AddProbe("web1", "10.0.0.11", int(back))
	c.AddProbe("web2", "10.0.0.12", int(back))
}

// AddCheck adds a health check row of a pool's monitor to shop.
func (c *Cloud) AddCheck(name, pool, vip string) {
	c.Shop().HealthChecks = append(c.Shop().HealthChecks, Put(&c.North.HealthChecks, name, row.HealthCheck{
		VIP:         vip,
		Options:     map[string]string{"interval": "2", "timeout": "1", "success_count": "2", "failure_count": "3"},
		ExternalIDs: row.CheckIDs{Monitor: pool + "-monitor", Pool: pool},
	}))
}

// AddProbe adds a TCP probe that is online.
func (c *Cloud) AddProbe(port, address string, number int) {
	Put(&c.South.Probes, fmt.Sprint(port, ":", number),
		row.Probe{IP: address, Port: number, Protocol: "tcp", SwitchPort: port, Status: "online", Chassis: "node1"})
}

// AddFloatingIP gives shop the floating IP 192.0.2.200 on both sides, with its keys and checks.
func (c *Cloud) AddFloatingIP() {
	shop := c.Shop()
	shop.ExternalIDs["neutron:vip_fip"] = "192.0.2.200"
	for pool, port := range map[string]string{"http": "80", "https": "443"} {
		shop.VIPs["192.0.2.200:"+port] = shop.VIPs["10.0.0.100:"+port]
		c.AddCheck(pool+"-fip", pool, "192.0.2.200:"+port)
	}
	c.Balancers["shop"].FloatingIPs = []api.FloatingIP{{ID: "fip", Address: netip.MustParseAddr("192.0.2.200"), Port: "vip-port"}}
}

// AddIPv6 gives shop, in OVN only, the VIP fd00::100 and the monitored pool six (8006), whose member is port web6, fd00::11.
func (c *Cloud) AddIPv6() {
	c.AddPort("app", "web6", "fd00::11")
	if inside := c.Gateway("tenant-app"); inside != nil {
		inside.Networks = append(inside.Networks, "fd00::1/64")
	}
	c.AddProbePort("app", "app-v6", "fd00::2/64")
	shop := c.Shop()
	shop.ExternalIDs["neutron:additional_vips"] = "fd00::100"
	shop.ExternalIDs["listener_six-listener"], shop.ExternalIDs["pool_six"] = "8006:pool_six", "member_six-1_fd00::11:80_app-v6"
	shop.VIPs["[fd00::100]:8006"], shop.Mappings["[fd00::11]"] = "[fd00::11]:80", "web6:[fd00::2]"
	c.AddCheck("six", "six", "[fd00::100]:8006")
	c.AddProbe("web6", "fd00::11", 80)
}

// SetStatus sets the provider's cached status of one of shop's first four members.
func (c *Cloud) SetStatus(member string, status api.Operating) {
	ids := c.Shop().ExternalIDs
	ids["neutron:member_status"] = strings.Replace(ids["neutron:member_status"], `"`+member+`": "ONLINE"`, fmt.Sprintf("%q: %q", member, status), 1)
}

// RenameKey moves a value to another key, as the provider does to mark something disabled.
func RenameKey(values map[string]string, from, to string) {
	values[to] = values[from]
	delete(values, from)
}
