package cmd_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"ovnsight/backend/demo"
	"ovnsight/backend/model/text"
	"ovnsight/cmd"
	"ovnsight/test/cloudtest"
	"ovnsight/test/ovsdbtest"
)

// cloudEnv is a cloud, as the environment of a command.
type cloudEnv map[string]string

// answer is what a command did.
type answer struct {
	t        *testing.T
	exit     int
	out, err string
}

func (s cloudEnv) run(t *testing.T, line string, more ...string) answer {
	t.Helper()
	empty := t.TempDir()
	getenv := func(name string) string {
		if name == "HOME" || name == "OVN_RUNDIR" { // so that nothing falls back on this host's settings or sockets
			return empty
		}
		return s[name]
	}
	var out, errOut strings.Builder
	exit := cmd.Run(t.Context(), append(strings.Fields(line), more...), strings.NewReader(""), &out, &errOut, getenv)
	return answer{t, exit, out.String(), errOut.String()}
}

func (a answer) exits(code int) answer {
	a.t.Helper()
	if a.exit != code {
		a.t.Fatalf("exit %d, want %d:\n%s%s", a.exit, code, a.out, a.err)
	}
	return a
}

// has looks for each phrase in the result, with runs of spaces as one.
func (a answer) has(phrases ...string) answer {
	a.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(a.out), " "), phrase) {
			a.t.Errorf("the result lacks %q:\n%s", phrase, a.out)
		}
	}
	return a
}

func (a answer) remarks(phrase string) answer {
	a.t.Helper()
	if !strings.Contains(a.err, phrase) {
		a.t.Errorf("standard error lacks %q:\n%s", phrase, a.err)
	}
	return a
}

func (a answer) into(shape any) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.out), shape); err != nil {
		a.t.Fatalf("%v:\n%s", err, a.out)
	}
}

// column returns the first word of each row under the headings.
func (a answer) column() []string {
	var words []string
	for line := range strings.Lines(a.out) {
		words = append(words, strings.Fields(line)[0])
	}
	return words[min(1, len(words)):]
}

func savedFiles(name string) cloudEnv {
	return cloudEnv{"OVN_NB_DB": ovsdbtest.CaseFile(name, "nb"), "OVN_SB_DB": ovsdbtest.CaseFile(name, "sb")}
}

func served(nb, sb *ovsdbtest.Server) cloudEnv {
	return cloudEnv{"OVN_NB_DB": nb.Remote(), "OVN_SB_DB": sb.Remote()}
}

func demoEnv(t *testing.T, seed demo.Seed) (*demo.Cloud, cloudEnv) {
	t.Helper()
	cloud, err := demo.Start(demo.Options{Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cloud.Close)
	return cloud, cloudEnv{
		"OVN_NB_DB": cloud.NB(), "OVN_SB_DB": cloud.SB(), "OS_AUTH_URL": cloud.AuthURL(), "OS_USERNAME": demo.Admin,
		"OS_PASSWORD": demo.Password, "OS_PROJECT_NAME": demo.Project, "OS_USER_DOMAIN_ID": "default", "OS_PROJECT_DOMAIN_ID": "default",
	}
}

func (s cloudEnv) with(pairs ...string) cloudEnv {
	changed := maps.Clone(s)
	for pair := range slices.Chunk(pairs, 2) {
		changed[pair[0]] = pair[1]
	}
	return changed
}

func TestStaleSessionsAreNeverListedAsUp(t *testing.T) {
	t.Parallel()
	for _, cloud := range []cloudEnv{savedFiles("chassis-gone"), served(ovsdbtest.Case(t, "chassis-gone"))} {
		for _, cloud := range []cloudEnv{cloud, cloud.with("OVN_SB_DB", "")} {
			for _, line := range []string{"list bfd", "list bfd -o json", "show router edge", "show router edge -o json"} {
				got := cloud.run(t, line).exits(0)
				if strings.Count(got.out, "stale") < 2 || strings.Contains(got.out, " up ") || strings.Contains(got.out, `"up"`) {
					t.Errorf("%s:\n%s", line, got.out)
				}
			}
		}
		cloud.run(t, "list chassis").exits(0).has("gw1 - gone", "gw2 - gone")
	}
}

func TestListAndShowWarnOfAStalledNorthd(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "healthy")
	lines := []string{"list lbs", "list routers", "list bfd", "list chassis", "show lb 10.0.0.100", "show router edge"}
	step := func(steps int) {
		nb.Transact(t, fmt.Sprintf(`{"op":"mutate","table":"NB_Global","where":[],"mutations":[["nb_cfg","+=",%d]]}`, steps))
	}
	step(1)
	for _, line := range lines {
		if got := served(nb, sb).run(t, line).exits(0); strings.Contains(got.err, "northd") {
			t.Errorf("%s takes one step in flight for a fault: %s", line, got.err)
		}
	}
	step(2)
	for _, line := range lines {
		served(nb, sb).run(t, line).exits(0).remarks("ovn-northd is not running")
	}
	if got := served(nb, sb).with("OVN_SB_DB", "").run(t, "list lbs").exits(0); strings.Contains(got.err, "northd") {
		t.Errorf("northd is judged without the southbound database: %s", got.err)
	}
}

