package router_test

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// routedCloud is made by hand, for what the demo cannot be made to be: a project member's view, pinned routers,
// old releases, and thousands of gateways. Networks a, b and c are external, on 10.1, 10.2 and 10.3.
type routedCloud struct {
	north, south row.Changes
	directory    api.Directory
	routers      []*api.RouterTree
	ports        []api.Port
	identity     api.Identity
	withoutOVN   bool
	rows         uint64
}

var routedAt = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func newRoutedCloud(chassis int) *routedCloud {
	c := &routedCloud{identity: api.Identity{User: "alice", Roles: []text.Name{"admin"}, Neutron: true, Multihoming: true}}
	for i, name := range []string{"a", "b", "c"} {
		c.addNetwork(name, fmt.Sprintf("10.%d.0.0/16", i+1), true)
	}
	c.addNetwork("inside", "192.168.0.0/24", false)
	for i := range chassis {
		meta, name := c.meta(), fmt.Sprint("gw", i+1)
		putRow(&c.south.Chassis, meta, &row.Chassis{Meta: meta, Name: name, Hostname: name + ".example",
			OtherConfig: map[string]string{
				"ovn-cms-options": "enable-chassis-as-gw", "ovn-bridge-mappings": "a:br-a,b:br-b,c:br-c",
			}})
	}
	return c
}

func putRow[Row any](table *row.Table[Row], meta row.Meta, value *Row) *Row {
	if *table == nil {
		*table = row.Table[Row]{}
	}
	(*table)[meta.UUID] = value
	return value
}

func (c *routedCloud) meta() (meta row.Meta) {
	c.rows++
	binary.BigEndian.PutUint64(meta.UUID[:], c.rows)
	return meta
}

func (c *routedCloud) addNetwork(name, cidr string, external bool) {
	id, prefix := api.ID("net-"+name), netip.MustParsePrefix(cidr)
	c.directory.Networks = append(c.directory.Networks,
		api.Network{ID: id, Name: text.Name(name), External: external, Physnet: text.Name(name)})
	meta := c.meta()
	putRow(&c.north.Switches, meta, &row.Switch{Meta: meta, Name: "neutron-" + string(id)})
	c.directory.Subnets = append(c.directory.Subnets,
		api.Subnet{ID: "sub-" + id, Network: id, CIDR: prefix, Gateway: prefix.Addr().Next()})
}

func (c *routedCloud) chassis(name string) *row.Chassis {
	for _, chassis := range c.south.Chassis {
		if chassis.Name == name {
			return chassis
		}
	}
	panic("no chassis " + name)
}

// addRouter takes gateways as "a 10.1.0.5 gw1 gw2": network, address, chassis. It has ECMP on, and BFD and SNAT off.
func (c *routedCloud) addRouter(name string, gateways ...string) (*api.RouterTree, *row.Router) {
	tree := &api.RouterTree{Router: api.Router{ID: api.ID("id-" + name), Name: text.Name(name), Enabled: true, ECMP: true},
		Read: routedAt}
	meta := c.meta()
	raw := putRow(&c.north.Routers, meta, &row.Router{Meta: meta, Name: "neutron-id-" + name})
	for _, gateway := range gateways {
		words := strings.Fields(gateway)
		network, address, id := api.ID("net-"+words[0]), netip.MustParseAddr(words[1]), "port-"+words[1]
		ips := []api.FixedIP{{Subnet: "sub-" + network, Address: address}}
		port := api.Port{ID: api.ID(id), Network: network, Device: tree.ID, Owner: api.GatewayOwner, FixedIPs: ips}
		tree.Gateways = append(tree.Gateways, api.Gateway{Network: network, FixedIPs: ips})
		tree.GatewayPorts, c.ports = append(tree.GatewayPorts, port), append(c.ports, port)
		if tree.First == nil {
			tree.First = &api.Gateway{Network: network, FixedIPs: ips, SNAT: new(false)}
		}
		c.addGatewayRows(raw, id, network, address, words[2:])
	}
	c.routers = append(c.routers, tree)
	return tree, raw
}

