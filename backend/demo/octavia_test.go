package demo

import (
	"strings"
	"testing"
	"time"

	"ovnsight/backend/demo/db"
)

var quirks = map[string]func(u *user){
	"a disabled member comes back at the next rebuild": func(u *user) {
		u.setHTTPMember("web1", off)
		u.expectAnswers(80, "[web2:8080]")
		u.expect("status", u.named(u.members("shop-http"), "web1").at("operating_status"), "ERROR")
		u.set("listener", "shop-https", on)
		u.expectAnswers(80, "[web1:8080 web2:8080]")
	},
	"an enabled member stays out until a rebuild": func(u *user) {
		u.setHTTPMember("web1", off)
		u.setHTTPMember("web1", on)
		u.expectAnswers(80, "[web2:8080]")
		u.set("listener", "shop-http", on)
		u.expectAnswers(80, "[web1:8080 web2:8080]")
	},
	"disabling a load balancer acts backwards": func(u *user) {
		u.set("loadbalancer", "shop", off)
		u.expectAnswers(80, "[web1:8080 web2:8080]")
		u.set("loadbalancer", "shop", on)
		u.expectAnswers(80, "[]")
		u.set("listener", "shop-http", on)
		u.expectAnswers(80, "[web1:8080 web2:8080]")
		u.expectAnswers(53, "[]")
	},
	"the old check stays when the default pool changes": func(u *user) {
		u.set("listener", "shop-http", fields{"default_pool_id": u.do("POST", "lbaas/pools", fields{"pool": fields{
			"name": "new", "loadbalancer_id": u.id("lbaas/loadbalancers", "shop"), "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT",
		}}).at("pool", "id").value})
		u.addMember("new", "web3", web3, 7)
		u.expect("backends", u.shopColumn("vips")["10.0.0.100:80"], web3+":7")
		u.expect("checks", column(u.nb, db.HealthCheck, "vip"), "[10.0.0.100:443 10.0.0.100:80]")
		u.expectAnswers(80, "[]")
	},
	"a renamed member is NO_MONITOR": func(u *user) {
		u.setHTTPMember("web1", fields{"name": "first"})
		u.expect("status", u.named(u.members("shop-http"), "first").at("operating_status"), "NO_MONITOR")
	},
	"session persistence fails alone, and cannot be cleared": func(u *user) {
		u.set("pool", "shop-http", fields{"session_persistence": fields{"type": "SOURCE_IP"}})
		u.expect("status", u.named("lbaas/pools", "shop-http").at("provisioning_status"), "ERROR")
		u.set("pool", "shop-http", fields{"session_persistence": nil, "admin_state_up": true})
		u.expect("options", u.shopColumn("options"), "map[affinity_timeout:None]")
	},
	"a member's edit beside a disabled listener never ends": func(u *user) {
		u.set("listener", "shop-https", off)
		u.addMember("shop-http", "web3", web3, 8080)
		u.expectAnswers(80, "[web1:8080 web2:8080 web3:8080]")
		u.expect("status", u.named("lbaas/loadbalancers", "shop").at("provisioning_status"), "PENDING_UPDATE")
		u.expect("enabling", u.call("PUT", u.path("lbaas/listeners", "shop-https"), fields{"listener": on}).status, 409)
	},
	"clearing the default pool never ends": func(u *user) {
		u.set("listener", "shop-dns", fields{"default_pool_id": nil})
		u.expectAnswers(53, "[]")
		u.expect("status", u.named("lbaas/loadbalancers", "shop").at("provisioning_status"), "PENDING_UPDATE")
	},
	"renaming a pool leaves its listener pending": func(u *user) {
		u.set("pool", "shop-dns", fields{"name": "dns"})
		u.expect("listener", u.named("lbaas/listeners", "shop-dns").at("provisioning_status"), "PENDING_UPDATE")
		u.expect("load balancer", u.named("lbaas/loadbalancers", "shop").at("provisioning_status"), "ACTIVE")
	},
	"a pool that is created disabled is never served": func(u *user) {
		u.addExtraService()
		u.do("DELETE", u.path("lbaas/pools", "extra"), nil)
		u.do("POST", "lbaas/pools", fields{"pool": fields{
			"name": "late", "listener_id": u.id("lbaas/listeners", "extra"), "protocol": "TCP",
			"lb_algorithm": "SOURCE_IP_PORT", "admin_state_up": false,
		}})
		u.set("pool", "late", on)
		u.addMember("late", "web3", web3, 8080)
		u.expectAnswers(81, "[]")
	},
	"a protocol's row goes with its last listener and pool": func(u *user) {
		u.do("DELETE", u.path("lbaas/pools", "shop-dns"), nil)
		u.expect("rows", column(u.nb, db.Balancer, "protocol"), "[tcp udp]")
		u.do("DELETE", u.path("lbaas/listeners", "shop-dns"), nil)
		u.expect("rows", column(u.nb, db.Balancer, "protocol"), "[tcp]")
	},
}

