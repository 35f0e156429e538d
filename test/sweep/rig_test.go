package sweep

import (
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"ovnsight/backend/model/reach"
	"ovnsight/test/ovsdbtest"
)

var southTables = []string{
	"Logical_Flow", "Logical_DP_Group", "Datapath_Binding", "Port_Binding", "MAC_Binding", "Multicast_Group", "Address_Set", "Port_Group",
	"Chassis", "HA_Chassis_Group", "HA_Chassis", "Service_Monitor", "BFD",
}

// rig is a saved cloud under a real ovn-northd. It takes one damage after another.
type rig struct {
	t            *testing.T
	nb, sb       *ovsdbtest.Server
	north, south *mirror
	world        *world
	tracing      *tracing
	// crashed is set once northd has ended.
	crashed atomic.Bool
	// sound is the northbound database before any damage, and soundOutcomes what the world's flows then do.
	sound         database
	soundOutcomes []outcome
}

func newRig(t *testing.T, nbFile, sbFile string) *rig {
	r := &rig{t: t, nb: ovsdbtest.Serve(t, nbFile), sb: ovsdbtest.Serve(t, sbFile)}
	r.north, r.south = northMirror(t, r.nb.Remote()), newMirror(t, r.sb.Remote(), "OVN_Southbound", southTables)
	r.world = newWorld(r.north.tables, r.south.tables)
	r.tracing = &tracing{t: t, server: r.sb}
	t.Cleanup(r.tracing.close)
	r.startNorthd()
	must(t, r.settle(nil))
	r.sound = r.north.tables.clone()
	var decided []flow
	for i, o := range r.outcomes() {
		if o.verdict != reach.Unknown {
			decided, r.soundOutcomes = append(decided, r.world.flows[i]), append(r.soundOutcomes, o)
		}
	}
	r.world.flows = decided
	return r
}

func (r *rig) startNorthd() {
	r.crashed.Store(false)
	ended := ovsdbtest.Northd(r.t, r.nb, r.sb)
	go func() {
		<-ended
		r.crashed.Store(true)
		r.north.wake()
	}()
}

var errCrashed = errors.New("ovn-northd crashed")

// northMirror copies the tables that Neutron and the provider write.
func northMirror(t *testing.T, remote string) *mirror {
	return newMirror(t, remote, "OVN_Northbound", slices.DeleteFunc(sorted(installedSchema(t).Tables), func(name string) bool {
		return name == "Connection" || name == "SSL"
	}))
}

// apply undoes the last damage and does the next in one transaction. It returns errCrashed, or the server's reason if that refuses.
func (r *rig) apply(d damage) error {
	err := r.settle(append(restoring(r.north.tables, r.sound), d.operations...))
	if errors.Is(err, errCrashed) {
		must(r.t, r.north.transact(restoring(r.north.tables, r.sound)))
		r.startNorthd()
	}
	return err
}

// settle runs a transaction, and lets northd and the controllers answer each other until neither has more to write.
func (r *rig) settle(operations []operation) error {
	var writes []operation
	var refusal error
	for range 8 {
		uuid := sorted(r.north.tables["NB_Global"])[0]
		last, _ := strconv.Atoi(r.north.tables["NB_Global"][uuid]["nb_cfg"].text())
		next := setOf(atom(strconv.Itoa(last + 1)))
		if err := r.north.transact(append(operations, update("NB_Global", uuid, "nb_cfg", next))); err != nil {
			return err
		}
		for !r.north.tables["NB_Global"][uuid]["sb_cfg"].equal(next) {
			if r.crashed.Load() {
				return errCrashed
			}
			r.north.read()
		}
		r.south.catchUp()
		writes = r.world.controllers(r.north.tables, r.south.tables)
		if len(writes) == 0 && r.sessionsAgree() {
			return nil
		}
		refusal = r.south.transact(writes) // it fails if northd has just removed a row, and the next round sees that
		operations = nil
	}
	r.t.Fatalf("ovn-northd and the controllers do not come to rest: %v, %v", writes, refusal)
	return nil
}

// sessionsAgree reports whether northd has copied each BFD status, which it does a round before it acts on it.
func (r *rig) sessionsAgree() bool {
	for _, south := range r.south.tables["BFD"] {
		for _, north := range r.north.tables["BFD"] {
			if sessionOf(north) == sessionOf(south) && !north["status"].equal(south["status"]) {
				return false
			}
		}
	}
	return true
}

// outcomes has one for each of the world's flows.
func (r *rig) outcomes() []outcome {
	r.tracing.reset(r.south.tables)
	c := &connector{world: r.world, tracing: r.tracing, south: r.south.tables, learning: r.soundOutcomes == nil}
	outcomes := make([]outcome, len(r.world.flows))
	for i, f := range r.world.flows {
		outcomes[i] = c.connect(f)
	}
	return outcomes
}
