package track

import (
	"cmp"
	"maps"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// cut is the dead tunnels that one chassis gets the blame for.
type cut struct {
	peers []text.Name
	// all is whether the chassis has no tunnel left, so that those without BFD are taken to be down too.
	all bool
}

// blameTunnels gives each dead tunnel to one of its ends, so that as few chassis as possible explain them all.
func (t *Hosts) blameTunnels() {
	down := t.deadTunnels()
	type end struct{ live, absent, unplugged bool }
	ends := map[text.Name]end{}
	for name := range down {
		report := t.reports.Get(name)
		ends[name] = end{
			live: t.hasLiveTunnel(name, down[name]), absent: report != nil && report.Problem.Kind == host.Unreachable,
			unplugged: report.Answered() && slices.ContainsFunc(report.Egress, func(link host.Link) bool { return link.Trouble() != "" }),
		}
	}
	cuts := map[text.Name]cut{}
	for len(down) > 0 {
		name := slices.MinFunc(slices.Collect(maps.Keys(down)), func(a, b text.Name) int {
			return cmp.Or(cloud.TrueFirst(!ends[a].live, !ends[b].live), cloud.TrueFirst(ends[a].absent, ends[b].absent),
				cloud.TrueFirst(ends[a].unplugged, ends[b].unplugged), cmp.Compare(len(down[b]), len(down[a])), cmp.Compare(a, b))
		})
		e, peers := ends[name], slices.Sorted(maps.Keys(down[name]))
		cuts[name] = cut{peers, !e.live && (len(peers) > 1 || e.unplugged)}
		delete(down, name)
		for _, peer := range peers {
			delete(down[peer], name)
			if len(down[peer]) == 0 {
				delete(down, peer)
			}
		}
	}
	for _, blamed := range []map[text.Name]cut{cuts, t.cuts} {
		for name := range blamed {
			if was, is := t.cuts[name], cuts[name]; was.all != is.all || !slices.Equal(was.peers, is.peers) {
				t.chassis.changed[name] = true
			}
		}
	}
	t.cuts = cuts
}

// deadTunnels lists each from both ends. It leaves out one whose other end runs no BFD on it, or has seen it work since.
func (t *Hosts) deadTunnels() map[text.Name]map[text.Name]bool {
	down := map[text.Name]map[text.Name]bool{}
	for name, signs := range t.signs {
		for _, s := range signs {
			if s.Kind != cloud.TunnelDown || !s.confirmed || t.chassis.rows[s.Subject] == nil {
				continue
			}
			if other := t.reports.Get(s.Subject); other.Answered() && other.Flows.Problem.Kind == "" && slices.ContainsFunc(other.Switch.TunnelsTo(name), func(back host.Tunnel) bool {
				return !back.BFD.Monitored || (back.BFD.Forwarding && other.Read.After(t.reports.Get(name).Read))
			}) {
				continue
			}
			for _, pair := range [][2]text.Name{{name, s.Subject}, {s.Subject, name}} {
				if down[pair[0]] == nil {
					down[pair[0]] = map[text.Name]bool{}
				}
				down[pair[0]][pair[1]] = true
			}
		}
	}
	return down
}

// hasLiveTunnel goes by the chassis's own report, unless that is too old to know of a dead tunnel, and else by the others'.
func (t *Hosts) hasLiveTunnel(name text.Name, dead map[text.Name]bool) bool {
	live := func(tunnel host.Tunnel) bool { return tunnel.BFD.Forwarding && !dead[tunnel.Peer] }
	if own := t.reports.Get(name); own.Answered() && slices.ContainsFunc(t.signs[name], func(s sign) bool { return s.Kind == cloud.TunnelDown }) {
		return slices.ContainsFunc(own.Switch.Tunnels, live)
	}
	for other, report := range t.reports.All() {
		if report.Answered() && report.Flows.Problem.Kind == "" && !dead[other] && slices.ContainsFunc(report.Switch.TunnelsTo(name), forwards) {
			return true
		}
	}
	return false
}
