package cmd_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/demo"
	"ovnsight/backend/model/cloud"
	"ovnsight/test/cloudtest"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/repo"
)

// comparison runs commands on their objects' neighbourhoods and on the whole cloud.
type comparison struct{ near, all atomic.Int32 }

// clocks matches what depends on the time, or on the link's speed, which makes a note or a risk of the round trip.
var clocks = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+\S*|"\w+_seconds": [\d.]+|(?m:^(.*round trip.*|Risks|Notes|)\n)`)

var everyCloud = flag.Bool("every-cloud", false, "compare the commands' output on every saved cloud and three random ones, and not on a sample")

// The tests of package near compare the model on every saved cloud. These are enough to compare the commands on.
var sampledClouds = []string{"healthy", "floating-ip-ecmp"}

func (c *comparison) run(t *testing.T, site cloudEnv, line string) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "log")
	near := site.run(t, line, "--debug", log)
	c.all.Add(1)
	if logged(log, "loading the whole cloud") {
		return
	}
	c.near.Add(1)
	whole := site.with("OVNSIGHT_LOAD_ALL", "1").run(t, line)
	if got, want := clocks.ReplaceAllString(near.out, ""), clocks.ReplaceAllString(whole.out, ""); got != want || near.exit != whole.exit {
		t.Errorf("%s: exit %d for the neighbourhood and %d for the whole cloud; first difference:\n%s\n%s", line, near.exit, whole.exit,
			firstDifference(got, want), near.err)
	}
}

// runAll runs each check beside the other commands, since it waits.
func (c *comparison) runAll(t *testing.T, site cloudEnv, lines []string) {
	var checks sync.WaitGroup
	for _, line := range lines {
		if strings.HasPrefix(line, "check") {
			checks.Go(func() { c.run(t, site, line) })
		} else {
			c.run(t, site, line)
		}
	}
	checks.Wait()
}

func logged(path, words string) bool {
	content, _ := os.ReadFile(path)
	return strings.Contains(string(content), words)
}

func firstDifference(got, want string) string {
	a, b := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return fmt.Sprintf("%s\nnear:  %s\nwhole: %s", strings.Join(a[max(0, i-4):i], "\n"), a[i], b[i])
		}
	}
	return ""
}

// wantMostlyNear keeps the comparisons from passing because everything was loaded after all.
func (c *comparison) wantMostlyNear(t *testing.T) {
	t.Cleanup(func() {
		t.Logf("%d of %d commands were answered from a neighbourhood", c.near.Load(), c.all.Load())
		if c.near.Load() < c.all.Load()/2 {
			t.Error("too few were")
		}
	})
}

// linesAbout lists the commands about some objects of a cloud.
func linesAbout(balancers []*cloud.Balancer, routers []*cloud.Router, ports []*cloud.Port) (lines []string) {
	if len(balancers) > 0 {
		lines = append(lines, "check -o json "+string(balancers[0].ID))
	}
	lines = append(lines, "check -o json "+string(routers[0].ID))
	for _, lb := range balancers {
		lines = append(lines, "show lb -o json "+string(lb.ID), "repair --dry-run "+lb.ID.Short())
	}
	for _, router := range routers {
		lines = append(lines, "show router -o json "+string(router.Name))
	}
	for i, port := range ports {
		targets := []string{"203.0.113.9:443", string(ports[(i+1)%len(ports)].ID) + ":8080"}
		if len(balancers) > 0 {
			targets = append(targets, string(balancers[i%len(balancers)].ID)+":80")
		}
		for _, router := range routers {
			for _, ip := range router.FloatingIPs {
				targets = append(targets, ip.Address.String()+":80")
			}
		}
		lines = append(lines, "trace -o json "+string(port.ID)+" "+targets[i%len(targets)])
		address := port.Addresses[0].String()
		lines = append(lines, []string{
			"find -o json " + address, "find -o json " + string(port.ID), "trace -o json " + address + " " + targets[1], "find -o json " + port.MAC.String(),
		}[i%2*2:][:2]...)
	}
	for _, router := range routers {
		for _, ip := range router.FloatingIPs[:min(len(router.FloatingIPs), 1)] {
			lines = append(lines, "find -o json "+ip.Address.String(), "trace -o json 203.0.113.9 "+ip.Address.String()+":80")
		}
	}
	return lines
}

func machines(snapshot *cloud.Snapshot) []*cloud.Port {
	ports := slices.DeleteFunc(slices.Collect(snapshot.Ports()), func(port *cloud.Port) bool { return port.Type != "" || len(port.Addresses) == 0 })
	slices.SortFunc(ports, func(a, b *cloud.Port) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return ports
}

func TestANeighbourhoodAnswersAsEachSavedCloudDoes(t *testing.T) {
	t.Parallel()
	var c comparison
	c.wantMostlyNear(t)
	files, _ := filepath.Glob(repo.Path("test", "cases", "*", "nb.db.gz"))
	// Most of the time goes in waiting, as check does before it reports a fault.
	var cases errgroup.Group
	cases.SetLimit(8)
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		if !*everyCloud && !slices.Contains(sampledClouds, name) {
			continue
		}
		run := func(t *testing.T) {
			snapshot := cloudtest.Load(t, file, ovsdbtest.CaseFile(name, "sb")).Snapshot(cloudtest.Start)
			site, ports := served(ovsdbtest.Case(t, name)), machines(snapshot)
			c.runAll(t, site, linesAbout(snapshot.Balancers, snapshot.Routers, ports[:min(len(ports), 3)]))
		}
		cases.Go(func() error { t.Run(name, run); return nil })
	}
	_ = cases.Wait()
}

// harms break one row each.
var harms = map[string][]string{
	"Logical_Switch_Port":         {`"row": {"enabled": false}`, `"row": {"addresses": "unknown"}`, `"row": {"type": "virtual"}`},
	"Logical_Switch":              {`"row": {"load_balancer": ["set", []]}`},
	"Logical_Router":              {`"row": {"load_balancer": ["set", []]}`, `"row": {"static_routes": ["set", []]}`, `"row": {"enabled": false}`},
	"Logical_Router_Port":         {`"row": {"gateway_chassis": ["set", []]}`, `"row": {"external_ids": ["map", []]}`},
	"Logical_Router_Static_Route": {`"row": {"bfd": ["set", []]}`, `"row": {"nexthop": "100.64.0.12"}`},
	"Load_Balancer":               {`"row": {"ip_port_mappings": ["map", []]}`, `"row": {"health_check": ["set", []]}`},
	"Port_Group":                  {`"row": {"acls": ["set", []]}`},
	"ACL":                         {`"row": {"action": "drop"}`},
	"NAT":                         {`"row": {"external_ip": "100.64.128.1"}`},
}

func TestANeighbourhoodAnswersAsARandomCloudDoes(t *testing.T) {
	t.Parallel()
	const tenants = 20 // enough for the external networks not to be fetched whole
	nbFile, sbFile := cloudtest.Generate(t, tenants)
	var c comparison
	c.wantMostlyNear(t)
	for seed := range map[bool]uint64{false: 1, true: 3}[*everyCloud] {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, nb, sb := rand.New(rand.NewPCG(seed, 0)), ovsdbtest.Serve(t, nbFile), ovsdbtest.Serve(t, sbFile)
			for _, table := range slices.Sorted(maps.Keys(harms)) {
				ids := regexp.MustCompile(`[0-9a-f-]{36}`).FindAllString(nb.Transact(t, `{"op": "select", "table": "`+table+`", "where": [], "columns": ["_uuid"]}`), -1)
				slices.Sort(ids)
				for range 1 + len(ids)/12 {
					nb.Transact(t, fmt.Sprintf(`{"op": "update", "table": %q, "where": [["_uuid", "==", ["uuid", %q]]], %s}`,
						table, ids[random.IntN(len(ids))], harms[table][random.IntN(len(harms[table]))]))
				}
			}
			snapshot := cloudtest.Load(t, nb.File(), sb.File()).Snapshot(cloudtest.Start)
			ports := machines(snapshot)
			random.Shuffle(len(ports), func(i, k int) { ports[i], ports[k] = ports[k], ports[i] })
			some := int(seed) * 5
			c.runAll(t, served(nb, sb), linesAbout(snapshot.Balancers[some:some+5], snapshot.Routers[some:some+5], ports[:8]))
		})
	}
}

func TestANeighbourhoodAnswersAsTheWholeCloudDoesWithOpenStack(t *testing.T) {
	t.Parallel()
	var c comparison
	c.wantMostlyNear(t)
	embedded, site := demoEnv(t, demo.Lab)
	embedded.AddNetwork("isle", netip.MustParsePrefix("10.7.0.0/24"))
	embedded.AddMachine("far", "isle", netip.MustParsePrefix("10.7.0.9/32").Addr(), 8080)
	for _, line := range []string{
		"show lb shop", "show lb nothing", "show router nothing", "check nothing", "trace web3 nothing:80", "show router edge", "show router tenant", "check shop -o json", "check tenant -o json", "check gw1",
		"trace web3 shop:80", "member remove shop-http web1 --dry-run", "member add shop-http 10.7.0.9:8080 --subnet isle --dry-run",
		"pool set-port shop-http 9090 --dry-run", "listener delete 443 --dry-run", "bfd set-timers edge --min-tx 300 --dry-run",
	} {
		c.run(t, site, line)
	}
}

func TestAMistakeDoesNotLoadTheWholeCloud(t *testing.T) {
	t.Parallel()
	_, site := demoEnv(t, demo.Lab)
	for _, line := range []string{
		"show lb shpo", "show router egde", "check shpo", "trace web3 shpo:80", "trace web3 shop:eighty", "repair shpo --yes", "lb delete shpo --yes",
		"member remove shop-htp web1 --yes", "member remove shop-http wbe1 --yes", "member add shop-http 10.99.0.1:80 --yes",
		"pool set-port shop-http 99999 --dry-run", "listener delete 444 --dry-run", "bfd set-timers egde --min-tx 300 --yes",
		"bfd set-timers edge --min-tx soon --yes",
	} {
		log := filepath.Join(t.TempDir(), "log")
		got, want := site.run(t, line, "--debug", log).exits(1), site.with("OVNSIGHT_LOAD_ALL", "1").run(t, line)
		if logged(log, "loading the whole cloud") {
			t.Errorf("%s loaded the whole cloud", line)
		}
		// Only the whole cloud knows all of OVN's names.
		gotWords, _, _ := strings.Cut(got.err, "(known:")
		wantWords, _, _ := strings.Cut(want.err, "(known:")
		if gotWords != wantWords {
			t.Errorf("%s says %q, and on the whole cloud %q", line, got.err, want.err)
		}
	}
}

func TestAnotherSystemsObjectsAreFoundOnAServerAsInItsFiles(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "healthy")
	ids := regexp.MustCompile(`[0-9a-f-]{36}`).FindAllString(nb.Transact(t, `
		{"op": "insert", "table": "Load_Balancer", "uuid-name": "lb", "row": {"name": "Service_default/dns", "vips": ["map", [["172.30.0.10:53", "10.128.0.5:53"]]]}},
		{"op": "insert", "table": "Logical_Router", "row": {"name": "ovn_cluster_router", "load_balancer": ["named-uuid", "lb"]}}`), -1)
	files := cloudEnv{"OVN_NB_DB": nb.File(), "OVN_SB_DB": sb.File()}
	for _, line := range []string{
		"show lb Service_default/dns", "show lb " + ids[0], "show lb " + ids[0][:8], "show router ovn_cluster_router",
		"show router " + ids[1], "show router " + ids[1][:8], "check ovn_cluster_router", "find ovn_cluster_router",
	} {
		if got, want := served(nb, sb).run(t, line).exits(0), files.run(t, line).exits(0); got.out != want.out {
			t.Errorf("%s: first difference:\n%s", line, firstDifference(got.out, want.out))
		}
	}
}

func TestALookAndAnEditEndWhileTheirNetworkGainsPorts(t *testing.T) {
	t.Parallel()
	nbFile, sbFile := cloudtest.Generate(t, 1) // its load balancer has lost a mapping
	nb := ovsdbtest.Serve(t, nbFile)
	lb := cloudtest.Load(t, nbFile, sbFile).Snapshot(cloudtest.Start).Balancers[0]
	link := ovsdbtest.NewProxy(t, nb.Remote())
	link.Delay(100 * time.Millisecond)
	client, err := ovsdbtest.Dial(nb.Socket())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	// A port comes in every round trip, so no round finds the network as the last one left it.
	ctx, stop := context.WithCancel(t.Context())
	var tenant errgroup.Group
	tenant.Go(func() error {
		ticker := time.NewTicker(70 * time.Millisecond)
		defer ticker.Stop()
		for i := 0; ctx.Err() == nil; i++ {
			const join = `{"op": "mutate", "table": %q, "where": [%s], "mutations": [["ports", "insert", ["named-uuid", "p"]]]}`
			_, err := client.Transact("OVN_Northbound", strings.Join([]string{
				fmt.Sprintf(`{"op": "insert", "table": "Logical_Switch_Port", "uuid-name": "p", "row": {"name": "new-%d", "up": true}}`, i),
				fmt.Sprintf(join, "Logical_Switch", `["load_balancer", "!=", ["set", []]]`), fmt.Sprintf(join, "Port_Group", ""),
			}, ","))
			if err != nil {
				return err
			}
			<-ticker.C
		}
		return nil
	})
	site := cloudEnv{"OVN_NB_DB": link.Remote()}
	for _, line := range []string{"show lb " + string(lb.ID), "repair --yes " + string(lb.ID)} {
		log := filepath.Join(t.TempDir(), "log")
		if got := site.run(t, line, "--debug", log).exits(0); !strings.Contains(got.out, "10.0.0.11") || logged(log, "loading the whole cloud") {
			t.Errorf("%s loaded the whole cloud, or says:\n%s", line, got.out)
		}
	}
	stop()
	if err := tenant.Wait(); err != nil {
		t.Fatal(err)
	}
	if mappings := nb.Transact(t, `{"op": "select", "table": "Load_Balancer", "where": [], "columns": ["ip_port_mappings"]}`); !strings.Contains(mappings, `"10.0.0.11"`) {
		t.Errorf("the mapping is not back: %s", mappings)
	}
}
