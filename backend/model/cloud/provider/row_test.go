package provider

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

func TestMemberStrings(t *testing.T) {
	for word, want := range map[string]struct {
		address string
		subnet  api.ID
	}{
		"member_m_10.0.0.5:80_s":    {"10.0.0.5:80", "s"},
		"member_m_10.0.0.5:80":      {"10.0.0.5:80", ""},
		"member_m_10.0.0.5:80_":     {"10.0.0.5:80", ""},
		"member_m_10.0.0.5:80_None": {"10.0.0.5:80", ""},
		"member_m_fd00::5:80_s":     {"[fd00::5]:80", "s"},
		"member_m_FD00:0::5:80:443": {"[fd00::5:80]:443", ""},
	} {
		if got, ok := parseMember(word); !ok || got != (Member{"m", netip.MustParseAddrPort(want.address), want.subnet, ""}) {
			t.Errorf("%s: got %+v, %t", word, got, ok)
		}
	}
	for _, word := range []string{
		"", "member_", "member_m", "member__10.0.0.5:80", "m_10.0.0.5:80", "member_m_10.0.0.5", "member_m_10.0.0.5:65536",
		"member_m_web:80", "member_m_fe80::1%\x1b:80",
	} {
		if got, ok := parseMember(word); ok {
			t.Errorf("%q reads as %+v", word, got)
		}
	}
}

func TestMappingValues(t *testing.T) {
	for value, want := range map[string]struct {
		source string
		form   Form
	}{
		"p:10.0.0.2":      {"10.0.0.2", FormOctavia},
		"p:[fd00::2]":     {"fd00::2", FormOctavia},
		"p:fd00::2":       {"fd00::2", FormOctavia},
		"p:10.0.0.2:az1":  {"10.0.0.2", FormOVN},
		"p:[fd00::2]:az1": {"fd00::2", FormOVN},
		"p":               {"invalid IP", FormBare},
		"p:":              {"invalid IP", FormMalformed},
		"p:None":          {"invalid IP", FormMalformed},
	} {
		if got, form := ParseMapping(value); got.Port != "p" || got.Source.String() != want.source || form != want.form {
			t.Errorf("%s: got %+v in form %d", value, got, form)
		}
	}
}

func TestARowWithEveryKey(t *testing.T) {
	p := Parse(&row.LoadBalancer{
		Name: "lb",
		VIPs: map[string]string{"10.0.0.100:80": "10.0.0.5:8080,10.0.0.6:8080", "[fd00::100]:80": "[fd00::5]:8080", "10.0.0.100:81": ""},
		ExternalIDs: map[string]string{
			"enabled": "False", "neutron:vip": "10.0.0.100", "neutron:vip_fip": "192.0.2.1",
			"neutron:additional_vips": "fd00::100,10.0.1.100", "neutron:additional_vip_fips": "192.0.2.2",
			"ls_refs": `{"neutron-b": 1, "neutron-a": 2}`, "lr_ref": "neutron-r1, neutron-r2",
			"octavia:healthmonitors": `["hm"]`, "neutron:member_status": `{"m": "OFFLINE"}`,
			"listener_a": "80:pool_p", "listener_b:D": "81:", "listener_c": "82:pool_q:D",
			"pool_p": "member_m_10.0.0.5:8080_s", "pool_q:D": "",
		},
	})
	if len(p.Problems) > 0 || p.Origin != cloud.OVNProvider || p.Owner != "lb" || p.Protocol() != api.TCP || p.Enabled {
		t.Errorf("got %+v", p)
	}
	vip := func(address string, role cloud.VIPRole) cloud.VIP {
		return cloud.VIP{Address: netip.MustParseAddr(address), Role: role}
	}
	if !slices.Equal(p.VIPs, []cloud.VIP{
		vip("10.0.0.100", cloud.MainVIP), vip("fd00::100", cloud.AdditionalVIP), vip("10.0.1.100", cloud.AdditionalVIP),
		vip("192.0.2.1", cloud.FloatingVIP), vip("192.0.2.2", cloud.FloatingVIP),
	}) {
		t.Errorf("VIPs: %v", p.VIPs)
	}
	if got := slices.Concat(p.Networks, p.Routers, p.Monitors); !slices.Equal(got, []api.ID{"a", "b", "r1", "r2", "hm"}) {
		t.Errorf("references: %v", got)
	}
	if !slices.Equal(p.Listeners, []Listener{{"a", 80, "p", true}, {"b", 81, "", false}, {"c", 82, "q", true}}) {
		t.Errorf("listeners: %v", p.Listeners)
	}
	if len(p.Pools) != 2 || p.Pools[0].Members[0].Cached != api.Offline || p.Pools[1].Enabled || len(p.Pools[1].Members) > 0 {
		t.Errorf("pools: %v", p.Pools)
	}
	if len(p.Frontends) != 3 || len(p.Frontends[0].Backends) != 2 || p.Frontends[2].Backends[0].String() != "[fd00::5]:8080" {
		t.Errorf("frontends: %v", p.Frontends)
	}
}

