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
	c := scenario.Open(t, scenario.Everything)
	publish(c)
	c.Await("a sound cloud", func() bool { return c.Run("check").Code == 0 })
	folder := *save
	if folder == "" {
		folder = t.TempDir()
	}
	c.Want(0, []string{"snapshot", filepath.Join(folder, "cloud.snap")})
	nb, sb := filepath.Join(folder, "nb.db.gz"), filepath.Join(folder, "sb.db.gz")
	for file, remote := range map[string]string{nb: labNorth, sb: labSouth} {
		must(t, os.WriteFile(file, []byte(c.Lab("run", "sh", "-c", "ovsdb-client backup "+remote+" | gzip -9n")), 0o600))
	}

	// Each write has a connection of its own, since the server drops one that does not answer its probes.
	r, sound := newRig(t, nb, sb), northMirror(t, labNorth).tables
	restore := func() {
		lab := northMirror(t, labNorth)
		must(t, lab.transact(restoring(lab.tables, sound)))
	}
	t.Cleanup(restore)
	damages := damagesOf(installedSchema(t), r.sound)
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(damages), func(i, k int) { damages[i], damages[k] = damages[k], damages[i] })
	tried := map[string]bool{}
	for _, d := range damages {
		if len(tried) == labDamages {
			return
		}
		if tried[d.place] || r.apply(d) != nil || crashesNorthd(r.north.tables) {
			continue
		}
		f, was, found := r.reversed()
		if !found {
			continue
		}
		tried[d.place] = true
		must(t, northMirror(t, labNorth).transact(d.operations))
		c.Await(fmt.Sprintf("%s to change, after %s", f, d), func() bool { return connects(f) != was })
		codes := codesOf(t, c)
		t.Logf("%s: %s got through: %v, then %v; check says %v", d, f, was, !was, codes)
		if len(codes) == 0 && !excused(readLimits(t), d, withCredentials, missed) {
			t.Errorf("%s: check has no finding", d)
		}
		restore()
		c.Await("the cloud to be sound again", func() bool { return connects(f) == was && len(codesOf(t, c)) == 0 })
	}
	t.Errorf("only %d damages could be tried", len(tried))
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

// codesOf checks a snapshot, which spares the wait for an edit in progress to end.
func codesOf(t *testing.T, c *scenario.Cloud) (codes []string) {
	var report struct {
		Findings []struct{ Code, Severity string }
	}
	file := filepath.Join(t.TempDir(), "cloud.snap")
	c.Want(0, []string{"snapshot", file})
	must(t, json.Unmarshal([]byte(c.Run("check", "--from", file, "-o", "json").Out), &report))
	for _, finding := range report.Findings {
		if finding.Severity != "info" {
			codes = append(codes, finding.Code)
		}
	}
	return codes
}
