package source

import (
	"context"
	"slices"
	"sync"
	"time"

	"ovnsight/backend/live/hosts"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

const (
	// hostPeriod leaves time for the answer and its verdict, within five seconds of a fault.
	hostPeriod = 3500 * time.Millisecond
	// hostPause is the period for a host that has failed, and for those under the load balancer on screen.
	hostPause = 10 * time.Second
	// recheckPeriod is the period for a host that shows what may be a fault, and recheckLimit outlasts the longest wait for one.
	recheckPeriod, recheckLimit = time.Second, 15 * time.Second
	// fewHostsWait is how long a question about a few hosts waits for them. One about more waits until each has failed.
	fewHostsWait, fewHosts = 5 * time.Second, 8
	// mostSeldom bounds the hosts that are watched because others have lost their tunnels to them.
	mostSeldom = 32
)

// asking holds the hosts whose answers are awaited, and when each of the others last gave one.
type asking struct {
	mu      sync.Mutex
	awaited map[text.Name]int
	last    map[text.Name]*host.Report
}

func (c *Cloud) openHosts() (err error) {
	settings := c.config.Settings
	c.asking.awaited, c.asking.last = map[text.Name]int{}, map[text.Name]*host.Report{}
	// Today's hosts beside the rows of another time would show faults that never were.
	if settings.Hosts.Set() && c.config.Replay == nil && settings.SB.Source != "" && !ovn.IsFile(settings.SB.Source) {
		c.hosts, err = hosts.New(c.ctx, hosts.Config{Hosts: settings.Hosts, SSHConfig: settings.SSHConfig, Proxy: c.config.Proxy, ReadOnly: settings.ReadOnly})
	}
	return err
}

// AsksHosts reports whether there is a way to the hosts, and a live southbound database to name them.
func (c *Cloud) AsksHosts() bool { return c.hosts != nil }

// AskHosts asks these chassis now, and returns once the next snapshot has a report of each, if only of a failure.
// A host that shows what may be a fault is asked again, until that has passed or lasted.
// It does nothing without AsksHosts, and leaves out a chassis that is not registered.
func (c *Cloud) AskHosts(ctx context.Context, chassis ...text.Name) {
	if c.hosts == nil || len(chassis) == 0 {
		return
	}
	c.askOnce(ctx, chassis)
	for deadline := time.Now().Add(recheckLimit); time.Now().Before(deadline); {
		recheck := c.Snapshot().Recheck
		chassis = slices.DeleteFunc(slices.Clone(chassis), func(name text.Name) bool { return !slices.Contains(recheck, name) })
		if len(chassis) == 0 || !pause(ctx, recheckPeriod) {
			return
		}
		c.askOnce(ctx, chassis)
	}
}

func (c *Cloud) askOnce(ctx context.Context, chassis []text.Name) {
	if len(chassis) <= fewHosts {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, fewHostsWait)
		defer cancel()
	}
	began, targets := time.Now(), targetsOf(c.Snapshot(), chassis)
	select {
	case <-c.startAsking(targets):
	case <-ctx.Done():
		c.giveUpOn(targets, began)
	}
	c.feed((*build.Builder).ShowHostReports)
}

// giveUpOn marks the hosts that have yet to answer as unknown. An answer that comes later still counts.
func (c *Cloud) giveUpOn(targets []hosts.Target, began time.Time) {
	late := host.Problem{Kind: host.Slow, Cause: "it did not answer in time", Cure: "ovnsight doctor waits longer, and says more"}
	for _, target := range targets {
		c.tellHost(&host.Report{Chassis: target.Chassis, Read: began, Problem: late}) // any newer report stays
	}
}

// RunOnHost runs one of the closed list of commands on a chassis that has answered as itself.
func (c *Cloud) RunOnHost(ctx context.Context, chassis text.Name, command hosts.Command) ([]byte, host.Problem) {
	snapshot := c.Snapshot()
	report, targets := snapshot.HostReport(chassis), targetsOf(snapshot, []text.Name{chassis})
	switch {
	case c.hosts == nil || report == nil || len(targets) == 0:
		return nil, host.Problem{Kind: host.Failed, Cause: (*host.Report)(nil).Unknown()}
	case !report.Answered():
		return nil, report.Problem
	}
	return c.hosts.Run(ctx, targets[0], command)
}

