package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// Members returns a pool's members as the API has them.
func (c *Cloud) Members(pool string) []Object {
	c.t.Helper()
	return c.List(Octavia, "lbaas/pools/"+c.Named(Octavia, "lbaas/pools", pool).ID+"/members")
}

// WantMembers fails the test unless the API's members are exactly these, written as "web1:8080" or "web1:8080 disabled".
func (c *Cloud) WantMembers(pool string, want ...string) {
	c.t.Helper()
	var have []string
	for _, member := range c.Members(pool) {
		have = append(have, fmt.Sprintf("%s:%d%s", member.Name, member.Port, map[bool]string{false: " disabled"}[member.Enabled]))
	}
	slices.Sort(have)
	if !slices.Equal(have, want) {
		c.t.Fatalf("pool %s has %q, want %q", pool, have, want)
	}
}

// WantNothingPending fails the test if Octavia has any part of a load balancer pending.
func (c *Cloud) WantNothingPending(lb string) {
	c.t.Helper()
	path := "lbaas/loadbalancers/" + c.Named(Octavia, "lbaas/loadbalancers", lb).ID + "/status"
	if tree := string(c.Call(Octavia, "GET", path, "")); strings.Contains(tree, "PENDING") {
		c.t.Fatalf("a part of %s is left pending: %s", lb, tree)
	}
}

// Rows returns a load balancer's rows.
func (c *Cloud) Rows(lb string) []Row {
	c.t.Helper()
	id := c.Named(Octavia, "lbaas/loadbalancers", lb).ID
	return slices.DeleteFunc(c.North("Load_Balancer"), func(row Row) bool { return row.Text("name") != id })
}

// Mapped returns the addresses that have a mapping in any of a load balancer's rows.
func (c *Cloud) Mapped(lb string) []string {
	c.t.Helper()
	var addresses []string
	for _, row := range c.Rows(lb) {
		addresses = slices.AppendSeq(addresses, maps.Keys(row.Map("ip_port_mappings")))
	}
	slices.Sort(addresses)
	return addresses
}

// Answers returns who answers on a load balancer's port, sorted, as "web1:8080". In the lab these are real requests,
// and "failed" is among the answers if only some get through.
func (c *Cloud) Answers(lb string, port uint16) []string {
	c.t.Helper()
	if c.Demo != nil {
		return c.Demo.Answers(lb, port)
	}
	return c.ask("client", c.Named(Octavia, "lbaas/loadbalancers", lb).VIP, port)
}

// WantAnswers waits until exactly these answer on a port.
func (c *Cloud) WantAnswers(lb string, port uint16, want ...string) {
	c.t.Helper()
	c.awaitAnswers(fmt.Sprintf("on port %d of %s", port, lb), func() []string { return c.Answers(lb, port) }, want)
}

// WrongMappings lists the mappings of a load balancer that a member of a monitored pool needs and does not have,
// and those that none needs. It works from the API's members and ports, which the product does not.
func (c *Cloud) WrongMappings(lb string) []string {
	c.t.Helper()
	ports := c.List(Neutron, "ports")
	var wrong []string
	for _, row := range c.Rows(lb) {
		want := map[string]string{}
		for _, pool := range c.List(Octavia, "lbaas/pools?loadbalancer_id="+row.Text("name")) {
			ids := row.Map("external_ids")
			_, enabled := ids["pool_"+pool.ID]
			if _, disabled := ids["pool_"+pool.ID+":D"]; pool.Monitor == "" || (!enabled && !disabled) {
				continue
			}
			for _, member := range c.List(Octavia, "lbaas/pools/"+pool.ID+"/members") {
				want[bracketed(member.Address)] = mappingOf(member, ports)
			}
		}
		if have := row.Map("ip_port_mappings"); !maps.Equal(have, want) {
			wrong = append(wrong, fmt.Sprintf("the %s row maps %v, want %v", row.Text("protocol"), have, want))
		}
	}
	return wrong
}

// WantRightMappings fails the test if any mapping is wrong.
func (c *Cloud) WantRightMappings(lb string) {
	c.t.Helper()
	if wrong := c.WrongMappings(lb); len(wrong) > 0 {
		c.t.Fatal(strings.Join(wrong, "\n"))
	}
}

func bracketed(address string) string {
	if netip.MustParseAddr(address).Is6() {
		return "[" + address + "]"
	}
	return address
}

func mappingOf(member Object, ports []Object) string {
	var own, source, metadata string
	for _, port := range ports {
		for _, ip := range port.FixedIPs {
			switch {
			case ip.Subnet != member.Subnet:
			case ip.Address == member.Address:
				own = port.ID
			case port.Name == "ovn-lb-hm-"+member.Subnet:
				source = bracketed(ip.Address)
			case port.Owner == "network:distributed": // early providers make no probe port
				metadata = bracketed(ip.Address)
			}
		}
	}
	return own + ":" + cmp.Or(source, metadata)
}

// Batch replaces a pool's members with web1 and web2 on a port, in one call straight to Octavia, as Magnum does.
// It returns when the provider has worked it off.
func (c *Cloud) Batch(lb, pool string, port uint16) {
	c.t.Helper()
	id, subnet := c.Named(Octavia, "lbaas/pools", pool).ID, c.Named(Neutron, "subnets", "app").ID
	member := func(n int) string {
		return fmt.Sprintf(`{"name": "web%d", "address": "10.0.0.1%d", "protocol_port": %d, "subnet_id": %q}`, n, n, port, subnet)
	}
	c.Call(Octavia, "PUT", "lbaas/pools/"+id+"/members", `{"members": [`+member(1)+","+member(2)+`]}`)
	c.Await("the batch to be worked off", func() bool {
		members := c.List(Octavia, "lbaas/pools/"+id+"/members")
		return len(members) == 2 && !slices.ContainsFunc(members, func(m Object) bool { return m.Port != port || m.Provisioning != "ACTIVE" }) &&
			c.Named(Octavia, "lbaas/loadbalancers", lb).Provisioning == "ACTIVE"
	})
}
