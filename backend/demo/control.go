package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/northd"
	"ovnsight/backend/demo/rest"
)

// The controls in this file do to the cloud what only a test or an accident could. A name that the
// cloud does not have is a mistake in the caller, so they panic on it.

// Fault spoils the next request that matches it.
type Fault = rest.Fault

const idlePoll = time.Millisecond

func mustExist(found bool, kind, name string) {
	if !found {
		panic(fmt.Sprintf("demo: the cloud has no %s %q", kind, name))
	}
}

func must(err error) {
	if err != nil {
		panic("demo: " + err.Error())
	}
}

func (c *Cloud) networkID(name string) string {
	id, found := c.neutron.NetworkID(name)
	mustExist(found, "network", name)
	return id
}

func (c *Cloud) portsNamed(name string) []neutron.Port {
	ports := c.neutron.PortsNamed(name)
	mustExist(len(ports) > 0, "port", name)
	return ports
}

// Uplink cuts or mends the link to an external network's upstream router.
func (c *Cloud) Uplink(networkName string, up bool) {
	c.northd.SetLink(northd.Link{NetworkID: c.networkID(networkName)}, up)
}

// ChassisUplink cuts or mends one chassis's link to an external network.
func (c *Cloud) ChassisUplink(chassis, networkName string, up bool) {
	c.northd.SetLink(northd.Link{NetworkID: c.networkID(networkName), Chassis: chassis}, up)
}

// SetQuickHandshakes has BFD sessions go from down straight to up, so that a sound move changes no status.
// A moved session then also waits for nb_cfg to advance, as it can on a quiet chassis.
func (c *Cloud) SetQuickHandshakes(quick bool) { c.northd.SetQuickHandshakes(quick) }

// StopChassis stops a chassis's ovn-controller cleanly: its rows go, and its gateways move if they can.
func (c *Cloud) StopChassis(name string) {
	mustExist(c.northd.SetChassis(name, northd.Stopped), "chassis", name)
}

// PowerOffChassis ends a chassis without a word: it stays registered, and its tunnels go down.
func (c *Cloud) PowerOffChassis(name string) {
	mustExist(c.northd.SetChassis(name, northd.PoweredOff), "chassis", name)
}

// StartChassis undoes StopChassis and PowerOffChassis.
func (c *Cloud) StartChassis(name string) {
	mustExist(c.northd.SetChassis(name, northd.Running), "chassis", name)
}

// SetMachine stops or starts a machine. Its port stays.
func (c *Cloud) SetMachine(name string, up bool) {
	for _, port := range c.portsNamed(name) {
		mustExist(c.northd.SetMachine(port.ID, up), "machine", name)
	}
}

// MoveMachine migrates a machine to a chassis.
func (c *Cloud) MoveMachine(name, chassis string) {
	for _, port := range c.portsNamed(name) {
		mustExist(c.northd.MoveMachine(port.ID, chassis), "machine", name)
	}
}

// AddComputeHost starts a host that has no machine until one is moved there.
func (c *Cloud) AddComputeHost(name, tunnelIP string) {
	c.northd.AddChassis(northd.Chassis{Name: name, Hostname: name + ".lab", TunnelIP: tunnelIP, Compute: true, Spare: true})
}

// SetProbePace makes probes and BFD sessions slower or quicker than the rest of the cloud.
func (c *Cloud) SetProbePace(pace time.Duration) { c.northd.SetPace(pace) }

// DeletePort deletes the ports of that name, as deleting a machine would.
func (c *Cloud) DeletePort(name string) {
	for _, port := range c.portsNamed(name) {
		must(c.neutron.DeletePort(port.ID))
	}
}

// AddNetwork makes a network in Project, on no router, or adds subnets to the one of that name. A
// network's first subnet has the network's name, and later ones NAME-2, NAME-3 and so on.
func (c *Cloud) AddNetwork(name string, cidrs ...netip.Prefix) {
	id, found := c.neutron.NetworkID(name)
	if !found {
		id = c.neutron.CreateNetwork(c.keystone.EnsureProject(Project), name, "")
	}
	for _, cidr := range cidrs {
		subnet, err := c.neutron.CreateSubnet(neutron.SubnetSpec{NetworkID: id, Name: c.nextSubnetName(id, name), CIDR: cidr})
		must(err)
		if c.options.Provider == ProviderZed {
			must(c.neutron.AddMetadataPort(subnet))
		}
	}
}

