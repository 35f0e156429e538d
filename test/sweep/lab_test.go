//go:build lab

package sweep

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/reach"
	"ovnsight/test/scenario"
)

var save = flag.String("save", "", "a folder in which to save the lab's cloud, once it is published")

const (
	labNorth, labSouth = "tcp:127.0.0.1:16641", "tcp:127.0.0.1:16642"
	labDamages         = 10
)

// TestLabConfirmsTheSweep asks the sweep what some damages do to a copy of the lab, and then does them to the lab.
// It leaves the seeded objects changed.
func TestLabConfirmsTheSweep(t *testing.T) {
	l := openLab(t)
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(l.damages), func(i, k int) { l.damages[i], l.damages[k] = l.damages[k], l.damages[i] })
	tried := map[string]bool{}
	for _, d := range l.damages {
		if len(tried) == labDamages {
			return
		}
		if tried[d.place] {
			continue
		}
		f, was, done := l.do(d)
		if !done {
			continue
		}
		tried[d.place] = true
		found := l.findings()
		t.Logf("%s: %s got through: %v, then %v; check says %v", d, f, was, !was, found)
		if len(found) == 0 && !excused(readLimits(t), d, withCredentials, missed) {
			t.Errorf("%s: check has no finding", d)
		}
		l.restore()
		l.cloud.Await("the cloud to be sound again", func() bool { return connects(f) == was && len(l.findings()) == 0 })
	}
	t.Errorf("only %d damages could be tried", len(tried))
}

// curable matches damages whose finding prints a command, even without credentials.
var curable = []string{
	`^Logical_Router_Port.mac .*10.0.0.1/24.* became ""`, `^Logical_Router_Port.networks .*10.0.0.1/24.* became "10.0.0.65/24"`,
	`^Logical_Router_Port.options:route_table .*10.0.0.1/24`, `^Logical_Router_Static_Route.route_table`,
	`^NAT.external_port_range`, `^NAT.external_mac .*10.0.0.13`, `^NAT.logical_ip .* became "10.0.64.0/24"`,
	`^ACL.options:apply-after-lb .*inport == @neutron_pg_drop`, `^Logical_Switch.ports .*gained .*\((client|web.|office)\)`,
}

func TestLabRemediesBringTheTrafficBack(t *testing.T) {
	l := openLab(t)
	for _, pattern := range curable {
		var f flow
		matches := regexp.MustCompile(pattern).MatchString
		if !slices.ContainsFunc(l.damages, func(d damage) (done bool) {
			if matches(d.String()) {
				f, _, done = l.do(d)
			}
			return done
		}) {
			t.Logf("no damage like %s stops a connection here", pattern)
			continue
		}
		nb, sb := backUp(t, l.cloud, t.TempDir())
		found := findingsOf(t, l.cloud, "--nb", nb, "--sb", sb)
		if len(found) != 1 {
			t.Fatalf("%s: check says %v", pattern, found)
		}
		t.Logf("%s is dead, and %s prints: %s", f, found[0].Code, found[0].Remedy)
		l.cloud.Lab("run", "sh", "-c", found[0].Remedy)
		l.cloud.Await(fmt.Sprint(f, " to be cured"), func() bool { return connects(f) })
		l.restore()
	}
}

// lab is the published lab, with a rig on a copy of it.
type lab struct {
	*rig
	cloud   *scenario.Cloud
	rows    database
	damages []damage
}

func openLab(t *testing.T) *lab {
	c := scenario.Open(t, scenario.Everything)
	publish(c)
	c.Await("a sound cloud", func() bool { return c.Run("check").Code == 0 })
	folder := *save
	if folder == "" {
		folder = t.TempDir()
	}
	c.Want(0, []string{"snapshot", filepath.Join(folder, "cloud.snap")})
	nb, sb := backUp(t, c, folder)
	l := &lab{rig: newRig(t, nb, sb), cloud: c, rows: northMirror(t, labNorth).tables}
	l.damages = damagesOf(installedSchema(t), l.sound)
	t.Cleanup(l.restore)
	return l
}

