// Package provider is the demo's ovn-octavia-provider. It turns Octavia's requests into northbound
// transactions, one request at a time and in the real provider's order, and it makes the real
// provider's mistakes. Its only memory is the northbound database.
package provider

import (
	"context"
	"sync"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/neutron"
)

// Release selects which upstream fixes the provider has.
type Release int

// The releases are those of the three labs.
const (
	// Lab is 8.0.0: removing a member deletes its address's mapping, whoever else needs it (LP 2051172).
	Lab Release = iota
	// Master is 11: the mapping stays if another pool needs it, but goes when its member is disabled (LP 2112110).
	// Disabling a load balancer works, and the VIP's port has an owner.
	Master
	// Zed is 3.0.0, which differs most: see zed.go.
	Zed
)

// Provisioning is an object's provisioning status.
type Provisioning string

// The provisioning statuses.
const (
	Active        Provisioning = "ACTIVE"
	Failed        Provisioning = "ERROR"
	Deleted       Provisioning = "DELETED"
	PendingCreate Provisioning = "PENDING_CREATE"
	PendingUpdate Provisioning = "PENDING_UPDATE"
	PendingDelete Provisioning = "PENDING_DELETE"
)

// Operating is an object's operating status.
type Operating string

// The operating statuses.
const (
	Online    Operating = "ONLINE"
	Offline   Operating = "OFFLINE"
	Degraded  Operating = "DEGRADED"
	Error     Operating = "ERROR"
	NoMonitor Operating = "NO_MONITOR"
)

// Status is news of one object. An empty Operating leaves that status as it is.
type Status struct {
	ID           string
	Provisioning Provisioning
	Operating    Operating
}

// Job is one queued request. Where the real provider would raise an exception, it returns no
// statuses, and Octavia's objects stay pending.
type Job func() []Status

// Octavia is the provider's way back.
type Octavia interface {
	Report([]Status)
	// Enabled returns an object's admin_state_up.
	Enabled(id string) (enabled, known bool)
}

// Provider is safe for concurrent use.
type Provider struct {
	release Release
	nb      *db.Database
	neutron *neutron.Service
	octavia Octavia
	pause   func()
	queued  chan struct{}

	mu       sync.Mutex
	queue    []Job // the job that is running stays at the head
	finished int
}

// New returns a provider that calls pause before each transaction that matters to traffic.
func New(release Release, nb *db.Database, network *neutron.Service, octavia Octavia, pause func()) *Provider {
	return &Provider{release: release, nb: nb, neutron: network, octavia: octavia, pause: pause, queued: make(chan struct{}, 1)}
}

// Submit queues jobs.
func (p *Provider) Submit(jobs ...Job) {
	p.mu.Lock()
	p.queue = append(p.queue, jobs...)
	p.mu.Unlock()
	select {
	case p.queued <- struct{}{}:
	default:
	}
}

// Progress returns how many jobs have ended and how many have not.
func (p *Provider) Progress() (finished, left int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.finished, len(p.queue)
}

// Run works on the queue until ctx ends.
func (p *Provider) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.queued:
			p.Drain()
		}
	}
}

// Drain works until the queue is empty. It must not be called while Run is running.
func (p *Provider) Drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) > 0 {
		job := p.queue[0]
		p.mu.Unlock()
		p.octavia.Report(job())
		p.mu.Lock()
		p.queue = p.queue[1:]
		p.finished++
	}
}
