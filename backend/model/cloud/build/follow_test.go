package build_test

import (
	"maps"
	"slices"
	"testing"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

func init() {
	secure := func(group, match string, ports ...string) change {
		return func(c *cloudtest.Cloud) {
			if !slices.ContainsFunc(ports, func(port string) bool { return c.Port(port) == nil }) {
				c.Secure(group, ports...)
				c.Admit(group, match)
			}
		}
	}
	maps.Copy(edits, map[string]change{
		"publish":         (*cloudtest.Cloud).Publish,
		"secure web1":     secure("one", "ip4 && ip4.src == $pg_clients_ip4", "web1"),
		"secure both":     secure("both", "ip4 && tcp && tcp.dst == 8443", "web1", "web2"),
		"secure a client": secure("clients", "ip4 && icmp4", "web3"),
		"admit a set":     secure("set", "ip4 && ip4.src == $friends", "web1"),
		"make the set": func(c *cloudtest.Cloud) {
			cloudtest.Put(&c.North.AddressSets, "friends", row.AddressSet{Name: "friends", Addresses: []string{"10.0.0.64/26"}})
		},
		"a loose rule": func(c *cloudtest.Cloud) {
			c.Secure("loose", "metadata")
			group := cloudtest.Get(c.North.PortGroups, "pg_loose")
			group.ACLs = append(group.ACLs, cloudtest.Put(&c.North.ACLs, "loose", row.ACL{Direction: "to-lport", Priority: 2000, Action: "drop", Match: "tcp.dst == 8080"}))
		},
		"switch web1 off": func(c *cloudtest.Cloud) { c.Port("web1").Up = new(false) },
		"unbind web1":     func(c *cloudtest.Cloud) { cloudtest.Put(&c.South.PortBindings, "web1", row.PortBinding{Port: "web1"}) },
		"take the VIP":    func(c *cloudtest.Cloud) { c.AddPort("app", "heir", "10.0.0.100") },
		"route to web2":   func(c *cloudtest.Cloud) { c.AddRoute("tenant", "203.0.113.0/24", "10.0.0.12") },
		"learn a MAC":     func(c *cloudtest.Cloud) { c.Learn("edge-a", "192.0.2.200", "fa:16:3e:00:00:09") },
		"off the router":  func(c *cloudtest.Cloud) { c.Router("tenant").LoadBalancers = nil },
		"unplug app":      func(c *cloudtest.Cloud) { c.DropPort("app", "tenant-app") },
		"float a server": func(c *cloudtest.Cloud) {
			c.AddNAT("edge", row.NAT{Type: "dnat_and_snat", ExternalIP: "192.0.2.113", LogicalIP: "10.0.0.13", LogicalPort: "web3"})
		},
	})
}

// neutron_pg_drop holds every port of the reference cloud, and every path reads its rules.
func TestAChangedGroupOrANewPortRedoesOnlyItsOwnTenant(t *testing.T) {
	nb, sb := cloudtest.Generate(t, 20)
	builder, rows := cloudtest.Load(t, nb, sb), cloudtest.Rows(t, nb)
	judge := check.NewJudge()
	before := judge.Conclude(builder.Snapshot(cloudtest.Start), cloudtest.Start)
	lb := before.Balancers[3]
	member := before.Port(lb.Pools[0].Members[1].Target.Port)
	own, drop := groupOf(rows, member, false), groupOf(rows, member, true)
	apply := func(what string, changes row.Changes, want ...string) *check.Balancer {
		t.Helper()
		builder.North(row.Update{Link: before.Sources.NB, Changes: changes}, cloudtest.Start)
		after := judge.Conclude(builder.Snapshot(cloudtest.Start), cloudtest.Start)
		redone := slices.Concat(remade(before.Balancers, after.Balancers, (*check.Balancer).Ref), remade(before.Routers, after.Routers, (*check.Router).Ref))
		if !slices.Equal(redone, want) {
			t.Errorf("%s redid %v, want %v", what, redone, want)
		}
		before = after
		return after.Balancer(lb.ID)
	}

	port := row.SwitchPort{Meta: row.Meta{UUID: cloudtest.ID("port", "new")}, Name: "new", Addresses: []string{"fa:16:3e:00:00:09 10.0.0.99"}}
	network := *before.Network(member.Network.ID).Raw
	for _, ports := range []*[]row.UUID{&network.Ports, &own.Ports, &drop.Ports} {
		*ports = append(slices.Clip(*ports), port.UUID)
	}
	apply("a new port", row.Changes{
		SwitchPorts: row.Table[row.SwitchPort]{port.UUID: &port}, Switches: row.Table[row.Switch]{network.UUID: &network},
		PortGroups: row.Table[row.PortGroup]{own.UUID: new(own), drop.UUID: new(drop)},
	}, string(lb.ID))

	own.ACLs = nil
	emptied := row.Changes{PortGroups: row.Table[row.PortGroup]{own.UUID: new(own)}}
	if closed := apply("a changed group", emptied, string(lb.ID), string(lb.Rows[0].Routers[0])); closed.Health != cloud.Down {
		t.Errorf("with no rule left, it is %s", closed.Health)
	}
}

func groupOf(rows row.Changes, port *cloud.Port, drop bool) row.PortGroup {
	for _, group := range rows.PortGroups {
		if slices.Contains(group.Ports, port.Raw.UUID) && (group.Name == reach.DropGroup) == drop {
			return *group
		}
	}
	return row.PortGroup{}
}

func TestTrafficIsUnknownUntilThePathsRowsHaveLoaded(t *testing.T) {
	c := cloudtest.Healthy()
	c.NB.Loaded &^= row.PartSecurity
	shop := judged(c.Snapshot()).Balancer("shop")
	if member := shop.Pools[0].Members[0]; shop.Health != cloud.Unknown || member.Traffic != cloud.Unsure || member.Backend.Sent != cloud.Yes {
		t.Errorf("it is %s, and its member's traffic %s", shop.Health, member.Traffic)
	}
}

func TestAPortForwardingIsFollowed(t *testing.T) {
	c := cloudtest.Healthy()
	c.Publish()
	id := cloudtest.Put(&c.North.LoadBalancers, "forwarding", row.LoadBalancer{
		Name: "pf-floatingip-f-tcp", VIPs: map[string]string{"192.0.2.9:22": "10.0.0.13:22", "192.0.2.9:23": "10.0.0.13:23"},
		ExternalIDs: map[string]string{"neutron:device_owner": "port_forwarding_plugin"},
	})
	c.Router("tenant").LoadBalancers = append(c.Router("tenant").LoadBalancers, id)
	for _, step := range []struct {
		change func()
		want   cloud.Health
	}{
		{func() {}, cloud.Good},
		{func() { c.Secure("ssh", "web3") }, cloud.Down},
		{func() { c.Admit("ssh", "ip4 && tcp && tcp.dst == 22") }, cloud.Degraded},
	} {
		step.change()
		s := judged(c.Snapshot())
		if lb := s.Balancer(s.Router("tenant").Forwardings[0]); lb.Health != step.want {
			t.Errorf("it is %s (%s), want %s", lb.Health, lb.Summary, step.want)
		}
	}
}
