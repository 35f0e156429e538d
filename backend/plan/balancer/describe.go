package balancer

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/plan"
	"ovnsight/backend/text"
)

// line is one object's configuration, in words. A monitor's line belongs to its pool.
type line struct {
	object api.ID
	text   string
}

type description []line

// describe spells a tree's configuration. Ids appear only for objects without a name, and then as the real ones.
func describe(tree *api.BalancerTree, state plan.State) description {
	if tree == nil {
		return nil
	}
	var lines description
	add := func(object api.ID, format string, arguments ...any) {
		lines = append(lines, line{object, fmt.Sprintf(format, arguments...)})
	}
	name := func(object api.Common) text.Name {
		object.ID = state.ID(object.ID)
		return nameOf(object)
	}
	flag := func(object api.Common) string {
		_, word := switchWords(object.Enabled)
		return word
	}
	add(tree.ID, "load balancer %s, %s", name(tree.Common), flag(tree.Common))
	for _, listener := range tree.Listeners {
		target := "no pool"
		if pool := poolIn(tree, listener.DefaultPool); pool != nil {
			target = "pool " + name(pool.Common).String()
		}
		add(listener.ID, "listener %s, %s, to %s", listenerLabel(listener), flag(listener.Common), target)
	}
	for _, pool := range tree.Pools {
		add(pool.ID, "pool %s: %s, %s", name(pool.Common), pool.Protocol, flag(pool.Common))
		if monitor := pool.Monitor; monitor != nil {
			add(pool.ID, "pool %s: monitor %s", name(pool.Common), timingLabel(monitor.Timing))
		}
		for _, member := range pool.Details {
			add(member.ID, "pool %s: member %s, %s", name(pool.Common), memberLabel(member), flag(member.Common))
		}
	}
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.text, b.text) })
	return lines
}

func (d description) texts() []string {
	texts := make([]string, len(d))
	for i, line := range d {
		texts[i] = line.text
	}
	return texts
}

// counts tells lines apart by number, because names may repeat.
func (d description) counts() map[string]int {
	counts := make(map[string]int, len(d))
	for _, line := range d {
		counts[line.text]++
	}
	return counts
}
