package track

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// The only sign that ovn-controller runs is that it copies each new nb_cfg, with the time, to Chassis_Private. Below,
// an increase of nb_cfg is a question, and the copy is its answer. On a quiet cloud nothing increases it, while
// `ovn-nbctl --wait` can do so several times in a second.
const (
	// proofLasts is how long an answer shows that a chassis is alive. Neutron asks three times in that time.
	proofLasts = 2 * time.Minute
	// agentDownTime is Neutron's default. A chassis that is two steps behind, and has not answered for so long,
	// is given only burstWait.
	agentDownTime = 75 * time.Second
	burstWait     = 3 * time.Second
	// undatedLag is how many steps a chassis may be behind where nothing has a timestamp.
	undatedLag = 2
)

// contact is when we saw a chassis asked and answer. It is by our own clock, since the chassis's may differ.
type contact struct {
	// seen is when it last answered, registered or claimed a gateway.
	seen time.Time
	// asked is when the oldest question that it has not answered arrived.
	asked time.Time
}

func (t *Chassis) showedLife(name text.Name) {
	if known := t.contacts[name]; t.store.Now.After(known.seen) {
		known.seen = t.store.Now
		t.contacts[name], t.changed[name] = known, true
	}
}

func (t *Chassis) answered(c store.Change[row.Heartbeat]) {
	store.Rekey(t.heartbeats, c, func(beat *row.Heartbeat) text.Name { return text.Name(beat.Name) })
	for beat := range c.Sides {
		t.changed[text.Name(beat.Name)] = true
	}
	switch old, now := c.Old, c.New; {
	case now == nil:
		delete(t.contacts, text.Name(old.Name))
	case t.clock.watching() && (old == nil || now.Sequence > old.Sequence):
		t.contacts[text.Name(now.Name)] = contact{seen: t.store.Now}
	case old != nil && now.Sequence != old.Sequence:
		delete(t.contacts, text.Name(now.Name))
	}
}

func (t *Chassis) questionAsked(c store.Change[row.SouthGlobal]) {
	t.allChanged, t.asked = true, time.Time{}
	if !c.Edited() || c.New.Sequence <= c.Old.Sequence {
		clear(t.contacts)
		return
	}
	if !t.clock.watching() {
		return
	}
	t.asked = t.store.Now
	for name, beat := range t.heartbeats {
		// A chassis that has not answered the last question gets no more time from a new one.
		if known := t.contacts[name]; beat.Sequence >= c.Old.Sequence || known.asked.IsZero() {
			t.contacts[name] = contact{seen: known.seen, asked: t.store.Now}
		}
	}
}

func stamp(milliseconds int) time.Time {
	if milliseconds <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(milliseconds))
}

// lastAsked is when the latest question was asked: as we saw, or by northd's stamp and the first answer.
func (t *Chassis) lastAsked() time.Time {
	if !t.asked.IsZero() {
		return t.asked
	}
	var asked, answered time.Time
	sequence := t.store.South.Sequence()
	for _, global := range t.store.North.Global {
		if global.Sequence == sequence {
			asked = stamp(global.Stamp)
		}
	}
	for _, beat := range t.heartbeats {
		if at := stamp(beat.Stamp); beat.Sequence == sequence && !at.IsZero() && (answered.IsZero() || at.Before(answered)) {
			answered = at
		}
	}
	return latest(asked, answered)
}

// judgeLife sets a chassis's state from its answers, Neutron's verdict, and what its gateways have done.
func (t *Chassis) judgeLife(chassis *cloud.Chassis, lastAsked func() time.Time) {
	beat := t.heartbeats[chassis.Name]
	chassis.LastSeen = t.contacts[chassis.Name].seen
	lag := 0
	if beat != nil && t.store.South.ChassisAnswer() {
		lag = t.store.South.Sequence() - beat.Sequence
		if chassis.LastSeen.IsZero() || t.store.Sources.SB.State == row.File {
			chassis.LastSeen = latest(chassis.LastSeen, stamp(beat.Stamp))
		}
	}
	switch {
	case t.clock.watching() && chassis.Raw == nil:
		chassis.State, chassis.Doubt = cloud.ChassisGone, "the southbound database has no such chassis"
	case t.deadToNeutron(chassis, lag, lastAsked):
		chassis.State, chassis.Doubt = cloud.ChassisSilent, "Neutron lists its agent as dead"
	case !t.clock.watching():
		chassis.State = cloud.ChassisUnknown
	case lag > 0 && t.overdue(chassis, lag, lastAsked):
		chassis.State, chassis.Doubt = cloud.ChassisSilent, fmt.Sprintf("its nb_cfg in Chassis_Private has stayed at %d, behind SB_Global's", beat.Sequence)
	case t.roles[chassis.Name].passedOver > 0:
		chassis.State = cloud.ChassisSuspect
		chassis.Doubt = "a standby has taken over " + text.Count(t.roles[chassis.Name].passedOver, "gateway") + ", although this chassis has the higher priority"
	default:
		chassis.State = cloud.ChassisUnproven
		chassis.Awaited = lag > 0 && (t.listedDead(chassis.Name) || t.clock.past(chassis.LastSeen.Add(cloud.AnswerWait)))
		chassis.Behind = chassis.Awaited && lag > 1 && t.store.Sources.SB.State == row.File
		if !chassis.Awaited && !t.clock.past(chassis.LastSeen.Add(proofLasts)) {
			chassis.State = cloud.ChassisAlive
		}
	}
}

