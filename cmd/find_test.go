package cmd_test

import (
	"strings"
	"testing"

	"ovnsight/backend/demo"
)

type foundPort struct {
	ID, Name, MAC string
	Device        string `json:"device_id"`
	Network       string `json:"network_name"`
	Uses          []struct {
		Role  string
		Owner struct{ Name string }
	} `json:"used_by"`
}

func (s cloudEnv) ports(t *testing.T, word string) []foundPort {
	t.Helper()
	var found struct{ Ports []foundPort }
	s.run(t, "find -o json", word).exits(0).into(&found)
	return found.Ports
}

func TestEveryWordForAPortFindsIt(t *testing.T) {
	t.Parallel()
	_, showcase := demoEnv(t, demo.Showcase)
	vpn := showcase.ports(t, "vpn")[0]
	bare := strings.ReplaceAll(vpn.MAC, ":", "")
	var router struct {
		FloatingIPs []struct{ ID, Address string } `json:"floating_ips"`
	}
	showcase.run(t, "show router infra -o json").exits(0).into(&router)
	floating := router.FloatingIPs[0]
	for _, word := range []string{
		"10.30.0.4", "10.30.0.4:443", "VP", vpn.ID, vpn.ID[:8], vpn.Device, floating.Address, floating.ID,
		strings.ToUpper(vpn.MAC), bare[:4] + "." + bare[4:8] + "." + bare[8:],
	} {
		if ports := showcase.ports(t, word); len(ports) != 1 || ports[0].ID != vpn.ID {
			t.Errorf("%s finds %+v, want vpn alone", word, ports)
		}
	}
	showcase.run(t, "find 10.30.0.4").exits(0).has("Port vpn", "Network infra", "Router infra", "Group vpn in: ICMP from anywhere in: TCP 443",
		"floating IP "+floating.Address+" to 10.30.0.4", "next hop of router infra's route to 172.16.0.0/16")
	showcase.run(t, "show router infra").exits(0).has("floating IP "+floating.Address+" 10.30.0.4", ":2222/tcp 10.30.0.5:22", "10.30.0.0/24")
}

func TestFindKeepsTenantsWithOneAddressApart(t *testing.T) {
	t.Parallel()
	_, showcase := demoEnv(t, demo.Showcase)
	users := map[string]string{}
	for _, port := range showcase.ports(t, "10.20.0.100") {
		for _, use := range port.Uses {
			if use.Role == "vip" {
				users[port.Network] += use.Owner.Name
			}
		}
	}
	if len(users) != 2 || users["payments-prod"] != "checkout" || users["payments-staging"] != "checkout-staging" {
		t.Errorf("the VIPs by network are %v", users)
	}
}

func TestFindSaysWhatItCouldNotSee(t *testing.T) {
	t.Parallel()
	savedFiles("vip-port-deleted").run(t, "find 10.0.0.100").exits(0).has("Port newvm", "VIP 10.0.0.100 of load balancer")
	files := savedFiles("healthy")
	files.run(t, "find 192.0.2.1").exits(0).has("No port has it", "next hop of router edge")
	files.run(t, "find 10.0.0.77").exits(1).remarks("no port has 10.0.0.77, and nothing uses it; it is in a subnet of app")
	files.run(t, "find", "").exits(1).remarks("nothing matches")
	files.run(t, "find").exits(1).remarks("needs one address")

	_, lab := demoEnv(t, demo.Lab)
	member := lab.with("OVN_NB_DB", "", "OVN_SB_DB", "")
	if found := member.run(t, "find 10.0.0.11").exits(0).has("member web1 10.0.0.11:8080 of load balancer shop"); strings.Contains(found.out, "no port") {
		t.Errorf("without OVN, a port is called missing:\n%s", found.out)
	}
	member.run(t, "find web3").exits(1).remarks("give --nb")
}