func (c *Cloud) nextSubnetName(networkID, networkName string) string {
	if count := len(c.neutron.Subnets(networkID)); count > 0 {
		return fmt.Sprintf("%s-%d", networkName, count+1)
	}
	return networkName
}

// AddMachine starts a machine in Project that answers on these ports, for both TCP and UDP.
func (c *Cloud) AddMachine(name, network string, addr netip.Addr, ports ...uint16) {
	spec := neutron.PortSpec{ProjectID: c.keystone.EnsureProject(Project), NetworkID: c.networkID(network), Name: name}
	_, err := c.plugMachine(spec, addr, ports)
	must(err)
}

func (c *Cloud) plugMachine(spec neutron.PortSpec, addr netip.Addr, ports []uint16) (neutron.Port, error) {
	spec.FixedIPs = []neutron.FixedIP{{Address: addr}}
	port, err := c.neutron.CreatePort(spec)
	if err == nil {
		c.northd.AddMachine(port.ID, northd.Machine{Address: addr, Ports: ports})
	}
	return port, err
}

// AddFloatingIP gives a load balancer's VIP a floating IP. Its router needs a gateway on that network.
func (c *Cloud) AddFloatingIP(lbName, network string) (netip.Addr, error) {
	balancer, found := c.octavia.Balancer(lbName)
	mustExist(found, "load balancer", lbName)
	address, err := c.neutron.CreateFloatingIP(c.networkID(network), balancer.VIPs[0].ID)
	if err == nil {
		driver := c.octavia.Provider()
		driver.Submit(driver.AssociateFloatingIP(balancer.ID, address))
	}
	return address, err
}

// AddFloatingIPTo gives a server's port a floating IP.
func (c *Cloud) AddFloatingIPTo(portID, network string) (netip.Addr, error) {
	return c.neutron.CreateFloatingIP(c.networkID(network), portID)
}

// Answers returns the backends that OVN would now give the traffic for a load balancer's port, sorted, as
// "web1:8443". One that no port holds goes by its address. A load balancer that does not exist has none.
func (c *Cloud) Answers(lbName string, port uint16) []string {
	balancer, found := c.octavia.Balancer(lbName)
	if !found {
		return nil
	}
	var answers []string
	for _, backend := range c.northd.Served(balancer.ID, port) {
		answers = append(answers, c.backendName(backend, c.octavia.BackendSubnets(balancer.ID, port, backend)))
	}
	slices.Sort(answers)
	return slices.Compact(answers)
}

func (c *Cloud) backendName(backend netip.AddrPort, subnetIDs []string) string {
	for _, id := range subnetIDs {
		if port, found := c.neutron.PortAt(id, backend.Addr()); found {
			return fmt.Sprintf("%s:%d", port.Name, backend.Port())
		}
	}
	return backend.String()
}

// Writes counts the OVSDB transactions and HTTP requests from clients that asked for a change, refused or not.
func (c *Cloud) Writes() int {
	_, writes := c.front.Counts()
	for _, server := range c.dbServers {
		writes += server.Writes()
	}
	return writes
}

// Requests counts all HTTP requests, those for tokens included.
func (c *Cloud) Requests() int {
	requests, _ := c.front.Counts()
	return requests
}

// Inject queues a fault for one request.
func (c *Cloud) Inject(fault Fault) { c.front.Inject(fault) }

// ExpireTokens makes every token issued so far invalid.
func (c *Cloud) ExpireTokens() { c.keystone.ExpireTokens() }

// SetReachable(false) hangs up on every OVSDB client, now and whenever one connects, until SetReachable(true).
func (c *Cloud) SetReachable(reachable bool) {
	for _, server := range c.dbServers {
		server.SetReachable(reachable)
	}
}

// Idle returns once the provider and northd have nothing left to do. It fails if ctx ends or the cloud
// closes first, or if a database has refused a transaction of the cloud's own.
func (c *Cloud) Idle(ctx context.Context) error {
	for !c.settled() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !c.sleep(idlePoll) {
			return errors.New("the demo cloud has been closed")
		}
	}
	return cmp.Or(c.nb.Err(), c.sb.Err())
}

// settled asks the provider before and after northd, since each can give the other new work.
func (c *Cloud) settled() bool {
	before, left := c.octavia.Provider().Progress()
	if left > 0 || !c.northd.Sync() {
		return false
	}
	after, left := c.octavia.Provider().Progress()
	return left == 0 && after == before
}