func TestOnlyOctaviasRowsAreOctavias(t *testing.T) {
	for want, ids := range map[cloud.Origin]map[string]string{
		cloud.OVNProvider:    {"neutron:vip": "10.0.0.1", "ls_refs": "{}"},
		cloud.PortForwarding: {"neutron:vip": "10.0.0.1", "neutron:device_owner": "port_forwarding_plugin"},
		cloud.NotOpenStack:   {"pool_p": "junk"},
	} {
		if p := Parse(&row.LoadBalancer{Name: "n", ExternalIDs: ids}); p.Origin != want || len(p.Problems) > 0 {
			t.Errorf("%v: %s, %q", ids, p.Origin, p.Problems)
		}
	}
}

func TestABadStringSpoilsOnlyItself(t *testing.T) {
	p := Parse(&row.LoadBalancer{Name: "lb", VIPs: map[string]string{"10.0.0.1:80": "junk,10.0.0.5:80"}, ExternalIDs: map[string]string{
		"neutron:vip": "10.0.0.1", "ls_refs": "[", "listener_a": "http:pool_p", "pool_p": "junk,member_m_10.0.0.5:80_s",
	}})
	if len(p.Problems) != 4 || len(p.Pools[0].Members) != 1 || len(p.Frontends[0].Backends) != 1 {
		t.Errorf("got %+v", p)
	}
}

func TestHealthCheckRows(t *testing.T) {
	check := ParseCheck(&row.HealthCheck{
		VIP: "[fd00::100]:80", Options: map[string]string{"interval": "9", "timeout": "None"},
		ExternalIDs: row.CheckIDs{Monitor: "hm", Pool: "p:D"},
	})
	if check.VIP.String() != "[fd00::100]:80" || check.Pool != "p" || check.Monitor != "hm" ||
		check.Timing != (api.Timing{Delay: 9, Timeout: 3, RetriesUp: 1, RetriesDown: 1}) || !slices.Equal(check.BadOptions, []string{"timeout"}) {
		t.Errorf("got %+v", check)
	}
	for _, vip := range []string{"", "203.0.113.7"} {
		if got := ParseCheck(&row.HealthCheck{VIP: vip}).VIP; got.IsValid() {
			t.Errorf("%q reads as %s", vip, got)
		}
	}
}

func FuzzMemberString(f *testing.F) {
	f.Add("member_m_fd00::5:80_s")
	f.Add("member_m_10.0.0.5:80")
	f.Fuzz(func(t *testing.T, word string) {
		member, ok := parseMember(word)
		if !ok {
			return
		}
		spelled := fmt.Sprintf("member_%s_%s:%d_%s", string(member.ID), member.Address.Addr(), member.Address.Port(), string(member.Subnet))
		if again, _ := parseMember(spelled); again != member || !member.Address.IsValid() {
			t.Errorf("%q reads as %+v, and that as %+v", word, member, again)
		}
	})
}

func FuzzMappingValue(f *testing.F) {
	f.Add("p:[fd00::2]:az")
	f.Add("p:10.0.0.2")
	f.Fuzz(func(t *testing.T, value string) {
		if target, form := ParseMapping(value); form == FormOctavia {
			if again, _ := ParseMapping(target.Value()); again != target || strings.ContainsFunc(target.Source.String(), text.Unsafe) {
				t.Errorf("%q reads as %+v, and that as %+v", value, target, again)
			}
		}
	})
}
