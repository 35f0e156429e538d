package track

import (
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// stopwatch times steps of nb_cfg, one at a time, from their arrival to that of northd's and each chassis's copy.
// It goes by our own clock, so the hosts' clocks do not matter.
type stopwatch struct {
	store   *store.Store
	chassis *Chassis
	// step is the one being timed, or 0. compiled is whether northd has copied it.
	step          int
	compiled      bool
	running, last cloud.Propagation
}

func (w *stopwatch) watching() bool {
	return w.store.Sources.NB.Current(row.PartBalancers) && w.store.Sources.HostingCurrent()
}

func (w *stopwatch) stepped(c store.Change[row.Global]) {
	w.finish()
	switch {
	case !c.Edited() || c.New.Sequence < c.Old.Sequence:
		w.step, w.last = 0, cloud.Propagation{}
	case w.step == 0 && c.New.Sequence > c.Old.Sequence && w.watching():
		w.step, w.running = c.New.Sequence, cloud.Propagation{At: w.store.Now, Watched: true}
		w.compiled = w.store.South.Sequence() >= w.step // the two databases' news can overtake each other
	}
}

func (w *stopwatch) southChanged(changes store.SouthChanges) {
	if !w.watching() {
		w.step = 0
	}
	if w.step == 0 {
		return
	}
	took := max(0, w.store.Now.Sub(w.running.At))
	if !w.compiled && w.store.South.Sequence() >= w.step {
		w.compiled, w.running.Northd = true, took
	}
	for _, c := range changes.Heartbeats {
		if c.Edited() && c.Old.Sequence < w.step && c.New.Sequence >= w.step && w.chassis.judged[text.Name(c.New.Name)].Running() {
			w.running.Chassis, w.running.Slowest = took, text.Name(c.New.Name)
		}
	}
}

// finish ends the step once every chassis has answered it, or has been found not to follow.
func (w *stopwatch) finish() {
	if w.step != 0 && w.compiled && !w.awaited(w.step) {
		w.step, w.last = 0, w.running
	}
}

func (w *stopwatch) awaited(step int) bool {
	for name, beat := range w.chassis.heartbeats {
		if beat.Sequence < step && w.chassis.judged[name].Running() {
			return w.store.South.ChassisAnswer()
		}
	}
	return false
}

// reading is the last step that was timed, or else what the stamps say of the latest.
func (w *stopwatch) reading() cloud.Propagation {
	w.finish()
	if !w.last.At.IsZero() {
		return w.last
	}
	for _, global := range w.store.North.Global {
		if global.Compiled == global.Sequence && global.Stamp > 0 && global.CompiledStamp >= global.Stamp {
			return w.byStamps(global)
		}
	}
	return cloud.Propagation{}
}

func (w *stopwatch) byStamps(global *row.Global) cloud.Propagation {
	p := cloud.Propagation{At: stamp(global.Stamp), Northd: stamp(global.CompiledStamp).Sub(stamp(global.Stamp))}
	if w.awaited(global.Sequence) {
		return p
	}
	for _, host := range w.chassis.hosts {
		beat := w.chassis.heartbeats[host.Name]
		if beat == nil || beat.Sequence != global.Sequence || beat.Stamp == 0 {
			continue
		}
		took := stamp(beat.Stamp).Sub(p.At)
		if took < 0 || took > p.Northd+cloud.AnswerWait {
			return cloud.Propagation{At: p.At, Northd: p.Northd, Skewed: host.Name}
		}
		if took >= p.Chassis {
			p.Chassis, p.Slowest = took, host.Name
		}
	}
	return p
}
