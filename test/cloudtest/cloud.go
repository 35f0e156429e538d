// Package cloudtest holds a small healthy cloud as plain rows and records. A test changes what it likes,
// and gets snapshots of the result through a real build.Builder.
//
// Ids are words. Load balancer shop (10.0.0.100) has monitored pools http (80 to 8080) and https (443 to 8443), each
// with members on ports web1 (10.0.0.11) and web2 (10.0.0.12) of network app, behind router tenant. Router edge has
// gateways edge-a on ext-a, active on gw1, and edge-b on ext-b, active on gw2, with ECMP and BFD. Servers run on node1.
package cloudtest

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Start is when the sources connected.
var Start = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// Cloud is everything that the sources would report. Rows and records may be changed in place.
type Cloud struct {
	// Hosts holds what the hosts said. Their faults count as having lasted.
	Hosts        map[text.Name]cloud.HostRecord
	North, South row.Changes
	NB, SB       row.Link
	// API is absent until UseAPI, and the records are then fed too.
	API       cloud.APILink
	Directory api.Directory
	Balancers map[api.ID]*api.BalancerTree
	Routers   map[api.ID]*api.RouterTree
	// Networks and Groups are empty until AskForPorts.
	Networks map[api.ID]*api.NetworkTree
	Groups   map[api.ID]*api.GroupTree
}

// ID is the UUID of the row that goes by this name in its table.
func ID(table, name string) row.UUID {
	sum := sha256.Sum256([]byte(table + " " + name))
	return row.UUID(sum[:len(row.UUID{})])
}

// IDOf is ID for the table that holds this type of row.
func IDOf[Row any](_ row.Table[Row], name string) row.UUID {
	return ID(reflect.TypeFor[Row]().Name(), name)
}

// Put stores a row under a name, and returns its UUID.
func Put[Row any](table *row.Table[Row], name string, value Row) row.UUID {
	id := IDOf(*table, name)
	reflect.ValueOf(&value).Elem().FieldByName("UUID").Set(reflect.ValueOf(id))
	if *table == nil {
		*table = row.Table[Row]{}
	}
	(*table)[id] = &value
	return id
}

// Get returns the row with this name, or nil.
func Get[Row any](table row.Table[Row], name string) *Row { return table[IDOf(table, name)] }

// Drop deletes the row with this name, and takes it off the lists that refer to it.
func Drop[Row any](table row.Table[Row], name string, lists ...*[]row.UUID) {
	id := IDOf(table, name)
	delete(table, id)
	for _, list := range lists {
		*list = slices.DeleteFunc(*list, func(other row.UUID) bool { return other == id })
	}
}

// Healthy returns the cloud, with both databases live.
func Healthy() *Cloud {
	c := &Cloud{
		NB:        row.Link{State: row.Live, Since: Start, Loaded: row.PartsNorth, Servers: loneServer("tcp:db:6641")},
		SB:        row.Link{State: row.Live, Since: Start, Loaded: row.PartsSouth, SessionChassis: true, Servers: loneServer("tcp:db:6642")},
		Balancers: map[api.ID]*api.BalancerTree{}, Routers: map[api.ID]*api.RouterTree{},
	}
	c.SetRelease("25.03.0")
	Put(&c.South.SouthGlobal, "global", row.SouthGlobal{Sequence: 10})
	c.AddChassis("gw1", "enable-chassis-as-gw")
	c.AddChassis("gw2", "enable-chassis-as-gw")
	c.AddChassis("node1", "")
	c.AddNetwork("app", "10.0.0.0/24", "")
	c.AddNetwork("dmz", "10.0.1.0/24", "")
	c.AddNetwork("ext-a", "192.0.2.0/24", "physnet-a")
	c.AddNetwork("ext-b", "198.51.100.0/24", "physnet-b")
	c.AddPort("app", "web1", "10.0.0.11")
	c.AddPort("app", "web2", "10.0.0.12")
	c.AddPort("app", "web3", "10.0.0.13")
	c.AddProbePort("app", "app-subnet", "10.0.0.2/24")
	c.AddLocalPort("app", "metadata", "10.0.0.3/24", "network:distributed")
	c.AddRouter("tenant")
	c.AddInterface("tenant", "app")
	c.AddMultihomed("edge", 39)
	c.AddInterface("edge", "dmz")
	c.addShop()
	return c
}

func loneServer(remote string) *row.Servers {
	return &row.Servers{List: []row.Server{{Remote: remote, State: row.ServerOK, Answers: true, Model: row.Standalone}}}
}

// UseAPI connects the APIs, as an admin.
func (c *Cloud) UseAPI() {
	c.API = cloud.APILink{State: row.Live, Since: Start, Balancers: Start, Routers: Start, Identity: api.Identity{
		Roles: []text.Name{"admin"}, Octavia: true, Neutron: true, Multihoming: true,
	}}
}

