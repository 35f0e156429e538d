// Package demo runs a small OpenStack cloud on OVN inside the process, behind real OVSDB and HTTP
// servers on loopback. It needs nothing installed and writes no file.
//
// It backs the --demo flag, and it is the fast double of the lab in tests: its Octavia, provider and
// Neutron make the mistakes that the real ones make. It imports nothing else of ovnsight, so it
// cannot share a misunderstanding with the code under test.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/keystone"
	"ovnsight/backend/demo/neutron"
	"ovnsight/backend/demo/northd"
	"ovnsight/backend/demo/octavia"
	"ovnsight/backend/demo/provider"
	"ovnsight/backend/demo/rest"
)

// The credentials. The users and the project are in the domain whose id is "default". Admin may do
// anything; Reader sees Project alone, and may not write.
const (
	Admin    = keystone.Admin
	Reader   = keystone.Reader
	Password = keystone.Password
	Project  = keystone.Project
	Region   = keystone.Region
)

// Seed says what the cloud starts with.
type Seed int

const (
	// Showcase is a cloud to look at: a dozen load balancers and routers, a lost mapping, a dead
	// backend, a blocked one and a flapping uplink.
	Showcase Seed = iota
	// Lab has the objects, names and addresses of the seeded lab, and is healthy.
	Lab
)

// Provider is a release of ovn-octavia-provider.
type Provider = provider.Release

// The releases are those of the three labs: 2025.1, 2026.2 and Zed.
const (
	ProviderLab    = provider.Lab
	ProviderMaster = provider.Master
	ProviderZed    = provider.Zed
)

// Options says which cloud to start. The zero value is the showcase at full speed.
type Options struct {
	Seed     Seed
	Provider Provider
	// Pace is the pause between the separate transactions of the provider or of Neutron, and before a
	// probe or BFD session changes state. At zero they are still separate, and still asynchronous.
	Pace time.Duration
	// NoMultihoming is a Neutron without the extensions for several gateways, ECMP and BFD. Seeded
	// routers then have only their first gateway.
	NoMultihoming bool
	// ChassisGroups places gateways with one HA_Chassis_Group a router, in place of Gateway_Chassis.
	ChassisGroups bool
	// PageSize is the most objects that a list returns at once; zero is no limit.
	PageSize int
	// Tenants adds that many projects, each with a healthy router and load balancer named tenant-N.
	Tenants int
}

// Cloud is a running cloud. It is safe for concurrent use.
type Cloud struct {
	options Options
	authURL string

	nb, sb     *db.Database
	dbServers  []*db.Server // northbound, southbound
	apiServers []*http.Server
	front      *rest.Front

	keystone *keystone.Service
	neutron  *neutron.Service
	octavia  *octavia.Service
	northd   *northd.Northd
	traffic  traffic

	hostFaults hostFaults

	seeded  bool // set before any goroutine starts
	stopped <-chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start returns once the cloud is seeded, settled and listening.
func Start(options Options) (*Cloud, error) {
	listeners, err := listen(5)
	if err != nil {
		return nil, err
	}
	north, south, identity, network, balancing := listeners[0], listeners[1], listeners[2], listeners[3], listeners[4]
	ctx, stop := context.WithCancel(context.Background())
	c := &Cloud{
		options: options, authURL: urlOf(identity) + "/v3", stopped: ctx.Done(), stop: stop,
		nb: db.New(db.Northbound()), sb: db.New(db.Southbound()),
	}
	c.keystone = keystone.New(map[string]string{"identity": c.authURL, "network": urlOf(network), "load-balancer": urlOf(balancing)})
	c.front = &rest.Front{Authenticate: c.keystone.Authenticate, PageSize: options.PageSize}
	c.northd = northd.New(c.nb, c.sb)
	c.neutron = neutron.New(c.nb, c.sb, neutron.Options{
		NoMultihoming: options.NoMultihoming, ChassisGroups: options.ChassisGroups, Pause: c.pause,
	})
	c.octavia = octavia.New(options.Provider, c.nb, c.neutron, func() { c.pause(); c.traffic.send() })
	c.northd.OnProbe(c.octavia.Provider().ProbeChanged)

	flapping, err := c.seed()
	err = cmp.Or(err, c.nb.Err(), c.sb.Err())
	if err != nil {
		stop()
		closeAll(listeners)
		return nil, fmt.Errorf("seed the demo cloud: %w", err)
	}
	c.seeded = true
	c.northd.SetPace(options.Pace)

	c.running.Go(func() { c.northd.Run(ctx) })
	c.running.Go(func() { c.octavia.Provider().Run(ctx) })
	for _, link := range flapping {
		c.running.Go(func() { c.flap(link) })
	}
	c.dbServers = []*db.Server{db.Serve(north, c.nb), db.Serve(south, c.sb)}
	c.serve(ctx, identity, c.keystone.API())
	c.serve(ctx, network, c.neutron.API())
	c.serve(ctx, balancing, c.octavia.API())
	return c, nil
}

func listen(count int) ([]net.Listener, error) {
	var listeners []net.Listener
	for range count {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			closeAll(listeners)
			return nil, fmt.Errorf("the demo cloud needs ports on 127.0.0.1: %w", err)
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

func closeAll(listeners []net.Listener) {
	for _, listener := range listeners {
		_ = listener.Close()
	}
}

func urlOf(listener net.Listener) string { return "http://" + listener.Addr().String() }

func (c *Cloud) serve(ctx context.Context, listener net.Listener, api rest.API) {
	server := &http.Server{
		Handler: c.front.Handler(api), ReadHeaderTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    log.New(io.Discard, "", 0), // the terminal belongs to the console
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state { // net/http does not wait for a connection's goroutine, so Close has to
			case http.StateNew:
				c.running.Add(1)
			case http.StateClosed:
				c.running.Done()
			default:
			}
		},
	}
	c.apiServers = append(c.apiServers, server)
	c.running.Go(func() { _ = server.Serve(listener) }) // it ends only by Close
}

// pause comes between two transactions. The real services are so slow that northd has seen the first
// by the time of the second, and some faults depend on that, so it is made certain here.
func (c *Cloud) pause() {
	if c.seeded {
		c.northd.Sync()
		c.sleep(c.options.Pace)
	}
}

// sleep reports whether the cloud is still running.
func (c *Cloud) sleep(d time.Duration) bool {
	select {
	case <-c.stopped:
		return false
	case <-time.After(d):
		return true
	}
}

// Close stops the cloud and waits for all of its goroutines.
func (c *Cloud) Close() {
	c.stop()
	for _, server := range c.apiServers {
		_ = server.Close()
	}
	for _, server := range c.dbServers {
		server.Close()
	}
	c.running.Wait()
}

// NB returns the northbound database's remote, as tcp:127.0.0.1:PORT.
func (c *Cloud) NB() string { return c.dbServers[0].Remote() }

// SB returns the southbound database's remote.
func (c *Cloud) SB() string { return c.dbServers[1].Remote() }

// AuthURL returns Keystone's v3 endpoint.
func (c *Cloud) AuthURL() string { return c.authURL }
