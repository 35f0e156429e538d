package cmd_test

import (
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

var everyCloud = flag.Bool("every-cloud", false, "compare neighbourhoods on every saved cloud and three random ones, and not on a sample")

// sampledClouds have each shown a row that a neighbourhood lacked, or are laid out unlike the others.
var sampledClouds = []string{"balancer-unattached", "interconnect", "mac-binding-stale", "next-healthy", "router-port-missing"}

func (c *comparison) run(t *testing.T, site cloudEnv, line string) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "log")
	near := site.run(t, line, "--debug", log)
	if c.all.Add(1); logged(log, "loading the whole cloud") {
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
		"show lb shop", "show lb nothing", "show router edge", "show router tenant", "check shop -o json", "check tenant -o json", "check gw1",
		"trace web3 shop:80", "member remove shop-http web1 --dry-run", "member add shop-http 10.7.0.9:8080 --subnet isle --dry-run",
		"pool set-port shop-http 9090 --dry-run", "listener delete 443 --dry-run", "bfd set-timers edge --min-tx 300 --dry-run",
	} {
		c.run(t, site, line)
	}
}