// SetRelease sets northd's version, such as "22.03.1".
func (c *Cloud) SetRelease(release string) {
	Put(&c.North.Global, "global", row.Global{Options: map[string]string{"northd_internal_version": release + "-20.41.0-77.6"}})
}

// AddChassis registers a chassis that has both physical networks.
func (c *Cloud) AddChassis(name, options string) {
	Put(&c.South.Chassis, name, row.Chassis{Name: name, Hostname: name + ".example", OtherConfig: map[string]string{
		"ovn-cms-options": options, "ovn-bridge-mappings": "physnet-a:br-a,physnet-b:br-b",
	}})
	Put(&c.South.Heartbeats, name, row.Heartbeat{Name: name, Sequence: 10})
}

// StopChassis does what a controller that exits cleanly does: it leaves, and releases its gateways.
func (c *Cloud) StopChassis(name string) {
	for _, binding := range c.South.Bindings {
		if binding.Chassis == IDOf(c.South.Chassis, name) {
			binding.Chassis = row.UUID{}
		}
	}
	Drop(c.South.Chassis, name)
	Drop(c.South.Heartbeats, name)
}

// AddNetwork adds a network with the subnet NAME-subnet. With a physical network, it is a provider network.
func (c *Cloud) AddNetwork(name, cidr, physnet string) {
	Put(&c.North.Switches, name, row.Switch{Name: "neutron-" + name, ExternalIDs: map[string]string{"neutron:network_name": name}})
	prefix := netip.MustParsePrefix(cidr)
	c.Directory.Networks = append(c.Directory.Networks, api.Network{ID: api.ID(name), Name: text.Name(name), External: physnet != ""})
	c.Directory.Subnets = append(c.Directory.Subnets,
		api.Subnet{ID: api.ID(name + "-subnet"), Network: api.ID(name), CIDR: prefix, Gateway: prefix.Addr().Next()})
	if physnet != "" {
		c.AddPort(name, "provnet-"+name, "")
		c.Port("provnet-" + name).Addresses = []string{"unknown"}
		c.Detail("provnet-"+name, row.PortDetail{Type: "localnet", Options: map[string]string{"network_name": physnet}})
	}
}

// Switch returns a network's row.
func (c *Cloud) Switch(network string) *row.Switch { return Get(c.North.Switches, network) }

// MAC is that of the switch port or gateway with this name.
func MAC(port string) string {
	id := ID("MAC", port)
	return fmt.Sprintf("fa:16:3e:%02x:%02x:%02x", id[0], id[1], id[2])
}

// Port returns a switch port's row.
func (c *Cloud) Port(name string) *row.SwitchPort { return Get(c.North.SwitchPorts, name) }

// AddPort adds a switch port with these addresses, separated by spaces. It is up, and has no security group.
func (c *Cloud) AddPort(network, name, addresses string) {
	id := Put(&c.North.SwitchPorts, name, row.SwitchPort{Name: name, Addresses: []string{MAC(name) + " " + addresses}, Up: new(true)})
	if !slices.Contains(c.Switch(network).Ports, id) {
		c.Switch(network).Ports = append(c.Switch(network).Ports, id)
	}
}

// DropPort deletes a switch port.
func (c *Cloud) DropPort(network, name string) {
	delete(c.North.PortDetails, IDOf(c.North.SwitchPorts, name))
	Drop(c.North.SwitchPorts, name, &c.Switch(network).Ports)
}

// Detail gives a switch port its costly columns.
func (c *Cloud) Detail(port string, detail row.PortDetail) {
	detail.UUID, c.Port(port).Type = IDOf(c.North.SwitchPorts, port), detail.Type
	if detail.Type == "localnet" {
		c.Port(port).Addresses = []string{"unknown"}
	}
	if c.North.PortDetails == nil {
		c.North.PortDetails = row.Table[row.PortDetail]{}
	}
	c.North.PortDetails[detail.UUID] = &detail
}

// AddLocalPort adds a port of type localport, whose Neutron name is its id.
func (c *Cloud) AddLocalPort(network, name, cidr, owner string) {
	c.AddPort(network, name, netip.MustParsePrefix(cidr).Addr().String())
	c.Detail(name, row.PortDetail{Type: "localport", ExternalIDs: row.PortIDs{
		Name: name, CIDRs: cidr, Owner: owner,
	}})
}

// AddProbePort adds the port ovn-lb-hm-SUBNET.
func (c *Cloud) AddProbePort(network, subnet, cidr string) {
	c.AddLocalPort(network, "ovn-lb-hm-"+subnet, cidr, "ovn-lb-hm:distributed")
}

// Unsecure turns a port's port security off.
func (c *Cloud) Unsecure(port, cidr string) {
	Get(c.North.SwitchPorts, port).Addresses = []string{"unknown"}
	c.Detail(port, row.PortDetail{ExternalIDs: row.PortIDs{CIDRs: cidr}})
}
