package demo

import (
	"net/netip"
	"strings"
	"testing"

	"ovnsight/backend/demo/db"
)

type verdict string

const (
	right verdict = "ok"
	lost  verdict = "LOST"
	stale verdict = "stale"
)

const web1, web2, web3 = "10.0.0.11", "10.0.0.12", "10.0.0.13"

var off, on = fields{"admin_state_up": false}, fields{"admin_state_up": true}

// What each release does to the mapping of one address. web1 starts in shop-http and shop-https, web3 in no pool.
var mappingCases = []struct {
	name             string
	edit             func(u *user)
	address          string
	needed           bool
	lab, master, zed verdict
}{
	{"delete member, other monitored pool has the address", func(u *user) {
		u.removeMember("shop-http", "web1")
	}, web1, true, lost, right, right},
	{"delete member, same pool has the address", func(u *user) {
		u.addMember("shop-http", "a", web3, 8080)
		u.addMember("shop-http", "b", web3, 9090)
		u.removeMember("shop-http", "a")
	}, web3, true, lost, lost, right},
	{"batch update changes the port", func(u *user) {
		u.addMember("shop-http", "web3", web3, 8080)
		u.do("PUT", u.members("shop-http"), fields{"members": []fields{member("web3", web3, 9090)}})
	}, web3, true, lost, lost, right},
	{"delete from unmonitored pool, monitored pool has the address", func(u *user) {
		u.addExtraPool()
		u.addMember("extra", "web1", web1, 9090)
		u.removeMember("extra", "web1")
	}, web1, true, lost, right, right},
	{"delete, only other user is unmonitored", func(u *user) {
		u.addExtraPool()
		u.addMember("extra", "web3", web3, 9090)
		u.addMonitor("extra")
		u.do("DELETE", u.path("lbaas/healthmonitors", "extra"), nil)
		u.addMember("shop-http", "web3", web3, 8080)
		u.removeMember("shop-http", "web3")
	}, web3, false, right, right, stale},
	{"add to unmonitored pool beside a monitored one", func(u *user) {
		u.addExtraPool()
		u.addMember("extra", "web3", web3, 9090)
		u.expect("status of the unmonitored member", u.named(u.members("extra"), "web3").at("operating_status"), "ONLINE")
	}, web3, false, stale, stale, stale},
	{"delete monitor, other monitor needs the address", func(u *user) {
		u.do("DELETE", u.path("lbaas/healthmonitors", "shop-http"), nil)
	}, web1, true, right, right, lost},
	{"delete monitor, other user is cached as NO_MONITOR", func(u *user) {
		u.shopRow(func(row *db.Row) {
			const key = "neutron:member_status"
			row.Put("external_ids", key, strings.ReplaceAll(row.IDs()[key], "ONLINE", "NO_MONITOR"))
		})
		u.do("DELETE", u.path("lbaas/healthmonitors", "shop-http"), nil)
	}, web1, true, lost, lost, lost},
	{"delete pool, other pool needs the address", func(u *user) {
		u.do("DELETE", u.path("lbaas/pools", "shop-http"), nil)
	}, web1, true, lost, right, right},
	{"disable member, same pool has the address", func(u *user) {
		u.addMember("shop-http", "a", web3, 8080)
		u.addMember("shop-http", "b", web3, 9090)
		u.setHTTPMember("a", off)
	}, web3, true, right, lost, right},
	{"disable member, other pool has the address", func(u *user) {
		u.setHTTPMember("web1", off)
	}, web1, true, right, right, right},
	{"delete member after its port", func(u *user) {
		u.addMember("shop-http", "web3", web3, 8080)
		u.DeletePort("web3")
		u.removeMember("shop-http", "web3")
	}, web3, false, stale, stale, stale},
}

func TestMappingsByRelease(t *testing.T) {
	releases := map[string]Provider{"lab": ProviderLab, "zed": ProviderZed, "master": ProviderMaster}
	for _, c := range mappingCases {
		wanted := map[Provider]verdict{ProviderLab: c.lab, ProviderMaster: c.master, ProviderZed: c.zed}
		for name, release := range releases {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				u := start(t, Options{Seed: Lab, Provider: release})
				c.edit(u)
				got := right
				if mapped := u.shopColumn("ip_port_mappings").Has(c.address); c.needed && !mapped {
					got = lost
				} else if !c.needed && mapped {
					got = stale
				}
				u.expect("mapping", got, wanted[release])
			})
		}
	}
}

