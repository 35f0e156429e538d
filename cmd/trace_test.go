package cmd_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/repo"
)

type traced struct {
	Verdict, Summary string
	Branches         []struct {
		Verdict, Member string
		Cause           struct{ Reason, Row, Command string }
	}
}

// traces runs a trace, and wants "VERDICT", or "VERDICT REASON" for some branch's cause, with the exit code that goes with it.
func (s cloudEnv) traces(t *testing.T, words, want string) (result traced) {
	t.Helper()
	verdict, reason, _ := strings.Cut(want, " ")
	answer := s.run(t, "trace -o json "+words)
	if answer.out == "" {
		t.Errorf("trace %s: %s", words, answer.err)
		return result
	}
	answer.into(&result)
	explained := reason == ""
	for _, branch := range result.Branches {
		explained = explained || branch.Cause.Reason == reason
	}
	if code := map[string]int{"unknown": 1, "partial": 2, "dropped": 2}[verdict]; result.Verdict != verdict || !explained || answer.exit != code {
		t.Errorf("trace %s: want %s, got exit %d and %+v", words, want, answer.exit, result)
	}
	return result
}

func TestTracesAgreeWithTheSavedConnections(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile(repo.Path("test", "cases", "security-groups", "flows.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	flows := strings.Split(strings.TrimSpace(string(table)), "\n")
	if len(flows) != 32 {
		t.Fatalf("%d flows", len(flows))
	}
	for _, flow := range flows {
		fields := strings.Fields(strings.Replace(flow, "outside", "192.0.2.1", 1))
		savedFiles("security-groups").traces(t, fields[0]+" "+fields[1], fields[2])
	}
}

func TestATraceNamesTheFaultOfEachSavedCloud(t *testing.T) {
	t.Parallel()
	for _, test := range [][3]string{
		{"shared-ip-delete", "client 10.0.0.100:443", "delivered"},
		{"batch-port-change", "client 10.0.0.100:80", "dropped no-backend"},
		{"member-port-blocked", "client 10.0.0.100:80", "dropped ingress-blocked"},
		{"member-unrouted", "client 10.0.0.101:80", "partial no-route"},
		{"member-off", "client 10.0.0.101:80", "dropped port-unbound"},
		{"member-port-virtual", "client web1:8080", "dropped virtual-unclaimed"},
		{"vip-port-deleted", "client 10.0.0.100:80", "dropped vip-answered"},
		{"vip-port-deleted", "192.0.2.1 192.0.2.100:80", "delivered"},
		{"next-vip-port-answers-arp", "client 10.0.0.100:80", "dropped vip-answered"},
		{"provider-vip-off-router", "192.0.2.1 192.0.2.101:80", "dropped balancer-detached"},
		{"balancer-unattached", "client 10.0.0.100:80", "dropped balancer-detached"},
		{"mac-binding-stale", "far 192.0.2.100:80", "dropped stale-mac"},
		{"mac-binding-stale", "far 192.0.2.103:8080", "delivered"},
		{"redirect-bridged-geneve", "client 192.0.2.1:8080", "dropped gateway-bridged"},
		{"redirect-bridged-geneve", "192.0.2.1 192.0.2.103:8080", "dropped gateway-bridged"},
		{"route-to-nowhere", "vm1 203.0.113.1:80", "dropped next-hop-missing"},
		{"route-to-nowhere", "203.0.113.1 192.0.2.112:8080", "dropped next-hop-missing"},
		{"router-port-missing", "192.0.2.1 192.0.2.112:8080", "dropped router-port-missing"},
		{"shared-peer-down", "vm1 203.0.113.1:80", "dropped peer-down"},
		{"shared-peer-down", "dmz1 203.0.113.1:80", "delivered"},
		{"floating-ip-ecmp", "192.0.2.1 192.0.2.111:8080", "delivered"},
		{"security-groups", "client 192.0.2.113:8080", "delivered"},
		{"security-groups", "web3 192.0.2.113:8080", "unknown unseen"},
		{"security-groups", "203.0.113.5 192.0.2.51", "delivered"},
		{"security-groups", "203.0.113.5 192.0.2.51:22", "dropped not-forwarded"},
		{"chassis-gone", "client 10.0.0.100:80", "dropped port-unbound"},
		{"port-security-off", "client web1:8080", "delivered"},
	} {
		t.Run(test[0], func(t *testing.T) { savedFiles(test[0]).traces(t, test[1], test[2]) })
	}
}

// changed serves the cloud with strict groups after an ovn-nbctl command, in which {name} stands for an object's name in OVN.
func changed(t *testing.T, command ...string) cloudEnv {
	t.Helper()
	nb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("security-groups", "nb"))
	nbctl := func(args ...string) string {
		return ovsdbtest.Run(t, "ovn-nbctl", append([]string{"--db=" + nb.Remote()}, args...)...)
	}
	for i, word := range command {
		before, rest, _ := strings.Cut(word, "{")
		name, after, found := strings.Cut(rest, "}")
		if table, is := map[string][2]string{"app": {"Logical_Switch", "network"}, "office": {"Logical_Switch", "network"}, "tenant": {"Logical_Router", "router"}}[name]; found {
			if !is {
				table = [2]string{"Logical_Switch_Port", "port"}
			}
			command[i] = before + nbctl("--bare", "--columns=name", "find", table[0], fmt.Sprintf(`external_ids:"neutron:%s_name"=%s`, table[1], name)) + after
		}
	}
	nbctl(command...)
	return cloudEnv{"OVN_NB_DB": nb.Remote(), "OVN_SB_DB": ovsdbtest.CaseFile("security-groups", "sb")}
}

func TestATraceFollowsWhatOperatorsAdd(t *testing.T) {
	t.Parallel()
	group := regexp.MustCompile(`pg_967c78\w+`).FindString(string(ovsdbtest.ReadDatabase(t, ovsdbtest.CaseFile("security-groups", "nb")))) // the clients'
	for name, test := range map[string]struct {
		command string
		wants   map[string]string
	}{
		"an ACL that cannot be read touches only its own branches": {
			`acl-add|{app}|to-lport|2000|outport == "{web1}" && ct_mark == 1|drop`,
			map[string]string{"client 10.0.0.100:443": "unknown unreadable-rule", "client web2:8443": "delivered", "client web2:1": "dropped"},
		},
		"and none if it is outranked": {"acl-add|{app}|to-lport|10|nonsense ((|drop", map[string]string{"client web2:8443": "delivered"}},
		"a group's ACL without an anchor holds for the whole switch": {
			"acl-add|" + group + "|to-lport|2000|tcp.dst == 8443|reject", map[string]string{"web1 web2:8443": "dropped ingress-blocked"},
		},
		"later packets are judged by the member's port": {
			"acl-add|" + group + "|from-lport|2000|inport == @" + group + " && tcp.dst == 8443|drop", map[string]string{"client 10.0.0.100:443": "dropped egress-blocked"},
		},
		"a policy that cannot be read": {
			"lr-policy-add|{tenant}|10|pkt.mark == 1 && tcp|drop", map[string]string{"desk web2:8443": "unknown unreadable-policy", "client web2:8443": "delivered"},
		},
		"a port type that is not known": {"set|Logical_Switch_Port|{web2}|type=vtep", map[string]string{"client web2:8443": "unknown unknown-port-type"}},
		"a disabled port":               {"lsp-set-enabled|{web3}|disabled", map[string]string{"client web3:8080": "dropped port-disabled"}},
		"a disabled router":             {"set|Logical_Router|{tenant}|enabled=false", map[string]string{"desk web2:8443": "dropped router-disabled"}},
		"a row off one network": {
			"clear|Logical_Switch|{office}|load_balancer", map[string]string{"desk 10.0.0.100:443": "dropped balancer-detached", "client 10.0.0.100:443": "delivered"},
		},
		"a routing loop": {
			"lr-add|other|--|lrp-add|other|back|02:00:00:00:00:01|10.0.0.254/24|--|lsp-add|{app}|peer|--|" +
				"set|Logical_Switch_Port|peer|type=router|addresses=router|options:router-port=back|--|" +
				"lr-route-add|other|172.16.0.0/16|10.0.0.1|--|lr-route-add|{tenant}|172.16.0.0/16|10.0.0.254",
			map[string]string{"client 172.16.0.1": "dropped routing-loop"},
		},
		"a port forwarding": {
			"lb-add|pf-floatingip-1-tcp|192.0.2.120:2222|10.0.0.13:8080|tcp|--|lr-lb-add|{tenant}|pf-floatingip-1-tcp",
			map[string]string{"203.0.113.5 192.0.2.120:2222": "delivered", "203.0.113.5 192.0.2.120:22": "dropped"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			cloud := changed(t, strings.Split(test.command, "|")...)
			for words, want := range test.wants {
				for _, branch := range cloud.traces(t, words, want).Branches {
					if strings.HasPrefix(branch.Cause.Reason, "unreadable") && branch.Cause.Row == "" {
						t.Errorf("trace %s names no row", words)
					}
				}
			}
		})
	}
}

func TestALowerTierDecidesUnlessItPasses(t *testing.T) {
	t.Parallel()
	nb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("security-groups", "nb"))
	cloud := savedFiles("security-groups").with("OVN_NB_DB", nb.Remote())
	add := func(fields string) { // the installed ovn-nbctl may be older than tiers
		nb.Transact(t, `{"op":"insert","table":"ACL","uuid-name":"acl","row":{"direction":"to-lport","priority":3000,`+fields+`}},
			{"op":"mutate","table":"Logical_Switch","where":[],"mutations":[["acls","insert",["named-uuid","acl"]]]}`)
	}
	add(`"tier":1,"action":"drop","match":"tcp.dst == 8443"`)
	cloud.traces(t, "client web2:8443", "delivered")
	add(`"action":"pass","match":"tcp.dst != 50000"`)
	cloud.traces(t, "client web2:8443", "dropped ingress-blocked")
	cloud.traces(t, "client web2:1", "delivered")
}