func targetsOf(snapshot *cloud.Snapshot, names []text.Name) (targets []hosts.Target) {
	var ipv4, ipv6 bool
	for session := range snapshot.Sessions() {
		ipv4, ipv6 = ipv4 || session.Peer.Is4(), ipv6 || session.Peer.Is6()
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if chassis := snapshot.HostNamed(name); chassis != nil && chassis.Raw != nil {
			gateway := snapshot.ChassisNamed(name) != nil
			targets = append(targets, hosts.Target{Chassis: name, Hostname: chassis.Hostname, BFD4: gateway && ipv4, BFD6: gateway && ipv6, Recheck: slices.Contains(snapshot.Recheck, name)})
		}
	}
	return targets
}

// startAsking returns a channel that is closed once the builder has every answer.
func (c *Cloud) startAsking(targets []hosts.Target) <-chan struct{} {
	c.asking.mu.Lock()
	defer c.asking.mu.Unlock()
	for _, target := range targets {
		c.asking.awaited[target.Chassis]++
	}
	done := make(chan struct{})
	go func() { // closing the pool ends it
		defer close(done)
		c.hosts.AskEach(targets, func(report *host.Report) {
			c.tellHost(report)
			c.asking.mu.Lock()
			defer c.asking.mu.Unlock()
			c.asking.awaited[report.Chassis]--
			c.asking.last[report.Chassis] = report
		})
	}()
	return done
}

// tellHost wakes nobody for a report that says nothing new.
func (c *Cloud) tellHost(report *host.Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.builder.SetHostReport(c.probes.addTo(report)) {
		c.news.announce(c.builder)
	}
}

// watchHosts keeps asking the gateway chassis, and the hosts of the object on screen. It lets the databases load first.
func (c *Cloud) watchHosts() {
	parts := c.config.Scope.Parts
	if c.await(c.ctx, func(s cloud.Sources) bool {
		return !loading(s.NB, parts&^row.PartsSouth) && !loading(s.SB, parts&row.PartsSouth)
	}) != nil {
		return
	}
	ticker := time.NewTicker(hostPeriod)
	defer ticker.Stop()
	for all := true; ; {
		c.startAsking(c.hostsDue(all))
		var soon <-chan time.Time
		if all || len(c.Snapshot().Recheck) > 0 {
			soon = time.After(recheckPeriod)
		}
		select {
		case <-soon:
			all = false
		case <-ticker.C:
			all = true
		case <-c.hostFocusChanged:
			all = true
		case <-c.ctx.Done():
			return
		}
	}
}

// hostsDue lists, without all, only the hosts that must confirm a fault. One that has shown a fault is watched until it is mended.
func (c *Cloud) hostsDue(all bool) []hosts.Target {
	snapshot := c.Snapshot()
	if !all && len(snapshot.Recheck) == 0 {
		return nil
	}
	c.mu.Lock()
	focus := c.focus
	c.mu.Unlock()
	often, seldom := snapshot.GatewayChassis(), []text.Name(nil)
	if under := snapshot.ChassisUnder(focus); focus.Kind == cloud.KindChassis && len(under) <= fewHosts {
		often = append(often, under...)
	} else if focus.Kind != cloud.KindRouter {
		seldom = under
	}
	if !all {
		often, seldom = nil, nil
	} else {
		seldom = append(seldom, snapshot.Faulty...)
		for _, chassis := range snapshot.Hosts {
			if len(chassis.CutFrom) > 0 && len(seldom) < mostSeldom {
				seldom = append(seldom, chassis.Name)
			}
		}
	}
	often = append(often, snapshot.Recheck...)
	targets := targetsOf(snapshot, slices.Concat(often, seldom))
	for i := range targets {
		targets[i].Watched = true
	}
	c.asking.mu.Lock()
	defer c.asking.mu.Unlock()
	return slices.DeleteFunc(targets, func(target hosts.Target) bool {
		last := c.asking.last[target.Chassis]
		resting := last != nil && time.Since(last.Read) < hostPause && (!last.Answered() || !slices.Contains(often, target.Chassis))
		return resting || c.asking.awaited[target.Chassis] > 0
	})
}
