package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/demo/db"
)

func (u *user) names(path, collection string) []string {
	var names []string
	for path != "<nil>" {
		page := u.get(path)
		for _, item := range page.at(collection).list() {
			names = append(names, item.at("name").String())
		}
		path = page.at(collection+"_links", 0, "href").String()
	}
	return names
}

func TestLabSeed(t *testing.T) {
	u := startLab(t)
	u.expect("routers", u.names("routers", "routers"), "[edge plain tenant]")
	u.expect("networks", u.names("networks", "networks"), "[ext-a ext-b app dmz]")
	u.expect("pools", u.names("lbaas/pools", "pools"), "[shop-http shop-https shop-dns]")
	u.expect("probes", column(u.sb, db.ServiceMonitor, "status"), "[online online online online]")
	u.expectSessions("[up up]")
	u.expectAnswers(80, "[web1:8080 web2:8080]")
	tree := u.get(u.path("lbaas/loadbalancers", "shop") + "/status").String()
	u.expect("anything pending or in error", strings.Contains(tree, "PENDING") || strings.Contains(tree, "ERROR"), false)
	u.expect("writes", u.Writes(), 0)
}

func TestShowcase(t *testing.T) {
	u := start(t, Options{})
	u.expect("load balancers", len(u.names("lbaas/loadbalancers?provisioning_status=ACTIVE", "loadbalancers")), 12)
	u.expect("degraded", u.names("lbaas/loadbalancers?operating_status=DEGRADED", "loadbalancers"), "[search]")
	u.expect("routers", len(u.names("routers", "routers")), 12)
	u.expect("active gateways", u.hosts(), "map[gw1:4 gw2:4 gw3:4 gw4:3]")
	u.expectAnswers(443, "[web2:8443]")
	u.expect("search", u.Answers("search", 9200), "[search1:9200 search2:9200 search4:9200]")
	u.expect("staging", u.Answers("checkout-staging", 443), "[stage1:8443 stage2:8443]")
	u.expect("mail", u.Answers("mail", 25), "[]")

	u.set("loadbalancer", "dashboards", fields{"description": "amphora"})
	u.expect("amphora after an edit", u.named("lbaas/loadbalancers", "dashboards").at("provisioning_status"), "ACTIVE")
}

func TestShowcaseUplinkFlaps(t *testing.T) {
	t.Parallel()
	u := start(t, Options{})
	changed := make(chan struct{}, 1)
	u.sb.Watch(changed)
	for _, down := range []int{1, 0} {
		for strings.Count(strings.Join(column(u.sb, db.BFD, "status"), " "), "down") != down {
			select {
			case <-changed:
			case <-time.After(30 * time.Second):
				t.Fatalf("never %d sessions down", down)
			}
		}
	}
}

func TestPagesAndFilters(t *testing.T) {
	u := start(t, Options{Seed: Lab, Tenants: 3, PageSize: 2})
	u.expect("first page", len(u.get("routers").at("routers").list()), 2)
	u.expect("routers", u.names("routers", "routers"), "[edge plain tenant tenant-1 tenant-2 tenant-3]")
	u.expect("tenant", u.Answers("tenant-2", 80), "[tenant-2-vm1:8080 tenant-2-vm2:8080]")
	u.expect("shop's pools", u.names("lbaas/pools?loadbalancer_id="+u.id("lbaas/loadbalancers", "shop"), "pools"),
		"[shop-http shop-https shop-dns]")
	u.expect("a pool's monitor", u.names("lbaas/healthmonitors?pool_id="+u.id("lbaas/pools", "shop-http"), "healthmonitors"),
		"[shop-http]")
	u.expect("repeated filter", u.names("ports?name=web1&name=web3&fields=name", "ports"), "[web1 web3]")
	u.expect("external networks", u.names("networks?router:external=True", "networks"), "[ext-a ext-b ext-tenants]")
	u.expect("by address",
		u.names("ports?fixed_ips=ip_address=192.168.0.11&fixed_ips=subnet_id="+u.id("subnets", "tenant-3"), "ports"), "[tenant-3-vm1]")
	u.expect("unknown filter", u.get("ports?colour=red").status, 400)
}

