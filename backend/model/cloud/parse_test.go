package cloud

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/api"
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
		if got, ok := parseMember(word); !ok || got != (parsedMember{"m", netip.MustParseAddrPort(want.address), want.subnet, ""}) {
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
		form   valueForm
	}{
		"p:10.0.0.2":      {"10.0.0.2", formOctavia},
		"p:[fd00::2]":     {"fd00::2", formOctavia},
		"p:fd00::2":       {"fd00::2", formOctavia},
		"p:10.0.0.2:az1":  {"10.0.0.2", formOVN},
		"p:[fd00::2]:az1": {"fd00::2", formOVN},
		"p":               {"invalid IP", formBare},
		"p:":              {"invalid IP", formMalformed},
		"p:None":          {"invalid IP", formMalformed},
	} {
		if got, form := parseMappingValue(value); got.Port != "p" || got.Source.String() != want.source || form != want.form {
			t.Errorf("%s: got %+v in form %d", value, got, form)
		}
	}
}

func TestARowWithEveryKey(t *testing.T) {
	p := parseRow(&row.LoadBalancer{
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
	if len(p.problems) > 0 || p.origin != OVNProvider || p.owner != "lb" || p.protocol != api.TCP || p.enabled {
		t.Errorf("got %+v", p)
	}
	vip := func(address string, role VIPRole) VIP { return VIP{Address: netip.MustParseAddr(address), Role: role} }
	if !slices.Equal(p.vips, []VIP{
		vip("10.0.0.100", MainVIP), vip("fd00::100", AdditionalVIP), vip("10.0.1.100", AdditionalVIP),
		vip("192.0.2.1", FloatingVIP), vip("192.0.2.2", FloatingVIP),
	}) {
		t.Errorf("VIPs: %v", p.vips)
	}
	if got := slices.Concat(p.networks, p.routers, p.monitors); !slices.Equal(got, []api.ID{"a", "b", "r1", "r2", "hm"}) {
		t.Errorf("references: %v", got)
	}
	if !slices.Equal(p.listeners, []parsedListener{{"a", 80, "p", true}, {"b", 81, "", false}, {"c", 82, "q", true}}) {
		t.Errorf("listeners: %v", p.listeners)
	}
	if len(p.pools) != 2 || p.pools[0].members[0].cached != api.Offline || p.pools[1].enabled || len(p.pools[1].members) > 0 {
		t.Errorf("pools: %v", p.pools)
	}
	if len(p.frontends) != 3 || len(p.frontends[0].backends) != 2 || p.frontends[2].backends[0].String() != "[fd00::5]:8080" {
		t.Errorf("frontends: %v", p.frontends)
	}
}

func TestOnlyOctaviasRowsAreOctavias(t *testing.T) {
	for want, ids := range map[Origin]map[string]string{
		OVNProvider:    {"neutron:vip": "10.0.0.1", "ls_refs": "{}"},
		PortForwarding: {"neutron:vip": "10.0.0.1", "neutron:device_owner": "port_forwarding_plugin"},
		NotOpenStack:   {"pool_p": "junk"},
	} {
		if p := parseRow(&row.LoadBalancer{Name: "n", ExternalIDs: ids}); p.origin != want || len(p.problems) > 0 {
			t.Errorf("%v: %s, %q", ids, p.origin, p.problems)
		}
	}
}

func TestABadStringSpoilsOnlyItself(t *testing.T) {
	p := parseRow(&row.LoadBalancer{Name: "lb", VIPs: map[string]string{"10.0.0.1:80": "junk,10.0.0.5:80"}, ExternalIDs: map[string]string{
		"neutron:vip": "10.0.0.1", "ls_refs": "[", "listener_a": "http:pool_p", "pool_p": "junk,member_m_10.0.0.5:80_s",
	}})
	if len(p.problems) != 4 || len(p.pools[0].members) != 1 || len(p.frontends[0].backends) != 1 {
		t.Errorf("got %+v", p)
	}
}

func TestHealthCheckRows(t *testing.T) {
	check := parseCheck(&row.HealthCheck{
		VIP: "[fd00::100]:80", Options: map[string]string{"interval": "9", "timeout": "None"},
		ExternalIDs: map[string]string{"octavia:healthmonitor": "hm", "octavia:pool_id": "p:D"},
	})
	if check.VIP.String() != "[fd00::100]:80" || check.Pool != "p" || check.Monitor != "hm" ||
		check.Timing != (api.Timing{Delay: 9, Timeout: 3, RetriesUp: 1, RetriesDown: 1}) || !slices.Equal(check.BadOptions, []string{"timeout"}) {
		t.Errorf("got %+v", check)
	}
	for _, vip := range []string{"", "203.0.113.7"} {
		if got := parseCheck(&row.HealthCheck{VIP: vip}).VIP; got.IsValid() {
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
		spelled := fmt.Sprintf("member_%s_%s:%d_%s", string(member.id), member.address.Addr(), member.address.Port(), string(member.subnet))
		if again, _ := parseMember(spelled); again != member || !member.address.IsValid() {
			t.Errorf("%q reads as %+v, and that as %+v", word, member, again)
		}
	})
}

func FuzzMappingValue(f *testing.F) {
	f.Add("p:[fd00::2]:az")
	f.Add("p:10.0.0.2")
	f.Fuzz(func(t *testing.T, value string) {
		if target, form := parseMappingValue(value); form == formOctavia {
			if again, _ := parseMappingValue(target.Value()); again != target || strings.ContainsFunc(target.Source.String(), text.Unsafe) {
				t.Errorf("%q reads as %+v, and that as %+v", value, target, again)
			}
		}
	})
}
