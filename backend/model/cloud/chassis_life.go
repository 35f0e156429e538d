package cloud

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// A chassis is asked whether it lives by a step of nb_cfg, and answers by copying it, with the time, to Chassis_Private.
// Nothing takes such steps on a quiet cloud, and `ovn-nbctl --wait` takes several in a second.
const (
	// proofLasts outlasts three of Neutron's questions.
	proofLasts = 2 * time.Minute
	// AnswerWait is how long a chassis may leave a question unanswered. Even a full recompute takes less.
	AnswerWait = 20 * time.Second
	// agentDownTime is Neutron's default. A chassis that is two steps behind, and has not answered for so long,
	// is given only burstWait.
	agentDownTime = 75 * time.Second
	burstWait     = 3 * time.Second
	// undatedLag is how many steps a chassis may be behind where nothing has a timestamp.
	undatedLag = 2
)

// pulse is what has been seen of a chassis while watching, by our own clock, which may differ from its.
type pulse struct {
	// seen is when it last answered, registered or claimed a gateway.
	seen time.Time
	// asked is when the oldest question that it has not answered arrived.
	asked time.Time
}

// clock is the moment of which the southbound rows tell.
func (b *Builder) clock() time.Time { return b.sources.Clock(b.now) }

// Clock returns now or, if the southbound database is a file, the moment at which that ends.
func (s Sources) Clock(now time.Time) time.Time {
	if s.SB.State == row.File && !s.SB.AsOf.IsZero() {
		return s.SB.AsOf
	}
	return now
}

// watching reports whether southbound changes are news, and not the first load or the catching up after a lost connection.
func (b *Builder) watching() bool { return b.sources.SB.Current(row.PartHosting) }

// over reports whether a moment has come. If it has not, the chassis are judged again when it does.
func (b *Builder) over(moment time.Time) bool {
	if !moment.After(b.clock()) {
		return true
	}
	if t := &b.chassis; t.due.IsZero() || moment.Before(t.due) {
		t.due = moment
	}
	return false
}

func (b *Builder) noteLife(name text.Name, at time.Time) {
	t := &b.chassis
	if beat := t.pulses[name]; at.After(beat.seen) {
		beat.seen = at
		t.pulses[name], t.changed[name] = beat, true
	}
}

func (b *Builder) indexHeartbeat(_ row.UUID, old, now *row.Heartbeat) {
	reindex(b.chassis.heartbeats, b.chassis.changed, old, now, func(beat *row.Heartbeat) text.Name { return text.Name(beat.Name) })
	switch {
	case now == nil:
		delete(b.chassis.pulses, text.Name(old.Name))
	case b.watching() && (old == nil || now.Sequence > old.Sequence):
		b.chassis.pulses[text.Name(now.Name)] = pulse{seen: b.now}
	case old != nil && now.Sequence != old.Sequence:
		delete(b.chassis.pulses, text.Name(now.Name))
	}
}

func (b *Builder) indexQuestion(_ row.UUID, old, now *row.SouthGlobal) {
	t := &b.chassis
	t.allChanged, t.asked = true, time.Time{}
	if old == nil || now == nil || now.Sequence <= old.Sequence {
		clear(t.pulses)
		return
	}
	if !b.watching() {
		return
	}
	t.asked = b.now
	for name, beat := range t.heartbeats {
		// A new question gives no new grace to one that owes an older.
		if known := t.pulses[name]; beat.Sequence >= old.Sequence || known.asked.IsZero() {
			t.pulses[name] = pulse{seen: known.seen, asked: b.now}
		}
	}
}

func stamp(milliseconds int) time.Time {
	if milliseconds <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(milliseconds))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// lastAsked is when the latest question was asked: as we saw, or by northd's stamp and the first answer.
func (b *Builder) lastAsked() time.Time {
	if !b.chassis.asked.IsZero() {
		return b.chassis.asked
	}
	var asked, answered time.Time
	sequence := b.southSequence()
	for _, global := range b.north.global {
		if global.Sequence == sequence {
			asked = stamp(global.Stamp)
		}
	}
	for _, beat := range b.chassis.heartbeats {
		if at := stamp(beat.Stamp); beat.Sequence == sequence && !at.IsZero() && (answered.IsZero() || at.Before(answered)) {
			answered = at
		}
	}
	return latest(asked, answered)
}