func TestReaderAndTokens(t *testing.T) {
	u := start(t, Options{Seed: Lab, Tenants: 1})
	u.expect("projects", u.names("v3/projects", "projects"), "[admin guest tenant-1]")
	u.expect("wrong password", u.logIn(Reader, "wrong"), 401)
	u.expect("no token", u.get("routers").status, 401)
	u.expect("right password", u.logIn(Reader, Password), 201)
	u.expect("all projects", u.get("v3/projects").status, 403)
	u.expect("own projects", u.names("v3/auth/projects", "projects"), "[admin]")
	u.expect("load balancers", u.names("lbaas/loadbalancers", "loadbalancers"), "[shop]")
	u.expect("physical network", u.named("networks", "ext-a").at("provider:physical_network"), nil)
	u.act("remove", "403 PolicyNotAuthorized", u.gateway("ext-b"))
	refusal := u.call("DELETE", u.path("lbaas/pools", "shop-http"), nil)
	u.expect("write to Octavia", refusal.status, 403)
	u.expect("request id", strings.HasPrefix(refusal.header.Get("X-Openstack-Request-Id"), "req-"), true)
	u.expect("writes", u.Writes(), 2)
	u.ExpireTokens()
	u.expect("expired token", u.get("routers").status, 401)
}

func TestInjectedFaults(t *testing.T) {
	const before, after = "[web1:8080 web2:8080]", "[web1:8080 web2:8080 web3:8080]"
	for _, c := range []struct {
		fault                     Fault
		status                    int
		answers, member, balancer string
	}{
		{Fault{Status: 500}, 500, before, "<nil>", "ACTIVE"},
		{Fault{Status: 504, Applied: true}, 504, after, "ACTIVE", "ACTIVE"},
		{Fault{Hang: true}, 0, before, "<nil>", "ACTIVE"},
		{Fault{Hang: true, Applied: true}, 0, after, "ACTIVE", "ACTIVE"},
		{Fault{Stick: "PENDING_UPDATE"}, 201, before, "PENDING_UPDATE", "PENDING_UPDATE"},
		{Fault{Stick: "PENDING_UPDATE", Applied: true}, 201, after, "PENDING_UPDATE", "PENDING_UPDATE"},
		{Fault{Stick: "ERROR"}, 201, before, "ERROR", "ACTIVE"},
		{Fault{Stick: "ERROR", Applied: true}, 201, after, "ERROR", "ACTIVE"},
	} {
		u := startLab(t)
		c.fault.Method, c.fault.PathContains = "POST", "/members"
		u.Inject(c.fault)
		members, patience := u.members("shop-http"), 20*time.Second
		if c.fault.Hang {
			patience = 500 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		r, err := u.try(ctx, "POST", members, fields{"member": member("web3", web3, 8080)})
		cancel()
		u.idle()
		got := []any{
			errors.Is(err, context.DeadlineExceeded), r.status, u.Answers("shop", 80),
			u.get(members).at("members", 2, "provisioning_status"), u.named("lbaas/loadbalancers", "shop").at("provisioning_status"),
		}
		u.expect(fmt.Sprintf("%+v", c.fault), got, []any{c.fault.Hang, c.status, c.answers, c.member, c.balancer})
	}
}

func TestCloseEndsHungRequests(t *testing.T) {
	u := startLab(t)
	u.Inject(Fault{Hang: true})
	seen, failed := u.Requests(), make(chan error)
	go func() {
		_, err := u.try(t.Context(), "GET", "routers", nil)
		failed <- err
	}()
	for u.Requests() == seen {
		u.idle()
	}
	u.Close()
	if <-failed == nil {
		t.Error("the hung request was answered")
	}
}

func TestPacedCloudSettles(t *testing.T) {
	u := start(t, Options{Seed: Lab, Pace: 5 * time.Millisecond})
	u.addMember("shop-http", "web3", web3, 7)
	u.expectAnswers(80, "[web1:8080 web2:8080]")
	u.act("add", "200", u.gateway("ext-b"))
	u.expectSessions("[up up up]")
}

func BenchmarkStart(b *testing.B) {
	for name, seed := range map[string]Seed{"showcase": Showcase, "lab": Lab} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				cloud, err := Start(Options{Seed: seed})
				if err != nil {
					b.Fatal(err)
				}
				cloud.Close()
			}
		})
	}
}