func TestListsPutTroubleFirstAndFilter(t *testing.T) {
	t.Parallel()
	savedFiles("uplink-down").run(t, "list bfd").exits(0).has("NOTE edge 198.51.100.38 198.51.100.1 down gw2 1000/1000/5 - edge 192.0.2.39")
	_, showcase := demoEnv(t, demo.Showcase)
	for _, test := range []struct {
		cloud cloudEnv
		line  string
		want  []string
	}{
		{savedFiles("uplink-down"), "list routers", []string{"edge", "plain", "tenant"}},
		{savedFiles("uplink-down"), "list routers --faults", []string{"edge"}},
		{savedFiles("uplink-down"), "list bfd --faults", []string{"edge"}},
		{savedFiles("healthy"), "list chassis", []string{"gw1", "gw2"}},
		{savedFiles("healthy"), "list chassis --faults", nil},
		{savedFiles("healthy"), "list lbs --faults", nil},
		{showcase, "list lbs --faults", []string{"checkout", "search", "shop"}},
		{showcase, "list lbs --project analytics", []string{"search", "dashboards"}},
		{showcase, "list bfd --project admin", []string{"edge", "edge"}},
	} {
		if got := test.cloud.run(t, test.line).exits(0).column(); !slices.Equal(got, test.want) {
			t.Errorf("%s lists %q, want %q", test.line, got, test.want)
		}
	}
}

func TestListBFDLeavesTheAPIAlone(t *testing.T) {
	t.Parallel()
	cloud, lab := demoEnv(t, demo.Lab)
	before := cloud.Requests()
	lab.run(t, "list bfd").exits(0).has("edge")
	if sent := cloud.Requests() - before; sent != 0 {
		t.Errorf("%d requests were sent", sent)
	}
}

func TestShowAsksOctaviaForItsBalancerOnce(t *testing.T) {
	t.Parallel()
	_, lab := demoEnv(t, demo.Lab)
	file := filepath.Join(t.TempDir(), "debug.log")
	lab.run(t, "show lb shop --debug", file).exits(0).has("shop-https")
	log, err := os.ReadFile(file)
	if asked := strings.Count(string(log), "loadbalancers?name=shop"); err != nil || asked != 1 {
		t.Errorf("Octavia was asked %d times (%v):\n%s", asked, err, log)
	}
}

func TestALoadBalancerGoesByItsAddressAndPort(t *testing.T) {
	t.Parallel()
	files := savedFiles("batch-port-change")
	files.run(t, "show lb 10.0.0.100:80").exits(0).has("TCP 80")
	files.run(t, "check 10.0.0.100:80").exits(2).has("mapping-missing")
	for _, command := range []string{"show lb", "check"} {
		files.run(t, command+" 10.0.0.100:81").exits(1).remarks("no load balancer at 10.0.0.100 listens on port 81")
	}
}

func TestShowSaysWhyAMemberGetsNoTraffic(t *testing.T) {
	t.Parallel()
	_, showcase := demoEnv(t, demo.Showcase)
	showcase.run(t, "show lb shop").exits(0).has("TCP 443 -> shop-https", "web1 10.0.0.11:8443 ONLINE none not sent MISSING",
		"web1 is out of rotation, although Octavia says ONLINE.", "no port mapping")
	showcase.run(t, "show lb checkout").exits(0).has("checkout3 10.20.0.23:8443 ONLINE online dropped")
	showcase.with("OVN_NB_DB", "", "OVN_SB_DB", "").run(t, "show lb shop").exits(0).has("Health unknown").remarks("--nb")

	var lb struct {
		Health   string
		Mappings []struct{ Address, Need, State, Expected string }
	}
	savedFiles("batch-port-change").run(t, "show lb 10.0.0.100 -o json").exits(0).into(&lb)
	first := lb.Mappings[0]
	if lb.Health != "down" || first.State != "missing" || first.Need != "required" || !strings.HasSuffix(first.Expected, ":10.0.0.173") {
		t.Errorf("got %+v", lb)
	}
}