func TestATraceResolvesItsEndsFromWhereItStarts(t *testing.T) {
	t.Parallel()
	// Another tenant gets a port with web3's name and web2's address.
	cloud := changed(t, "ls-add", "neutron-far", "--", "lsp-add", "neutron-far", "namesake", "--", "lsp-set-addresses", "namesake", "02:00:00:00:00:02 10.0.0.12",
		"--", "set", "Logical_Switch_Port", "namesake", `external_ids:"neutron:port_name"=web3`)
	cloud.traces(t, "client web3:8080", "delivered")
	cloud.traces(t, "client namesake:8443", "dropped elsewhere")
	cloud.traces(t, "10.0.0.12 web1:8443 --via app", "delivered")
	cloud.traces(t, "10.0.0.77 web1:8080 --via app", "delivered")
	cloud.traces(t, "10.0.0.100 web1:8080", "delivered")
	cloud.traces(t, "203.0.113.5 web2:8443", "dropped no-floating-ip")
	cloud.run(t, "trace 10.0.0.12 web1:8443").exits(1).remarks("is ambiguous").remarks("port web2, 10.0.0.12 on app").remarks("namesake")
}

func TestATraceShowsEachHopAndTheCure(t *testing.T) {
	t.Parallel()
	savedFiles("security-groups").run(t, "trace desk 10.0.0.100:80").exits(2).has(
		"member 10.0.0.11:8080 probe online", "No security group rule of port web1 lets in TCP 8080 from 10.0.2.5",
		"openstack security group rule create --ingress --protocol tcp --dst-port 8080 --remote-ip 10.0.2.5/32 cb2938cf-",
		"TCP 8080 from 10.0.2.0/24", "reply by tenant, as 10.0.0.100, reaches desk", "PARTIAL: dropped on 1 of 2 ways")
	savedFiles("shared-peer-down").run(t, "trace dmz1 203.0.113.1").exits(0).has(
		"BFD with 192.0.2.1 is down", "leaves by ext-b for 198.51.100.1", "the outside needs a route back to 10.0.1.11")
	savedFiles("member-port-virtual").run(t, "trace client 10.0.0.100:80").exits(0).has("so it gets no connections: port web1 is virtual")
	_, lab := demoEnv(t, demo.Lab)
	lab.run(t, "trace client shop:80").exits(0).has("to shop (10.0.0.100), TCP 80", "group open")
	lab.run(t, "trace client 10.0.0.100:53/udp").exits(0).has("load balancer shop")
	lab.with("OS_PASSWORD", "wrong").run(t, "trace client 10.0.0.100:80").exits(0).remarks("OpenStack's names are missing")
}

