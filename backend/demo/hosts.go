package demo

import (
	"sync"

	"ovnsight/backend/demo/vswitch"
)

// hostFaults holds what has been done to each chassis's switch.
type hostFaults struct {
	mu        sync.Mutex
	byChassis map[string]func(*vswitch.Host)
}

// AlterHost has a chassis's tools show its switch as alter leaves it, in place of any earlier change; nil undoes that.
// The databases and the traffic notice nothing.
func (c *Cloud) AlterHost(chassis string, alter func(*vswitch.Host)) {
	mustExist(c.northd.Host(chassis) != nil, "chassis", chassis)
	c.hostFaults.mu.Lock()
	defer c.hostFaults.mu.Unlock()
	if c.hostFaults.byChassis == nil {
		c.hostFaults.byChassis = map[string]func(*vswitch.Host){}
	}
	c.hostFaults.byChassis[chassis] = alter
}

// RunOnHost answers a command line as a chassis would, without a process.
func (c *Cloud) RunOnHost(chassis string, words []string) (stdout, stderr string, status int) {
	h := c.northd.Host(chassis)
	if h == nil {
		h = &vswitch.Host{SystemID: chassis, Unreachable: true}
	}
	c.hostFaults.mu.Lock()
	defer c.hostFaults.mu.Unlock()
	if alter := c.hostFaults.byChassis[chassis]; alter != nil {
		alter(h)
	}
	return h.Run(words)
}

// LearnPeers has each router learn the MACs of its upstream routers, as traffic would. A probe needs them.
func (c *Cloud) LearnPeers() { c.northd.LearnPeers() }
