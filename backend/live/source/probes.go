package source

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"ovnsight/backend/live/hosts"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

const (
	// reprobePeriod is how often a watcher repeats a probe that has failed, so that its fault lasts as long as the cause.
	reprobePeriod = 30 * time.Second
	// mostPeers bounds those that are asked on one network. One answer proves the uplink.
	mostPeers = 4
)

// probes holds each chassis's latest, which are added to its reports.
type probes struct {
	// running lets one probing go on at a time, since each would take the other's answers for traffic.
	running sync.Mutex
	mu      sync.Mutex
	latest  map[text.Name]map[api.ID]host.Probe
}

func (p *probes) keep(chassis text.Name, probe host.Probe) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest == nil {
		p.latest = map[text.Name]map[api.ID]host.Probe{}
	}
	if p.latest[chassis] == nil {
		p.latest[chassis] = map[api.ID]host.Probe{}
	}
	p.latest[chassis][probe.Network] = probe
}

// addTo returns a report with its chassis's probes.
func (p *probes) addTo(report *host.Report) *host.Report {
	p.mu.Lock()
	defer p.mu.Unlock()
	own := p.latest[report.Chassis]
	if own == nil || !report.Answered() {
		return report
	}
	maps.DeleteFunc(own, func(_ api.ID, probe host.Probe) bool { return time.Since(probe.At) > host.ProbeLifetime })
	with := *report
	with.Probes = nil
	for _, network := range slices.Sorted(maps.Keys(own)) {
		with.Probes = append(with.Probes, own[network])
	}
	return &with
}

// FailedProbes lists the networks that some chassis has been found not to reach.
func (c *Cloud) FailedProbes() (networks []api.ID) {
	c.probes.mu.Lock()
	defer c.probes.mu.Unlock()
	for _, own := range c.probes.latest {
		for network, probe := range own {
			if probe.Failed() && !slices.Contains(networks, network) {
				networks = append(networks, network)
			}
		}
	}
	return networks
}

// CannotProbe says why no probe can be sent, or returns nil.
func (c *Cloud) CannotProbe() error {
	switch {
	case c.hosts == nil:
		return errors.New("a probe is sent by a host: give --hosts or --host-exec, and a live --sb")
	case c.config.Settings.ReadOnly:
		return errors.New("read-only is set, so no probe is sent")
	}
	return nil
}

// ProbeUplinks has each gateway chassis that has answered probe the peers on some external networks, or on all. It
// returns once the next snapshot has the results. It does nothing if it CannotProbe.
func (c *Cloud) ProbeUplinks(ctx context.Context, networks ...api.ID) {
	if c.CannotProbe() != nil {
		return
	}
	c.probes.running.Lock()
	defer c.probes.running.Unlock()
	snapshot := c.Snapshot()
	var all []*hosts.Probing
	for _, upstream := range snapshot.Upstreams() {
		if len(networks) == 0 || slices.Contains(networks, upstream.ID) {
			all = append(all, c.probingsOf(snapshot, upstream)...)
		}
	}
	hosts.Probe(c.runner(ctx), func(wait time.Duration) bool { return pause(ctx, wait) }, all)
	for i := 0; i < len(all); {
		first, best := all[i], all[i].Result
		for ; i < len(all) && all[i].Chassis == first.Chassis && all[i].Network == first.Network; i++ {
			if result := all[i].Result; !best.Answered && (result.Answered || (result.Failed() && !best.Failed())) {
				best = result
			}
		}
		c.probes.keep(first.Chassis, best)
	}
	for _, name := range snapshot.GatewayChassis() {
		if report := c.Snapshot().HostReport(name); report.Answered() {
			c.tellHost(report)
		}
	}
	c.feed((*build.Builder).ShowHostReports)
}

// probingsOf lists those of one network, chassis by chassis. Where none can be sent, it keeps the reason.
func (c *Cloud) probingsOf(snapshot *cloud.Snapshot, upstream *cloud.Upstream) (all []*hosts.Probing) {
	peers := slices.DeleteFunc(slices.SortedFunc(maps.Keys(upstream.Peers), netip.Addr.Compare), func(peer netip.Addr) bool {
		return upstream.Peers[peer].MAC == reach.MAC{}
	})
	var doubt string
	switch {
	case len(upstream.Physnets()) > 1:
		doubt = "a routed network is not probed"
	case len(peers) == 0:
		doubt = "no router has learnt its peer's MAC, by which an answer is known"
	}
	vlan := snapshot.VLAN(upstream.Network, upstream.Physnet)
	for _, name := range snapshot.GatewayChassis() {
		report := snapshot.HostReport(name)
		if !report.Answered() {
			continue
		}
		switch _, bridge := report.Switch.BridgeFor(upstream.Physnet); {
		case bridge == nil:
		case doubt != "":
			c.probes.keep(name, host.Probe{Network: upstream.ID, At: time.Now(), Doubt: doubt})
		default:
			for _, peer := range peers[:min(len(peers), mostPeers)] {
				all = append(all, &hosts.Probing{Chassis: name, Bridge: bridge, Network: upstream.ID, VLAN: vlan, Peer: peer, MAC: upstream.Peers[peer].MAC})
			}
		}
	}
	return all
}

func (c *Cloud) repeatFailedProbes() {
	for pause(c.ctx, reprobePeriod) {
		if failed := c.FailedProbes(); len(failed) > 0 {
			c.ProbeUplinks(c.ctx, failed...)
		}
	}
}