func TestWithoutTheSouthboundDatabaseNoProbeIsTrusted(t *testing.T) {
	t.Parallel()
	north := cloudEnv{"OVN_NB_DB": ovsdbtest.CaseFile("security-groups", "nb")}
	north.traces(t, "client 10.0.0.100:80", "unknown unseen")
	north.traces(t, "client web2:9090", "dropped ingress-blocked")
}

func TestATracesBadInputGetsAClearError(t *testing.T) {
	t.Parallel()
	for words, want := range map[string]string{
		"client":                     "needs FROM and TO",
		"nobody web1":                `no port or load balancer matches "nobody"`,
		"client nobody:80":           `no port or load balancer matches "nobody"`,
		"client [fd00::1]:80":        "the address families are mixed",
		"fd00::1 web1":               "the address families are mixed",
		"client web1:0":              "from 1 to 65535",
		"client web1:65536":          "from 1 to 65535",
		"client web1:http":           "from 1 to 65535",
		"client web1:80/gre":         "give tcp, udp, sctp or icmp",
		"client web1:80/icmp":        "ICMP has no ports",
		"client web1/udp":            "udp needs a port",
		"client :80":                 "names no destination",
		"client 224.0.0.1":           "not a unicast address",
		"client client":              "both ends are 10.0.0.5",
		"10.0.0.77 web1":             "in a subnet of app",
		"8.8.8.8 9.9.9.9":            "ext-a and ext-b; name one with --via",
		"8.8.8.8 web3 --via nowhere": `no network matches "nowhere"`,
		"client web3 --via ext-a":    "leave --via out",
	} {
		if answer := savedFiles("security-groups").run(t, "trace "+words).exits(1).remarks(want); answer.out != "" {
			t.Errorf("trace %s printed %s", words, answer.out)
		}
	}
	cloudEnv{"OVN_SB_DB": ovsdbtest.CaseFile("healthy", "sb")}.run(t, "trace client web1").exits(1).remarks("give --nb")
}