func TestShowRouterListsGatewaysRoutesAndSessions(t *testing.T) {
	t.Parallel()
	savedFiles("uplink-down").run(t, "show router edge").exits(0).has("Health degraded", "ECMP on, BFD on, SNAT off",
		"ext-a 192.0.2.39/24 - gw1 gw1:2,gw2:1 ok", "0.0.0.0/0 198.51.100.1 ext-b down withdrawn", "dmz 10.0.1.1/24")
}

func TestBadInputGetsOneMessageAndExit1(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "healthy")
	nb.Transact(t, `{"op": "insert", "table": "Logical_Router", "row": {"name": "neutron-twin",
		"external_ids": ["map", [["neutron:router_name", "edge"]]]}}`)
	files, live := savedFiles("healthy"), served(nb, sb)
	nowhere := "unix:" + filepath.Join(t.TempDir(), "absent.sock")
	_, lab := demoEnv(t, demo.Lab)
	onlyAPI := lab.with("OVN_NB_DB", "", "OVN_SB_DB", "")
	for _, test := range []struct {
		cloud      cloudEnv
		line, says string
	}{
		{served(sb, nb), "check", "southbound"},
		{served(sb, nb), "check -o json", "southbound"},
		{cloudEnv{"OVN_NB_DB": files["OVN_SB_DB"], "OVN_SB_DB": files["OVN_NB_DB"]}, "check", "southbound"},
		{live.with("OVN_NB_DB", nowhere), "check", "absent.sock"},
		{live.with("OVN_SB_DB", nowhere), "check", "absent.sock"},
		{live.with("OVN_NB_DB", nowhere), "check shop", "absent.sock"},
		{live.with("OVN_SB_DB", nowhere), "list bfd", "absent.sock"},
		{live.with("OVN_NB_DB", nowhere), "show lb shop", "absent.sock"},
		{lab.with("OS_PASSWORD", "wrong"), "check", "admin"},
		{live, "check nothing", `"nothing"`},
		{live, "show lb nothing", `"nothing"`},
		{live, "check edge", "twin"},
		{live, "show router edge", "twin"},
		{live, "show lb", "one name"},
		{live, "list pools", "lbs"},
		{live, "check --code mapping-mising", "mapping-missing"},
		{live, "check --severity high", "critical"},
		{live, "list lbs -o yaml", "json"},
		{live, "list lbs --project admin", "--os-cloud"},
		{lab, "list lbs --project nobody", `"nobody"`},
		{live, "check --code snat-differs", "--os-cloud"},
		{live.with("OVN_SB_DB", ""), "check gw1", "--sb"},
		{live.with("OVN_NB_DB", ""), "check", "--nb"},
		{live.with("OVN_NB_DB", ""), "list lbs", "--nb"},
		{onlyAPI, "check", "--nb"},
		{onlyAPI, "list bfd", "--nb"},
	} {
		got := test.cloud.run(t, test.line)
		if got.exit != 1 || got.out != "" || strings.Count(got.err, "\n") != 1 || !strings.Contains(got.err, test.says) {
			t.Errorf("%s: want exit 1 and one line with %q, got %d:\n%s%s", test.line, test.says, got.exit, got.out, got.err)
		}
	}
}