func (c *routedCloud) addGatewayRows(router *row.Router, id string, network api.ID, address netip.Addr, chassis []string) {
	prefix := netip.PrefixFrom(address, 16)
	meta := c.meta()
	port := putRow(&c.north.RouterPorts, meta, &row.RouterPort{Meta: meta, Name: "lrp-" + id, Networks: []string{prefix.String()},
		ExternalIDs: row.RouterPortIDs{IsGateway: "True", Network: "neutron-" + string(network)}})
	router.Ports = append(router.Ports, meta.UUID)
	meta = c.meta()
	putRow(&c.north.SwitchPorts, meta, &row.SwitchPort{Meta: meta, Name: id})
	meta = c.meta()
	putRow(&c.north.Routes, meta, &row.Route{Meta: meta, Prefix: "0.0.0.0/0", NextHop: prefix.Masked().Addr().Next().String(),
		ExternalIDs: map[string]string{"neutron:is_ext_gw": "true"}})
	router.Routes = append(router.Routes, meta.UUID)
	for place, name := range chassis {
		meta = c.meta()
		putRow(&c.north.GatewayChassis, meta, &row.RankedChassis{Meta: meta, Chassis: name, Priority: 10 * (len(chassis) - place)})
		port.GatewayChassis = append(port.GatewayChassis, meta.UUID)
	}
	if len(chassis) > 0 {
		meta = c.meta()
		putRow(&c.south.Bindings, meta, &row.Binding{Meta: meta, Port: "cr-lrp-" + id, Chassis: c.chassis(chassis[0]).UUID})
	}
}

func (c *routedCloud) snapshot() *cloud.Snapshot {
	builder := build.New()
	if !c.withoutOVN {
		builder.North(row.Update{Link: row.Link{State: row.Live, Loaded: row.PartsNorth}, Changes: c.north}, routedAt)
		builder.South(row.Update{Link: row.Link{State: row.Live, Loaded: row.PartsSouth}, Changes: c.south}, routedAt)
	}
	builder.SetAPI(cloud.APILink{State: row.Live, Identity: c.identity})
	builder.SetDirectory(c.directory)
	builder.SetPorts([]api.ID{"net-a", "net-b", "net-c"}, c.ports, routedAt)
	builder.SetRouters(c.routers, routedAt)
	return builder.Snapshot(routedAt)
}

// typedRouterEdit turns a command line into a request.
func typedRouterEdit(line string) plan.Request {
	words := strings.Fields(line)
	request := plan.Ask(plan.Name(strings.Join(words[:2], " ")))
	var positional []plan.FieldSpec
	for _, spec := range catalog.Lookup(request.Edit).Fields {
		if spec.Positional {
			positional = append(positional, spec)
		}
	}
	for words = words[2:]; len(words) > 0; words = words[1:] {
		if flag, ok := strings.CutPrefix(words[0], "--"); ok {
			request, words = request.With(plan.Field(flag), words[1]), words[1:]
			continue
		}
		spec := positional[0]
		request = request.With(spec.Name, append(request.Values[spec.Name], words[0])...)
		if !spec.Repeated {
			positional = positional[1:]
		}
	}
	return request
}

func (c *routedCloud) make(lines ...string) (*plan.Plan, error) {
	var requests []plan.Request
	for _, line := range lines {
		requests = append(requests, typedRouterEdit(line))
	}
	return catalog.Make(c.snapshot(), routedAt, requests...)
}

func (c *routedCloud) plan(t testing.TB, lines ...string) *plan.Plan {
	t.Helper()
	p, err := c.make(lines...)
	if err != nil {
		t.Fatalf("%v: %v", lines, err)
	}
	return p
}

func (c *routedCloud) refuses(t *testing.T, line, reason string) {
	t.Helper()
	if _, err := c.make(line); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("%s: got %v, want a refusal with %q", line, err, reason)
	}
}

func namedRisk(p *plan.Plan, name plan.RiskName) *plan.Risk {
	for _, risk := range p.Risks {
		if risk.Name == name {
			return &risk
		}
	}
	return nil
}
