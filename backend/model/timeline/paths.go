package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"go4.org/netipx"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
)

// PathChange is a way for traffic that fares differently.
type PathChange struct {
	Object        cloud.Ref
	Path          string
	Before, After string
	Worse         bool
}

// path is how one way for traffic fares, by the evaluator.
type path struct {
	name, fate string
	health     cloud.Health
	// clients holds those who always get through, where that is asked.
	clients *netipx.IPSet
}

// comparePaths leaves out the paths that only one moment has: those came or went with an object.
func comparePaths(before, after *check.State) (changes []PathChange) {
	compare := func(object cloud.Ref, old, next map[string]path) {
		for _, key := range slices.Sorted(maps.Keys(next)) {
			if was, is := old[key], next[key]; was.name != "" && (was.fate != is.fate || was.health != is.health) {
				worse := is.health < min(was.health, cloud.Unknown) || shutOut(was.clients, is.clients)
				changes = append(changes, PathChange{object, is.name, was.fate, is.fate, worse})
			}
		}
	}
	for was, is := range cloud.Changed(before.Balancers, after.Balancers) {
		if was != nil && is != nil {
			compare(is.Ref(), balancerPaths(before, was), balancerPaths(after, is))
		}
	}
	for was, is := range cloud.Changed(before.Routers, after.Routers) {
		if was != nil && is != nil {
			compare(is.Ref(), routerPaths(was), routerPaths(is))
		}
	}
	slices.SortStableFunc(changes, func(a, b PathChange) int { return cmp.Compare(a.Object.Name, b.Object.Name) })
	return changes
}

// shutOut reports whether a client that got through no longer does.
func shutOut(before, after *netipx.IPSet) bool {
	return before != nil && after != nil && slices.ContainsFunc(before.Ranges(), func(r netipx.IPRange) bool { return !after.ContainsRange(r) })
}

func balancerPaths(snapshot *check.State, lb *check.Balancer) map[string]path {
	paths := map[string]path{}
	for _, listener := range lb.Listeners {
		if listener.Row == nil || listener.Pool == nil {
			continue
		}
		name := fmt.Sprintf("%s %d", listener.Protocol, listener.Port)
		for _, member := range listener.Pool.Members {
			p := path{name: name + " to " + member.Label(), fate: "unknown", health: cloud.Unknown}
			switch {
			case member.Traffic == cloud.Yes:
				p.fate, p.health = "delivered", cloud.Good
			case member.Drops():
				p.fate, p.health = "dropped", cloud.Down
			case member.Traffic == cloud.No && member.Wanted:
				p.fate, p.health = "no traffic", cloud.Down
			case member.Traffic == cloud.No:
				p.fate, p.health = "out of service", cloud.Idle
			}
			paths[name+" "+member.Address.String()] = p
		}
	}
	for _, clients := range service.ClientsOf(snapshot.Snapshot, lb.Facts()) {
		p := path{name: fmt.Sprintf("clients of %s %s", clients.Listener.Protocol, clients.Address()), fate: clients.String(), health: cloud.Good}
		// The set of everyone shrinks whenever a subnet goes, which shuts no one out.
		p.clients = clients.Always
		if clients.Everyone || clients.Unknown {
			p.clients = nil
		}
		if clients.Unknown {
			p.health = cloud.Unknown
		} else if !clients.Everyone {
			p.health = cloud.Degraded
		}
		paths[p.name] = p
	}
	return paths
}

func routerPaths(router *check.Router) map[string]path {
	paths := map[string]path{}
	add := func(key, name string, health cloud.Health, summary string) {
		p := path{name: name, fate: health.String(), health: health}
		if health.Faulty() && summary != "" {
			p.fate += " (" + summary + ")"
		}
		paths[key] = p
	}
	for _, gateway := range router.Gateways {
		add(string(gateway.ID), "outbound access via "+gateway.Label(), gateway.Health, gateway.Summary)
	}
	for _, floating := range router.FloatingIPs {
		if floating.Balancer == "" {
			add(floating.Address.String(), "floating IP "+floating.Address.String(), floating.Health, floating.Summary)
		}
	}
	return paths
}