func TestLostMappingSilencesBackendUntilRestored(t *testing.T) {
	u := startLab(t)
	mapping := u.shopColumn("ip_port_mappings")[web1]
	u.removeMember("shop-http", "web1")
	u.expectAnswers(443, "[web2:8443]")
	u.expectAnswers(53, "[web1:5353]")
	u.expect("Octavia's view", u.named(u.members("shop-https"), "web1").at("operating_status"), "ONLINE")

	u.shopRow(func(row *db.Row) { row.Put("ip_port_mappings", web1, mapping) })
	u.idle()
	u.expectAnswers(443, "[web1:8443 web2:8443]")
	u.expect("probes", column(u.sb, db.ServiceMonitor, "status"), "[online online online]")

	u.shopRow(func(row *db.Row) { row.Put("ip_port_mappings", web1, row.Get("ip_port_mappings")[web2]) })
	u.idle()
	u.expectAnswers(443, "[web2:8443]")
}

func TestProbePortComesAndGoes(t *testing.T) {
	u := startLab(t)
	probePorts := func() int { return len(u.get("ports?device_owner=ovn-lb-hm:distributed").at("ports").list()) }
	u.do("DELETE", u.path("lbaas/healthmonitors", "shop-http"), nil)
	u.expect("probe ports while a monitor is left", probePorts(), 1)
	u.do("DELETE", u.path("lbaas/healthmonitors", "shop-https"), nil)
	u.expect("probe ports without monitors", probePorts(), 0)
	u.addMonitor("shop-http")
	u.expect("probe ports with a new monitor", probePorts(), 1)

	u.do("DELETE", u.path("lbaas/loadbalancers", "shop")+"?cascade=true", nil)
	u.expect("ports left", column(u.nb, db.SwitchPort, "type"), "[- - - - localnet localnet router router router router router]")
	u.expect("rows left", column(u.nb, db.Balancer, "name"), "[]")
	u.expect("pools left", u.get("lbaas/pools").at("pools"), "[]")
}

func TestIPv6AndOverlappingNetworks(t *testing.T) {
	u := startLab(t)
	u.AddNetwork("twin", netip.MustParsePrefix("10.0.0.0/24"), netip.MustParsePrefix("fd00::/64"))
	u.AddMachine("twin4", "twin", netip.MustParseAddr(web1), 80)
	u.AddMachine("twin6", "twin", netip.MustParseAddr("fd00::11"), 80)
	v4, v6 := u.id("subnets", "twin"), u.id("subnets", "twin-2")
	lb := u.do("POST", "lbaas/loadbalancers", fields{"loadbalancer": fields{
		"name": "dual", "vip_subnet_id": v4, "additional_vips": []fields{{"subnet_id": v6, "ip_address": "fd00::100"}},
	}}).at("loadbalancer", "id").String()
	pool := u.do("POST", "lbaas/pools", fields{"pool": fields{
		"name": "dual", "loadbalancer_id": lb, "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT",
	}}).at("pool", "id").String()
	u.addMonitor("dual")
	u.addMember("dual", "twin4", web1, 80)
	u.do("POST", u.members("dual"), fields{"member": fields{"address": "fd00::11", "protocol_port": 80, "subnet_id": v6}})
	u.do("POST", "lbaas/listeners", fields{"listener": fields{
		"loadbalancer_id": lb, "protocol": "TCP", "protocol_port": 80, "default_pool_id": pool,
	}})
	u.expect("answers", u.Answers("dual", 80), "[twin4:80 twin6:80]")
	u.nb.View(func(tx db.Tx) {
		row := tx.Find(db.Balancer, lb)
		u.expect("mapped addresses", row.Get("ip_port_mappings").Keys(), "[10.0.0.11 [fd00::11]]")
		u.expect("IPv6 backends", row.Get("vips")["[fd00::100]:80"], "[fd00::11]:80")
		u.expect("IPv6 member has no brackets", strings.Contains(row.IDs()["pool_"+pool], "_fd00::11:80_"+v6), true)
	})
	u.SetMachine("twin6", false)
	u.idle()
	u.expect("answers with a machine down", u.Answers("dual", 80), "[twin4:80]")
	u.expect("status", u.named("lbaas/loadbalancers", "dual").at("operating_status"), "DEGRADED")
}