func backUp(t *testing.T, c *scenario.Cloud, folder string) (nb, sb string) {
	nb, sb = filepath.Join(folder, "nb.db.gz"), filepath.Join(folder, "sb.db.gz")
	for file, remote := range map[string]string{nb: labNorth, sb: labSouth} {
		must(t, os.WriteFile(file, []byte(c.Lab("run", "sh", "-c", "ovsdb-client backup "+remote+" | gzip -9n")), 0o600))
	}
	return nb, sb
}

// restore has a connection of its own, as each write has, since the server drops one that does not answer its probes.
func (l *lab) restore() {
	north := northMirror(l.t, labNorth)
	must(l.t, north.transact(restoring(north.tables, l.rows)))
}

// do damages the lab, if the rig says that this opens or closes a flow, and waits until real packets agree.
func (l *lab) do(d damage) (f flow, was, done bool) {
	if l.apply(d) != nil || crashesNorthd(l.north.tables) {
		return f, false, false
	}
	f, was, done = l.reversed()
	if !done {
		return f, was, false
	}
	must(l.t, northMirror(l.t, labNorth).transact(d.operations))
	l.cloud.Lab("run", "ovn-nbctl", "--timeout=30", "--wait=hv", "sync")
	if l.changes(f, was) {
		return f, was, true
	}
	if l.undone(d) {
		l.t.Logf("%s: Neutron wrote it back", d)
		l.restore()
		return f, was, false
	}
	// A controller works out only what it thinks a change concerns, and may keep flows that the databases no longer ask for.
	for _, chassis := range []string{"gw1", "gw2"} {
		l.cloud.Lab("on", chassis, "ovn-appctl", "-t", "ovn-controller", "recompute")
	}
	if !l.changes(f, was) {
		l.t.Errorf("%s: the sweep says that %s changes, and real packets do not", d, f)
		l.restore()
		return f, was, false
	}
	l.t.Logf("%s: %s changed only once the controllers had computed their flows again", d, f)
	return f, was, true
}

// undone reports whether the damaged column is sound again. Neutron writes a port anew when it sees it go down.
func (l *lab) undone(d damage) bool {
	place, _, _ := strings.Cut(d.place, ":")
	table, column, _ := strings.Cut(place, ".")
	return !slices.ContainsFunc(restoring(northMirror(l.t, labNorth).tables, l.rows), func(o operation) bool {
		_, differs := o.Row[column]
		return o.Table == table && (differs || column == "")
	})
}

// changes allows for the switch's cache of flows, which a few connections outlast, and for the servers' ARP entries.
func (l *lab) changes(f flow, was bool) bool {
	for range 15 {
		l.cloud.Lab("run", "sh", "-c", "for server in web1 web2 web3; do ip -n $server neigh flush all; done")
		if connects(f) != was {
			return true
		}
	}
	return false
}

