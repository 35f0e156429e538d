package check

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func withUUID[Row any](table row.Table[Row], id string) (row.UUID, *Row) {
	for key, found := range table {
		if key.String() == id {
			return key, found
		}
	}
	panic("no row has the id " + id)
}

func dropRoutes(c *cloudtest.Cloud, router string, unwanted func(row.UUID) bool) {
	c.Router(router).Routes = slices.DeleteFunc(slices.Clone(c.Router(router).Routes), unwanted)
}

// effects does to a cloud's rows what OpenStack or OVN would do for a command.
var effects = map[string]func(c *cloudtest.Cloud, words []string){
	`openstack port set --enable (\S+)`:           func(c *cloudtest.Cloud, w []string) { c.Port(w[1]).Enabled = new(true) },
	`ovn-nbctl lrp-set-enabled lrp-(\S+) enabled`: func(c *cloudtest.Cloud, w []string) { c.Gateway(w[1]).Enabled = new(true) },
	`ovn-nbctl remove Logical_Router_Port lrp-(\S+) options redirect-type`: func(c *cloudtest.Cloud, w []string) {
		c.Gateway(w[1]).Options.RedirectType = ""
	},
	`ovn-nbctl clear NAT (\S+) external_mac`: func(c *cloudtest.Cloud, w []string) {
		_, nat := withUUID(c.North.NATs, w[1])
		nat.ExternalMAC = ""
	},
	`ovn-sbctl destroy MAC_Binding (\S+)`: func(c *cloudtest.Cloud, w []string) {
		id, _ := withUUID(c.South.MACBindings, w[1])
		delete(c.South.MACBindings, id)
	},
	`ovn-nbctl l([sr])-lb-add neutron-(\S+) (\S+)`: func(c *cloudtest.Cloud, w []string) {
		id, _ := withUUID(c.North.LoadBalancers, w[3])
		if w[1] == "s" {
			c.Switch(w[2]).LoadBalancers = append(c.Switch(w[2]).LoadBalancers, id)
		} else {
			c.Router(w[2]).LoadBalancers = append(c.Router(w[2]).LoadBalancers, id)
		}
	},
	`ovn-nbctl remove Logical_Router neutron-(\S+) static_routes (\S+)`: func(c *cloudtest.Cloud, w []string) {
		dropRoutes(c, w[1], func(id row.UUID) bool { return id.String() == w[2] })
	},
	`openstack router remove route --route destination=(\S+),gateway=(\S+) (\S+)`: func(c *cloudtest.Cloud, w []string) {
		dropRoutes(c, w[3], func(id row.UUID) bool { return c.North.Routes[id].Prefix == w[1] && c.North.Routes[id].NextHop == w[2] })
	},
	`openstack security group rule create --ingress --protocol (\S+) --dst-port (\d+) --remote-ip (\S+) (\S+)`: func(c *cloudtest.Cloud, w []string) {
		c.Admit(w[4], fmt.Sprintf("ip4 && ip4.src == %s && %s && %[2]s.dst == %s", w[3], w[1], w[2]))
	},
}

// follow runs a remedy, and reports false if it is not all commands that effects knows.
func follow(c *cloudtest.Cloud, remedy string, ran map[string]bool) bool {
	if _, command, advised := strings.Cut(remedy, ": "); advised {
		remedy = command
	}
	for command := range strings.SplitSeq(strings.ReplaceAll(remedy, " -- ", " && ovn-nbctl "), " && ") {
		known := false
		for pattern, effect := range effects {
			if words := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(command); words != nil {
				effect(c, words)
				known, ran[pattern] = true, true
			}
		}
		if !known {
			return false
		}
	}
	return true
}

func TestAPrintedRemedyOpensThePath(t *testing.T) {
	ran := map[string]bool{}
	for _, trial := range allTrials() {
		if trial.watched {
			continue
		}
		c := cloudtest.Healthy()
		for _, change := range []change{trial.given, trial.fault} {
			if change != nil {
				change(c)
			}
		}
		before := Look(c.Snapshot(), cloudtest.Start).Report.Findings
		// A record would not follow the command.
		if len(before) == 0 || c.Snapshot().Sources.API.State == row.Live || slices.ContainsFunc(before, func(f *Finding) bool { return !follow(c, f.Remedy, ran) }) {
			continue
		}
		for _, left := range Look(c.Snapshot(), cloudtest.Start).Report.Findings {
			if trial.rule == balancerDetached && left.Code == vipUnreachable.Code {
				continue // the servers on dmz have another router as their gateway, which is a second fault
			}
			if left.Severity.AtLeast(Warning) || left.Code == before[0].Code {
				t.Errorf("after the remedy of\n%s\nthere is\n%s", wording(before[0]), wording(left))
			}
		}
	}
	for pattern := range effects {
		if !ran[pattern] {
			t.Errorf("no remedy was %s", pattern)
		}
	}
}

func TestALoopIsNotCuredByRemovingADefaultRoute(t *testing.T) {
	report := settled(func(c *cloudtest.Cloud) {
		c.AddRouter("inner")
		c.AddInterface("inner", "dmz")
		c.Gateway("inner-dmz").Networks = []string{"10.0.1.2/24"}
		c.AddRoute("inner", "0.0.0.0/0", "10.0.1.1")
		c.AddRoute("edge", "172.16.0.0/16", "10.0.1.2")
	})
	expect(t, report, "critical routing-loop")
	if remedy := report.Findings[0].Remedy; !strings.HasSuffix(remedy, "destination=172.16.0.0/16,gateway=10.0.1.2 edge") {
		t.Errorf("the remedy is %q", remedy)
	}
	dead := reach.Cause{Reason: reach.NextHopMissing, Route: &reach.Route{Prefix: netip.MustParsePrefix("0.0.0.0/0")}}
	if command := dead.Cure().Command; command != "" {
		t.Errorf("a default route by a missing next hop has the cure %q", command)
	}
}
