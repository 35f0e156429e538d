package timeline

import (
	"fmt"
	"maps"
	"slices"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
)

// setting is how something is configured. One that a moment lacks the source to tell is left out.
type setting struct{ noun, value string }

// settingChanges tells of the settings that both moments have, and that differ.
func settingChanges(before, after *check.State) (events []Event) {
	compare := func(object cloud.Ref, old, next map[string]setting) {
		for _, key := range slices.Sorted(maps.Keys(next)) {
			if was, is := old[key], next[key]; was.value != "" && was.value != is.value {
				events = append(events, Event{Event: cloud.Event{Kind: KindObject, Object: object, Text: is.noun + " went from " + was.value + " to " + is.value}})
			}
		}
	}
	for was, is := range cloud.Changed(before.Snapshot.Balancers, after.Snapshot.Balancers) {
		if was != nil && is != nil {
			compare(is.Ref(), balancerSettings(was), balancerSettings(is))
		}
	}
	for was, is := range cloud.Changed(before.Snapshot.Routers, after.Snapshot.Routers) {
		if was != nil && is != nil {
			compare(is.Ref(), routerSettings(was), routerSettings(is))
		}
	}
	return events
}

func balancerSettings(lb *cloud.Balancer) map[string]setting {
	settings := map[string]setting{}
	for _, r := range lb.Rows {
		persistence := "off"
		if timeout := r.Raw.Options["affinity_timeout"]; timeout != "" {
			persistence = fmt.Sprintf("%q seconds", timeout)
		}
		settings[string(r.Protocol)] = setting{"the session persistence of " + string(r.Protocol), persistence}
	}
	for _, pool := range lb.Pools {
		if pool.Row != nil {
			settings[string(pool.ID)] = setting{"pool " + pool.Name.String(), switched(pool.Enabled)}
		}
		if pool.Probed() {
			t := pool.Monitor.Timing
			settings["monitor "+string(pool.ID)] = setting{
				"the monitor of pool " + pool.Name.String(),
				fmt.Sprintf("every %ds (timeout %ds, up after %d, down after %d)", t.Delay, t.Timeout, t.RetriesUp, t.RetriesDown),
			}
		}
	}
	return settings
}

func routerSettings(router *cloud.Router) map[string]setting {
	settings := map[string]setting{}
	if router.Raw == nil {
		return settings
	}
	for noun, answer := range map[string]cloud.Answer{"ECMP": router.ECMP, "BFD": router.BFD, "SNAT": router.SNAT} {
		if answer != cloud.Unsure {
			settings[noun] = setting{noun, map[cloud.Answer]string{cloud.Yes: "on", cloud.No: "off"}[answer]}
		}
	}
	for _, session := range router.Sessions {
		t := session.Timers
		settings[string(session.ID)] = setting{
			"the timers of BFD to " + session.Peer.String(), fmt.Sprintf("tx %d ms, rx %d ms, multiplier %d", t.MinTx, t.MinRx, t.Multiplier),
		}
	}
	return settings
}
