package reach

import (
	"net/netip"
	"strings"
	"testing"

	"go4.org/netipx"
)

type twoSets struct{ Cloud }

func (twoSets) AddressSet(name string) *netipx.IPSet {
	return map[string]*netipx.IPSet{"near": ranges{netipx.MustParseIPRange("10.0.0.0-10.0.0.255")}.set(), "empty": {}}[name]
}

// testMatch tests TCP from 10.0.0.5 to 10.0.1.9:80, on its way to port vm of group web.
func testMatch(match string) (truth, string) {
	packet := Packet{netip.MustParseAddrPort("10.0.0.5:50000"), netip.MustParseAddrPort("10.0.1.9:80"), TCP}
	input := &matchInput{walk: &walk{cloud: twoSets{}}, header: header{Packet: packet}, out: matchPort{"vm", []string{"web"}}}
	return ParseMatch(match).test(input), input.whyUnreadable
}

var matches = map[truth][]string{
	yes: {
		"1", "!0", "ip", "ip4 && tcp", "outport == @web && ip4 && ip4.src == $near && tcp && tcp.dst >= 80 && tcp.dst <= 90",
		`outport == "vm"`, `outport == {"other", @web}`, "tcp.dst == {22, 80,}", "tcp.dst == {22 80}", "tcp.dst != {22, 443}", "80 == tcp.dst",
		"79 < tcp.dst < 81", "90 >= tcp.dst >= 80", "!(81 <= tcp.dst <= 90)", "tcp.dst == 0x50/0xfff0", "ip.proto == 6", "eth.type == 0x800",
		"ip4.src == 10.0.0.0/255.255.255.0", "ip4.src == 10.0.0.77/24", "ip4.src == 0.0.0.0/0", "ip4.dst != $near", "ip4.src != $empty",
		"ip4.src == {10.9.9.9, $near}", "udp || tcp", "(udp || tcp) && ip4 // a comment", "ip4/* here too */&&tcp", "!ip.is_frag",
		"!(tcp.dst == 22 || ip4.src == 10.0.0.6)", "tcp || ct.est",
	},
	no: {
		"0", "ip6", "udp", "icmp", "arp", "inport == @web", "outport == @db", "tcp.dst < 80", "tcp.dst > 80", "tcp.dst != {22, 80}",
		"udp.dst != 53", "!(udp.dst == 53)", "ip6.src != fd00::/64", "ip6.src == ::/0", "ip4.src == $empty", "ip4.src != {10.9.9.9, $near}",
		"!(79 < tcp.dst < 81)", "icmp4.type == 8", "outport == @db && ct_mark == 1", "udp.length == 8", "udp && ip4.src == $missing",
	},
	maybe: {
		"", "ct.est", "outport == @web && reg0[3] == 1", "tcp.flags == 2", `is_chassis_resident("vm")`, "eth.src == fa:16:3e:00:00:01",
		"ip4.src == $missing", "ip4.src == 10.0.0.0/255.0.255.0", "ip4.src < 10.0.0.9",
		// OVN refuses these.
		"ip4 && tcp || udp", "outport == @web && tcp || udp", "outport == @web && ", "!udp", "ip.proto != 17", `outport != "x"`, "!tcp.dst == 22", "tcp.dst == 65536", "tcp.dst == 080", "tcp.dst ==",
		"tcp.dst < {90, 91}", "1 < tcp.dst > 0", "(ip4", "ip4)", "ip4 tcp", "ip4.src == fd00::1", "tcp.dst == {}", "tcp.dst == {80", `outport == "vm`,
		"ip4 /* open", "ip4 & tcp", "2", strings.Repeat("(", 1<<16) + "ip4" + strings.Repeat(")", 1<<16),
	},
}

func TestAMatchHoldsFailsOrCannotBeRead(t *testing.T) {
	for want, list := range matches {
		for _, match := range list {
			if got, whyUnreadable := testMatch(match); got != want || (got == maybe && whyUnreadable == "") {
				t.Errorf("%.80q gives %d (%s), want %d", match, got, whyUnreadable, want)
			}
		}
	}
}

func FuzzMatch(f *testing.F) {
	for _, list := range matches {
		for _, match := range list {
			f.Add(match[:min(len(match), 300)])
		}
	}
	f.Fuzz(func(t *testing.T, match string) {
		got, whyUnreadable := testMatch(match)
		if got == maybe && whyUnreadable == "" {
			t.Error("unreadable without a reason")
		}
		if _, err := parse(match); err != nil || strings.Count(match, "(") >= deepestMatch {
			return
		}
		if twice, _ := testMatch("!(!(" + match + "\n))"); twice != got && strings.Count(match, "(") < deepestMatch-2 {
			t.Errorf("%d, and negated twice %d", got, twice)
		}
		// Anchored must never let a rule off that could match another port.
		anchored := "outport == @db && " + match
		if other, _ := testMatch(anchored); !Anchored("db", Ingress, anchored) || other == yes {
			t.Errorf("%q matches a port outside its group", anchored)
		}
	})
}

func TestRulesAreWordedAsTheirSecurityGroupHasThem(t *testing.T) {
	for match, want := range map[string]string{
		"ip4":                   "all IPv4 from anywhere",
		"ip4 && ip.proto == 47": "IP protocol 47 from anywhere",
		"ip4 && ip4.src == 0.0.0.0/0 && udp && udp.dst == 53":                    "UDP 53 from anywhere",
		"ip4 && ip4.src == 10.0.0.0/24 && tcp && tcp.dst >= 80 && tcp.dst <= 90": "TCP 80-90 from 10.0.0.0/24",
		"ip6 && ip6.src == $pg_b_ip6 && icmp6 && icmp6.type == 128":              "ICMP type 128 from group PG_B",
		"ip4 && ip4.src != 10.0.0.1":                                             "outport == @pg_a && ip4 && ip4.src != 10.0.0.1",
		"ip4 && tcp.src == 80":                                                   "outport == @pg_a && ip4 && tcp.src == 80",
	} {
		rule := Rule{Group: "pg_a", Direction: Ingress, Match: ParseMatch("outport == @pg_a && " + match)}
		if got := rule.Describe(strings.ToUpper); got != want {
			t.Errorf("%s is %q, want %q", match, got, want)
		}
	}
}