func TestQuirks(t *testing.T) {
	for name, scenario := range quirks {
		t.Run(name, func(t *testing.T) { scenario(startLab(t)) })
	}
}

func TestTheNewestProviderDisablesALoadBalancer(t *testing.T) {
	u := start(t, Options{Seed: Lab, Provider: ProviderMaster})
	u.set("loadbalancer", "shop", off)
	u.expectAnswers(80, "[]")
}

func TestLimits(t *testing.T) {
	u := startLab(t)
	shop, members := u.id("lbaas/loadbalancers", "shop"), u.members("shop-http")
	listener := func(protocol string) fields {
		return fields{"listener": fields{"loadbalancer_id": shop, "protocol": protocol, "protocol_port": 80}}
	}
	for _, c := range []struct {
		method, path string
		body         fields
		status       int
		message      string
	}{
		{"PUT", u.path(members, "web1"), fields{"member": fields{"protocol_port": 1}}, 400, "Unknown attribute"},
		{"POST", members, fields{"member": member("", web1, 8080)}, 409, "already using ip"},
		{"POST", members, fields{"member": member("", "web1", 8080)}, 400, "IPv4 or IPv6"},
		{"POST", members, fields{"member": member("", web3, 65536)}, 400, "lower or equal to 65535"},
		{"POST", members, fields{"member": member("", "fd00::1", 80)}, 501, "mixing"},
		{"POST", members, fields{"member": member("", "10.9.9.9", 80)}, 501, "Subnet is required"},
		{"POST", "lbaas/listeners", listener("HTTP"), 501, "HTTP"},
		{"POST", "lbaas/listeners", listener("TCP"), 409, "Another"},
		{"POST", "lbaas/pools", fields{"pool": fields{
			"loadbalancer_id": shop, "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN",
		}}, 501, "algorithm"},
		{"POST", "lbaas/healthmonitors", fields{"healthmonitor": fields{
			"pool_id": u.id("lbaas/pools", "shop-dns"), "type": "HTTP", "delay": 1, "timeout": 1, "max_retries": 1,
		}}, 501, "health monitor type"},
		{"DELETE", "lbaas/loadbalancers/" + shop, nil, 400, "it has children"},
		{"GET", u.members("shop-dns") + "/" + u.id(members, "web1"), nil, 404, "not found"},
	} {
		if r := u.call(c.method, c.path, c.body); r.status != c.status || !strings.Contains(r.at("faultstring").String(), c.message) {
			t.Errorf("%s %s %v: got %d %v, want %d %q", c.method, c.path, c.body, r.status, r, c.status, c.message)
		}
	}
	u.expect("status after refusals", u.named("lbaas/loadbalancers", "shop").at("provisioning_status"), "ACTIVE")
}

func TestPendingLoadBalancerIsImmutable(t *testing.T) {
	u := start(t, Options{Seed: Lab, Pace: time.Hour})
	created := u.call("POST", u.members("shop-http"), fields{"member": member("web3", web3, 8080)})
	u.expect("new member", created.at("member", "provisioning_status"), "PENDING_CREATE")
	refused := u.call("DELETE", u.path(u.members("shop-https"), "web1"), nil)
	u.expect("second write", refused.status, 409)
	u.expect("reason", strings.Contains(refused.String(), "is immutable"), true)
}