// listedDead ignores Neutron where the controllers do not answer, since it goes by their answers too.
func (t *Chassis) listedDead(name text.Name) bool {
	agents := t.store.Sources.API.Controllers
	return agents != nil && t.store.South.ChassisAnswer() && slices.Contains(agents.Dead, name)
}

// deadToNeutron reports whether to believe Neutron that a chassis is dead. Neutron compares with the northbound nb_cfg,
// so a burst of increases or a slow northd misleads it. Any later answer overrules it.
func (t *Chassis) deadToNeutron(chassis *cloud.Chassis, lag int, lastAsked func() time.Time) bool {
	agents := t.store.Sources.API.Controllers
	switch {
	case !t.listedDead(chassis.Name):
		return false
	case lag > 0 && t.clock.watching():
		return chassis.LastSeen.Before(agents.Read.Add(-cloud.AnswerWait/2)) && t.clock.past(t.owedSince(chassis, lastAsked).Add(burstWait))
	}
	return chassis.LastSeen.Before(agents.Read.Add(-cloud.AnswerWait)) && (!t.clock.watching() || t.store.NorthdLag() == 0)
}

// owedSince is when a chassis that is behind was asked; it is zero if nothing tells.
func (t *Chassis) owedSince(chassis *cloud.Chassis, lastAsked func() time.Time) time.Time {
	known := t.contacts[chassis.Name]
	if known.asked.IsZero() {
		known.asked = lastAsked()
		t.contacts[chassis.Name] = known
	}
	return known.asked
}

// overdue reports whether a chassis that is behind has had its time to answer.
func (t *Chassis) overdue(chassis *cloud.Chassis, lag int, lastAsked func() time.Time) bool {
	asked := t.owedSince(chassis, lastAsked)
	switch undated := asked.IsZero(); {
	case undated && chassis.LastSeen.IsZero() && (lag > undatedLag || t.store.Sources.SB.State == row.File):
		return lag > undatedLag
	case undated && t.store.Sources.SB.State == row.File && lag == 1:
		return false
	case undated && t.store.Sources.SB.State == row.Live:
		asked = t.store.Sources.SB.Since
	}
	return t.clock.past(latest(asked, chassis.LastSeen).Add(cloud.AnswerWait)) ||
		(lag > 1 && t.clock.past(latest(asked.Add(burstWait), chassis.LastSeen.Add(agentDownTime))))
}

// markNotAlone marks the silent chassis that may share a cause, and reports whether any mark has changed.
func (t *Chassis) markNotAlone() (changed bool) {
	stoppedAt, anyRunning := map[int]int{}, false
	step := func(name text.Name) int {
		if beat := t.heartbeats[name]; beat != nil {
			return beat.Sequence
		}
		return -1
	}
	for name, chassis := range t.judged {
		anyRunning = anyRunning || chassis.Running()
		if chassis.State == cloud.ChassisSilent {
			stoppedAt[step(name)]++
		}
	}
	for name, chassis := range t.judged {
		notAlone := chassis.State == cloud.ChassisSilent && chassis.Raw != nil && (!anyRunning || stoppedAt[step(name)] > 1)
		if notAlone != chassis.NotAlone {
			marked := *chassis
			marked.NotAlone, changed = notAlone, true
			t.judged[name] = &marked
			t.store.Invalidate(store.KeyChassis.Of(name))
		}
	}
	return changed
}