// publish gives tenant a gateway, the web servers strict groups and bindings, and the outside three ways in.
func publish(c *scenario.Cloud) {
	if len(c.List(scenario.Neutron, "floatingips")) > 0 {
		return
	}
	id := func(collection, name string) string { return c.Named(scenario.Neutron, collection, name).ID }
	call := func(method, path, kind, fields string, args ...any) string {
		var made map[string]scenario.Object
		_ = json.Unmarshal(c.Call(scenario.Neutron, method, path, fmt.Sprintf(`{%q: {%s}}`, kind, fmt.Sprintf(fields, args...))), &made)
		return made[kind].ID
	}
	outside := id("networks", "ext-a")
	call(http.MethodPut, "routers/"+id("routers", "tenant"), "router", `"external_gateway_info": {"network_id": %q}`, outside)
	secure := func(name string, machines []string, rules ...string) {
		group := call(http.MethodPost, "security-groups", "security_group", `"name": %q`, name)
		for _, rule := range rules {
			protocol, rest, _ := strings.Cut(rule, " ")
			port, remote, _ := strings.Cut(rest, " ")
			call(http.MethodPost, "security-group-rules", "security_group_rule",
				`"security_group_id": %q, "direction": "ingress", "protocol": %q, "port_range_min": %s, "port_range_max": %[3]s%s`, group, protocol, port, remote)
		}
		for _, machine := range machines {
			call(http.MethodPut, "ports/"+id("ports", machine), "port", `"security_groups": [%q], "binding:host_id": "gw1.lab", "device_owner": "compute:nova"`, group)
		}
	}
	secure("web", []string{"web1", "web2"}, "tcp 8080", "tcp 8443", "udp 5353")
	secure("back", []string{"web3"}, "tcp 8080", fmt.Sprintf(`tcp 9090 , "remote_group_id": %q`, id("security-groups", "open")))
	const float = `"floating_network_id": %q, "floating_ip_address": %q`
	call(http.MethodPost, "floatingips", "floatingip", float+`, "port_id": %q`, outside, "192.0.2.113", id("ports", "web3"))
	vipPort := c.List(scenario.Neutron, "ports?fixed_ips=ip_address%3D10.0.0.100")[0].ID
	call(http.MethodPost, "floatingips", "floatingip", float+`, "port_id": %q`, outside, "192.0.2.100", vipPort)
	forwarded := call(http.MethodPost, "floatingips", "floatingip", float, outside, "192.0.2.111")
	call(http.MethodPost, "floatingips/"+forwarded+"/port_forwardings", "port_forwarding",
		`"protocol": "tcp", "external_port": 81, "internal_port": 8080, "internal_ip_address": "10.0.0.11", "internal_port_id": %q`, id("ports", "web1"))
	c.Await("the floating IPs to answer", func() bool {
		return !slices.ContainsFunc([]string{"192.0.2.113:8080", "192.0.2.100:80", "192.0.2.111:81"}, func(to string) bool { return !answers("isp-a", to) })
	})
}

// crashesNorthd reports whether a BFD row has no port, which the lab's northd does not survive.
func crashesNorthd(north database) bool {
	ports := map[string]bool{}
	for _, port := range north["Logical_Router_Port"] {
		ports[port["name"].text()] = true
	}
	for _, session := range north["BFD"] {
		if !ports[session["logical_port"].text()] {
			return true
		}
	}
	return false
}

// reversed returns a flow that the damage wholly opens or closes, and whether it gets through in the sound lab.
func (r *rig) reversed() (_ flow, was, found bool) {
	for i, now := range r.outcomes() {
		f, before := r.world.flows[i], r.soundOutcomes[i].verdict
		opened := before == reach.Dropped && now.verdict == reach.Delivered && strings.HasPrefix(now.ends, "web")
		closed := before == reach.Delivered && now.verdict == reach.Dropped
		if f.protocol == "tcp" && (opened || closed) && connects(f) == closed {
			return f, closed, true
		}
	}
	return flow{}, false, false
}

func connects(f flow) bool {
	if f.from.wire != "" {
		return answers(strings.Replace(f.from.name, "ext", "isp", 1), f.to.String(), "--interface", internet.String())
	}
	return answers(f.from.name, f.to.String())
}

// answers has the machine ask for its neighbours' MACs again, as it would in time. One of two tries is enough, since
// the first may be spent on a router's own ARP request.
func answers(machine, to string, options ...string) bool {
	script := `ip neigh flush all; for try in 1 2; do curl -s --max-time 1.5 "$@" && exit; done`
	return scenario.LabCommand(slices.Concat([]string{"run", "ip", "netns", "exec", machine, "sh", "-c", script, "curl", to}, options)...).Run() == nil
}

type finding struct{ Code, Severity, Remedy string }

func (f finding) String() string { return f.Code }

// findings checks a snapshot, which spares the wait for an edit in progress to end.
func (l *lab) findings() []finding {
	file := filepath.Join(l.t.TempDir(), "cloud.snap")
	l.cloud.Want(0, []string{"snapshot", file})
	return findingsOf(l.t, l.cloud, "--from", file)
}

func findingsOf(t *testing.T, c *scenario.Cloud, source ...string) []finding {
	var report struct{ Findings []finding }
	must(t, json.Unmarshal([]byte(c.Run(append([]string{"check", "-o", "json"}, source...)...).Out), &report))
	return slices.DeleteFunc(report.Findings, func(f finding) bool { return f.Severity == "info" })
}