// judgeLife sets a chassis's state from its answers, Neutron's verdict, and what its gateways have done.
func (b *Builder) judgeLife(chassis *Chassis, lastAsked func() time.Time) {
	t, beat := &b.chassis, b.chassis.heartbeats[chassis.Name]
	chassis.LastSeen = t.pulses[chassis.Name].seen
	lag := 0
	if beat != nil {
		if lag = b.southSequence() - beat.Sequence; chassis.LastSeen.IsZero() || b.sources.SB.State == row.File {
			chassis.LastSeen = latest(chassis.LastSeen, stamp(beat.Stamp))
		}
	}
	switch {
	case b.loaded.routers.hosts && chassis.Raw == nil:
		chassis.State, chassis.Doubt = ChassisGone, "the southbound database has no such chassis"
	case b.deadToNeutron(chassis, lag, lastAsked):
		chassis.State, chassis.Doubt = ChassisSilent, "Neutron lists its agent as dead"
	case !b.loaded.routers.hosts:
		chassis.State = ChassisUnknown
	case lag > 0 && b.overdue(chassis, lag, lastAsked):
		chassis.State, chassis.Doubt = ChassisSilent, fmt.Sprintf("its nb_cfg in Chassis_Private has stayed at %d, behind SB_Global's", beat.Sequence)
	case t.roles[chassis.Name].passedOver > 0:
		chassis.State = ChassisSuspect
		chassis.Doubt = "it is passed over by " + text.Count(t.roles[chassis.Name].passedOver, "gateway") + ", against the priorities"
	default:
		chassis.State = ChassisUnproven
		chassis.Awaited = lag > 0 && (b.listedDead(chassis.Name) || b.over(chassis.LastSeen.Add(AnswerWait)))
		if !chassis.Awaited && !b.over(chassis.LastSeen.Add(proofLasts)) {
			chassis.State = ChassisAlive
		}
	}
}

func (b *Builder) listedDead(name text.Name) bool {
	verdict := b.sources.API.Controllers
	return verdict != nil && slices.Contains(verdict.Dead, name)
}

// deadToNeutron holds until the chassis next shows life. Neutron counts steps from the northbound database, so it is
// misled by a burst of them and by a slow northd, and its view of the answers can lag.
func (b *Builder) deadToNeutron(chassis *Chassis, lag int, lastAsked func() time.Time) bool {
	verdict := b.sources.API.Controllers
	switch {
	case !b.listedDead(chassis.Name):
		return false
	case lag > 0 && b.loaded.routers.hosts:
		return chassis.LastSeen.Before(verdict.Read.Add(-AnswerWait/2)) && b.over(b.owedSince(chassis, lastAsked).Add(burstWait))
	}
	return chassis.LastSeen.Before(verdict.Read.Add(-AnswerWait)) && (!b.loaded.routers.hosts || b.northdLag() == 0)
}

// owedSince is when a chassis that is behind was asked; it is zero if nothing tells.
func (b *Builder) owedSince(chassis *Chassis, lastAsked func() time.Time) time.Time {
	known := b.chassis.pulses[chassis.Name]
	if known.asked.IsZero() {
		known.asked = lastAsked()
		b.chassis.pulses[chassis.Name] = known
	}
	return known.asked
}

// overdue reports whether a chassis that is behind has had its time to answer.
func (b *Builder) overdue(chassis *Chassis, lag int, lastAsked func() time.Time) bool {
	asked := b.owedSince(chassis, lastAsked)
	switch undated := asked.IsZero(); {
	case undated && chassis.LastSeen.IsZero() && (lag > undatedLag || b.sources.SB.State == row.File):
		return lag > undatedLag
	case undated && b.sources.SB.State == row.File && lag == 1:
		return false
	case undated && b.sources.SB.State == row.Live:
		asked = b.sources.SB.Since
	}
	return b.over(latest(asked, chassis.LastSeen).Add(AnswerWait)) ||
		(lag > 1 && b.over(latest(asked.Add(burstWait), chassis.LastSeen.Add(agentDownTime))))
}