func TestWithNoCloudItSaysHowToConnect(t *testing.T) {
	contexts := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(contexts, []byte("version: 1\ncontexts: {west: {cloud: w}, east: {cloud: e}}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"list lbs", "doctor"} {
		for config, phrases := range map[string][]string{"": {"--nb", "--os-cloud", "--demo"}, contexts: {"--context", "east and west"}} {
			got := cloudEnv{"OVNSIGHT_CONFIG": config}.run(t, line).exits(1)
			got.out += got.err
			got.has(phrases...)
		}
	}
}

func TestHostileNamesStayTextAndAligned(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;x\a\n\u009b\u202e"
	nb, sb := ovsdbtest.Case(t, "removed-first-gateway")
	rename := func(table, key, from, to string) {
		name, _ := json.Marshal(to)
		nb.Transact(t, `{"op": "update", "table": "`+table+`", "where": [["external_ids", "includes", ["map", [["`+key+`", "`+from+`"]]]]],
			"row": {"external_ids": ["map", [["`+key+`", `+string(name)+`]]]}}`)
	}
	rename("Logical_Router", "neutron:router_name", "edge", hostile)
	rename("Logical_Router", "neutron:router_name", "plain", "路由器")
	rename("Logical_Switch", "neutron:network_name", "ext-a", hostile)
	nb.Stop()
	cloud := cloudEnv{"OVN_NB_DB": nb.File(), "OVN_SB_DB": sb.File()}
	for _, line := range [][]string{{"list routers"}, {"list bfd"}, {"check"}, {"show router", hostile}, {"check", hostile}} {
		for _, format := range []string{" -o table", " -o json"} {
			got := cloud.run(t, line[0]+format, line[1:]...)
			raw := strings.ContainsFunc(strings.ReplaceAll(got.out+got.err, "\n", ""), text.Unsafe)
			if raw || !strings.Contains(got.out, `\u202e`) || strings.Contains(got.out, "x\\a\n") {
				t.Errorf("%s%s:\n%q\n%q", line[0], format, got.out, got.err)
			}
		}
	}
	starts := map[int]bool{}
	for line := range strings.Lines(cloud.run(t, "list routers").exits(0).has("路由器").out) {
		name, _, _ := strings.Cut(line, " "+strings.Fields(line)[1]+" ")
		starts[ansi.StringWidth(name)] = true
	}
	if len(starts) != 1 {
		t.Errorf("the second column starts at %v", starts)
	}
}

func TestJSONHasNoNullListAndIsInTheManual(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/reference/scripting.md")
	if err != nil {
		t.Fatal(err)
	}
	var walk func(line, key string, value any)
	walk = func(line, key string, value any) {
		switch value := value.(type) {
		case nil:
			if !slices.Contains([]string{"monitor", "last_change", "chassis_seconds"}, key) { // none is a list
				t.Errorf("%s: %s is null", line, key)
			}
		case []any:
			for _, item := range value {
				walk(line, key, item)
			}
		case map[string]any:
			for key, item := range value {
				if !strings.Contains(string(manual), "`"+key+"`") {
					t.Errorf("%s: docs/reference/scripting.md lacks %s", line, key)
				}
				walk(line, key, item)
			}
		}
	}
	_, showcase := demoEnv(t, demo.Showcase)
	empty := cloudEnv{"OVN_NB_DB": ovsdbtest.EmptyFile(t, ovsdbtest.CaseSchema(t, "nb"))}
	lists := []string{"list lbs", "list routers", "list bfd", "list chassis", "check --code gateway-leftover", "check --list-rules"}
	for _, test := range []struct {
		cloud cloudEnv
		lines []string
	}{
		{showcase, append(lists[:4:4], "show lb shop", "show lb dashboards", "find vpn", "find 192.0.2.1", "find shop", "show router infra", "show router edge", "show router tenant")},
		{savedFiles("chassis-gone"), append(lists[:4:4], "check", "show lb 10.0.0.100")},
		{empty, lists},
	} {
		for _, line := range test.lines {
			var value any
			test.cloud.run(t, line+" -o json").into(&value)
			walk(line, "", value)
		}
	}
}

func TestAFaultNamesThePortThatItBlames(t *testing.T) {
	t.Parallel()
	saved := cloudtest.Load(t, ovsdbtest.CaseFile("member-port-blocked", "nb"), ovsdbtest.CaseFile("member-port-blocked", "sb"))
	id := saved.Snapshot(cloudtest.Start).Balancers[0].ID
	live := served(ovsdbtest.Case(t, "member-port-blocked"))
	for name, site := range map[string]cloudEnv{"files": savedFiles("member-port-blocked"), "near": live, "whole": live.with("OVNSIGHT_LOAD_ALL", "1")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site.run(t, "show lb", string(id)).exits(0).has("rule of port web1 lets in TCP 9090")
			site.run(t, "check", string(id)).exits(2).has("rule of port web2 lets in TCP 9090")
		})
	}
}
