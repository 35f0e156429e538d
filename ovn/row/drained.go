package row

import (
	"slices"
	"strings"
)

// A chassis that was evacuated and one that has just registered again are both last in every list, and Neutron
// rewrites the lists at each restart. So an evacuation is recorded apart from them, in NB_Global's external_ids.
const drainedPrefix = "ovnsight:drained:"

// DrainedKey is the key that marks a chassis as drained.
func DrainedKey(chassis string) string { return drainedPrefix + chassis }

// Drained lists the chassis that are marked, in order.
func (g *Global) Drained() []string {
	var names []string
	for key := range g.ExternalIDs {
		if name, marks := strings.CutPrefix(key, drainedPrefix); marks {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// SetDrained sets or removes a chassis's mark. It needs no guard, since it touches no key but that one.
type SetDrained struct {
	Chassis string
	Drained bool
}

func (SetDrained) write() {}
