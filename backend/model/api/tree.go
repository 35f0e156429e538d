package api

import (
	"iter"
	"slices"
	"time"

	"ovnsight/backend/model/text"
)

// BalancerTree is a load balancer with everything under it.
type BalancerTree struct {
	LoadBalancer
	Listeners   []Listener
	Pools       []PoolTree
	FloatingIPs []FloatingIP // those of the VIP ports
	// Detailed is false after a bulk read, which lists the members' ids but cannot fetch the members.
	Detailed bool
	// Unreadable describes the records under it that could not be decoded.
	Unreadable []string
	// Read is when the first request for this tree was sent.
	Read time.Time
}

// Objects yields the load balancer and everything under it.
func (t *BalancerTree) Objects() iter.Seq[Common] {
	objects := []Common{t.Common}
	for _, listener := range t.Listeners {
		objects = append(objects, listener.Common)
	}
	for _, pool := range t.Pools {
		objects = append(objects, pool.Common)
		if pool.Monitor != nil {
			objects = append(objects, pool.Monitor.Common)
		}
		for _, member := range pool.Details {
			objects = append(objects, member.Common)
		}
	}
	return slices.Values(objects)
}

// Busy reports whether Octavia is at work on the tree. A listener does not count, nor a pool's update: the provider
// leaves those pending for good after some edits, and while they are really at work, so is the load balancer.
func (t *BalancerTree) Busy() bool {
	for object := range t.Objects() {
		if object.Provisioning.Pending() && !t.forgettable(object) {
			return true
		}
	}
	return false
}

// LeftPending reports whether one of the tree's objects is pending although no work is going on.
func (t *BalancerTree) LeftPending(object Common) bool {
	return object.Provisioning.Pending() && !t.Busy()
}

func (t *BalancerTree) forgettable(object Common) bool {
	const pendingUpdate Provisioning = "PENDING_UPDATE"
	return slices.ContainsFunc(t.Listeners, func(l Listener) bool { return l.ID == object.ID }) ||
		(object.Provisioning == pendingUpdate && slices.ContainsFunc(t.Pools, func(p PoolTree) bool { return p.ID == object.ID }))
}

// PoolTree is a pool with its monitor and, in a detailed tree, its members.
type PoolTree struct {
	Pool
	Monitor *Monitor
	Details []Member
}

// RouterTree is a router with its ports and floating IPs.
type RouterTree struct {
	Router
	GatewayPorts   []Port
	InterfacePorts []Port
	FloatingIPs    []FloatingIP
	Unreadable     []string
	Read           time.Time
}

// Directory is what names and addresses are looked up in.
type Directory struct {
	Projects       []Project
	Networks       []Network
	Subnets        []Subnet
	SecurityGroups []SecurityGroup
}

// Identity is who the token belongs to, and what the cloud offers.
type Identity struct {
	User        text.Name
	Project     Project
	Roles       []text.Name
	AuthURL     string
	Region      string
	Octavia     bool // the catalog has a load-balancer service
	Neutron     bool
	Multihoming bool // Neutron has external-gateway-multihoming; known once Extensions has been read
}

// Admin reports whether the token may see every project's objects and set the admin-only fields.
func (i Identity) Admin() bool { return slices.Contains(i.Roles, "admin") }

// OnlyReads reports whether the token has no role but readers' ones.
func (i Identity) OnlyReads() bool {
	for _, role := range i.Roles {
		if role != "reader" && role != "load-balancer_observer" && role != "load-balancer_global_observer" {
			return false
		}
	}
	return len(i.Roles) > 0
}
