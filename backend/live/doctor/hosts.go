package doctor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/hosts"
	"ovnsight/backend/live/source"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// checkHosts tries one gateway chassis and one compute host, which are often set up differently.
func checkHosts(ctx context.Context, settings config.Settings, way route, south []Check) []Check {
	switch {
	case !settings.Hosts.Set():
		return nil
	case settings.SB.Source == "" || ovn.IsFile(settings.SB.Source):
		return []Check{check(HopHost, "", Failed, "only a live southbound database can name the hosts: give --sb its remotes")}
	case !slices.ContainsFunc(south, func(c Check) bool { return c.Status == OK || c.Status == Warning }):
		return []Check{check(HopHost, "", Skipped, "not tried, because the southbound database, which names the hosts, did not answer")}
	}
	pool, err := hosts.New(ctx, hosts.Config{Hosts: settings.Hosts, SSHConfig: settings.SSHConfig, Proxy: way.proxy, ReadOnly: true})
	if err != nil {
		return []Check{check(HopHost, "", Failed, "%v", err)}
	}
	defer pool.Close()
	samples, err := sampleChassis(ctx, settings, way)
	if err != nil {
		return []Check{check(HopHost, "", Failed, "%v", err)}
	}
	if len(samples) == 0 {
		return []Check{check(HopHost, "", Skipped, "no chassis is registered")}
	}
	checks := make([]Check, len(samples))
	for i, chassis := range samples {
		began := time.Now()
		report := pool.Ask(ctx, hosts.Target{Chassis: chassis.Name, Hostname: chassis.Hostname, BFD4: true})
		checks[i] = hostCheck(chassis, report, time.Since(began))
	}
	return checks
}

func sampleChassis(ctx context.Context, settings config.Settings, way route) (samples []*cloud.Chassis, err error) {
	south := config.Settings{SB: settings.SB, ReadOnly: true}
	sources, err := source.Open(ctx, source.Config{Settings: south, Dial: way.dial, Patience: patience, Scope: source.Scope{Parts: row.PartHosting}})
	if err != nil {
		return nil, err
	}
	defer sources.Close()
	sources.Start()
	snapshot, err := sources.Load(ctx)
	for _, gateway := range []bool{true, false} {
		kind := slices.DeleteFunc(slices.Clone(snapshot.Hosts), func(c *cloud.Chassis) bool { return c.Raw == nil || c.Offered != gateway })
		if len(kind) > 0 {
			samples = append(samples, kind[max(0, slices.IndexFunc(kind, (*cloud.Chassis).Running))])
		}
	}
	return samples, err
}

func hostCheck(chassis *cloud.Chassis, report *host.Report, took time.Duration) Check {
	target := string(chassis.Name)
	if chassis.Hostname != chassis.Name {
		target += " (" + string(chassis.Hostname) + ")"
	}
	if problem := cmp.Or(report.Problem, report.Flows.Problem, report.BFD.Problem, report.Controller.Problem); problem.Kind != "" {
		return check(HopHost, target, Failed, "%s", problem)
	}
	if i := slices.IndexFunc(report.Egress, func(link host.Link) bool { return link.MTU == 0 }); i >= 0 {
		return check(HopHost, target, Warning, "the MTU of %s, which its tunnels leave by, cannot be read: let the prefix run ip -o link show", report.Egress[i].Name)
	}
	return check(HopHost, target, OK, "Open vSwitch and ovn-controller answered in %s: %s, %s, %s", rounded(took),
		text.Count(len(report.Switch.Tunnels), "tunnel"), text.Count(len(report.Switch.Taps), "tap"), text.Count(report.Flows.Count, "flow"))
}
