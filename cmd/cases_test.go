package cmd_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Several of these clouds hold more than the fault that they were saved for, and each is listed.
func TestEveryBrokenPathGetsItsVerdict(t *testing.T) {
	t.Parallel()
	const (
		closed80  = "critical listener-unreachable: no client can reach TCP 80"
		closedDNS = "critical listener-unreachable: no client can reach UDP 53"
	)
	for name, want := range map[string]struct {
		findings []string
		remedy   string
	}{
		"security-groups": {[]string{
			closedDNS, "warning floating-ip-closed: 192.0.2.100 admits no outside client on TCP 80",
			"warning member-admits-fewer: on TCP 80, 10.0.0.11:8080 admits fewer clients than 10.0.0.12:8080",
		}, "openstack security group rule create"},
		"member-port-blocked": {[]string{closed80, closedDNS}, "9090"},
		"member-unrouted": {[]string{
			closed80, closedDNS, "critical member-cannot-answer: 10.0.0.101: 10.0.3.11:8080 gets connections, and cannot answer",
		}, ""},
		"member-off": {[]string{
			"critical member-cannot-answer: 10.0.0.101: 10.0.0.13:8080 gets connections, and cannot answer", "warning chassis-down: gw2",
		}, "openstack port show"},
		"member-port-virtual":       {[]string{"critical member-cannot-answer: 10.0.0.11:5353"}, "allowed address pairs"},
		"vip-port-deleted":          {[]string{"critical vip-port-replaced: 10.0.0.100", "warning floating-ip-released: 192.0.2.100"}, "another address"},
		"next-vip-port-answers-arp": {[]string{"critical vip-port-answers-arp: 10.0.0.100"}, "ovnsight lb resync"},
		"provider-vip-off-router":   {[]string{"critical lb-detached: 192.0.2.101"}, "ovn-nbctl lr-lb-add"},
		"balancer-unattached":       {[]string{"critical lb-detached: TCP row"}, " -- ls-lb-add"},
		"mac-binding-stale":         {[]string{"critical mac-binding-stale: plain: it has an old MAC for 192.0.2.100"}, "ovn-sbctl destroy MAC_Binding"},
		"redirect-bridged-geneve":   {[]string{"critical gateway-redirect-bridged: tenant"}, "options redirect-type"},
		"route-to-nowhere":          {[]string{"critical route-next-hop-missing: plain"}, "destination=128.0.0.0/1"},
		"router-port-missing": {[]string{
			"critical listener-no-backend: UDP 53 has no member left",
			"critical member-no-port: 10.0.0.101", "critical router-port-missing: plain",
		}, ""},
		"healthy": {}, "next-healthy": {}, "zed-healthy": {}, "floating-ip-ecmp": {}, "interconnect": {}, "chassis-drained": {}, "night": {},
	} {
		t.Run(name, func(t *testing.T) {
			found := savedFiles(name).run(t, "check -o json").exits(2 * min(1, len(want.findings))).finds(want.findings...).Findings
			if len(found) > 0 && !strings.Contains(found[0].Remedy, want.remedy) {
				t.Errorf("the remedy is %q, want %q in it", found[0].Remedy, want.remedy)
			}
		})
	}
}

type standing struct{ ID, Name, Health, Summary string }

func TestListsShowAndCheckAgreeOnEverySavedCloud(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob("../test/cases/*/nb.db.gz")
	if len(files) == 0 {
		t.Fatal("found no saved cloud")
	}
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		t.Run(name, func(t *testing.T) {
			var lists struct{ LoadBalancers, Routers []standing }
			saved := savedFiles(name)
			saved.run(t, "list lbs -o json").exits(0).into(&lists)
			saved.run(t, "list routers -o json").exits(0).into(&lists)
			report := saved.run(t, "check -o json").report()
			for kind, objects := range map[string][]standing{"lb": lists.LoadBalancers, "router": lists.Routers} {
				for _, listed := range objects {
					if troubled := listed.Health == "down" || listed.Health == "degraded"; troubled != warnsOf(t, saved, report, listed.ID) {
						t.Errorf("list says %v, and check %+v", listed, report.Findings)
					}
				}
				if len(objects) == 0 {
					continue
				}
				var shown standing
				saved.run(t, "show -o json", kind, objects[0].ID).exits(0).into(&shown)
				if shown != objects[0] {
					t.Errorf("of the worst, list says %v, and show %v", objects[0], shown)
				}
			}
		})
	}
}

// warnsOf asks about the object itself only where a finding of another may stand for one of its own.
func warnsOf(t *testing.T, saved cloudEnv, report checkReport, id string) bool {
	t.Helper()
	hidden := false
	for _, finding := range report.Findings {
		if finding.Owner == id && finding.Severity != "info" {
			return true
		}
		hidden = hidden || finding.Hides > 0
	}
	return hidden && saved.run(t, "check", id).exit == 2
}

func TestShowSaysWhoCanReachALoadBalancer(t *testing.T) {
	t.Parallel()
	saved := savedFiles("security-groups")
	saved.run(t, "show lb 10.0.0.100").exits(0).has("WHO CAN REACH IT", "10.0.0.0/24; 10.0.2.0/24, through some members only", "everyone", "no one")
	var shown struct {
		Clients []struct {
			Address, Reachable string
			Port               int
			Always, Sometimes  []string
		}
	}
	saved.run(t, "show lb 10.0.0.100 -o json").into(&shown)
	if inside := shown.Clients[0]; inside.Port != 80 || !slices.Equal(inside.Always, []string{"10.0.0.0/24"}) || !slices.Equal(inside.Sometimes, []string{"10.0.2.0/24"}) {
		t.Errorf("from inside: %+v", inside)
	}
	if outside := shown.Clients[1]; outside.Address != "192.0.2.100" || outside.Reachable != "no" {
		t.Errorf("from outside: %+v", outside)
	}
	savedFiles("balancer-unattached").run(t, "list lbs").has("down")
}
