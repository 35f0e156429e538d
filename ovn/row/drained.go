package row

import (
	"strings"

	"github.com/google/uuid"
)

// A chassis that was evacuated and one that has just registered again are both last in every list, and Neutron
// rewrites the lists at each restart. So an evacuation is recorded apart from them, in NB_Global's external_ids.
// The value is the chassis's row at the time: a controller that is stopped and started registers with a new one.
const drainedPrefix = "ovnsight:drained:"

// DrainedKey is the key that marks a chassis as drained.
func DrainedKey(chassis string) string { return drainedPrefix + chassis }

// Drained returns the chassis that are marked, each with the Chassis row that it had then.
func (g *Global) Drained() map[string]UUID {
	marks := map[string]UUID{}
	for key, value := range g.ExternalIDs {
		if name, isMark := strings.CutPrefix(key, drainedPrefix); isMark {
			then, _ := uuid.Parse(value) // what is no UUID is no chassis's row
			marks[name] = UUID(then)
		}
	}
	return marks
}

// SetDrained sets or removes a chassis's mark. It needs no guard, since it touches no key but that one.
type SetDrained struct {
	Chassis string
	Drained bool
	// Row is the chassis's row, or zero if it is not registered.
	Row UUID
}

func (SetDrained) write() {}
