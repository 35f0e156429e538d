package cloud

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// The only sign that ovn-controller runs is that it copies each new nb_cfg, with the time, to Chassis_Private. Below,
// an increase of nb_cfg is a question, and the copy is its answer. On a quiet cloud nothing increases it, while
// `ovn-nbctl --wait` can do so several times in a second.
const (
	// proofLasts is how long an answer shows that a chassis is alive. Neutron asks three times in that time.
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

// contact is when we saw a chassis asked and answer. It is by our own clock, since the chassis's may differ.
type contact struct {
	// seen is when it last answered, registered or claimed a gateway.
	seen time.Time
	// asked is when the oldest question that it has not answered arrived.
	asked time.Time
}

// clock is the time that the southbound rows show: now, or the end of their file.
func (b *Builder) clock() time.Time { return b.sources.Clock(b.now) }

// Clock returns now or, if the southbound database is a file, the moment at which that ends.
func (s Sources) Clock(now time.Time) time.Time {
	if s.SB.State == row.File && !s.SB.AsOf.IsZero() {
		return s.SB.AsOf
	}
	return now
}

// watching reports whether southbound changes arrive as they happen, and not with the first load or a reconnection.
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
	if known := t.contacts[name]; at.After(known.seen) {
		known.seen = at
		t.contacts[name], t.changed[name] = known, true
	}
}

func (b *Builder) indexHeartbeat(_ row.UUID, old, now *row.Heartbeat) {
	reindex(b.chassis.heartbeats, b.chassis.changed, old, now, func(beat *row.Heartbeat) text.Name { return text.Name(beat.Name) })
	switch {
	case now == nil:
		delete(b.chassis.contacts, text.Name(old.Name))
	case b.watching() && (old == nil || now.Sequence > old.Sequence):
		b.chassis.contacts[text.Name(now.Name)] = contact{seen: b.now}
	case old != nil && now.Sequence != old.Sequence:
		delete(b.chassis.contacts, text.Name(now.Name))
	}
}

func (b *Builder) indexSouthGlobal(_ row.UUID, old, now *row.SouthGlobal) {
	t := &b.chassis
	t.allChanged, t.asked = true, time.Time{}
	if old == nil || now == nil || now.Sequence <= old.Sequence {
		clear(t.contacts)
		return
	}
	if !b.watching() {
		return
	}
	t.asked = b.now
	for name, beat := range t.heartbeats {
		// A chassis that has not answered the last question gets no more time from a new one.
		if known := t.contacts[name]; beat.Sequence >= old.Sequence || known.asked.IsZero() {
			t.contacts[name] = contact{seen: known.seen, asked: b.now}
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
	chassis.LastSeen = t.contacts[chassis.Name].seen
	lag := 0
	if beat != nil {
		lag = b.southSequence() - beat.Sequence
		if chassis.LastSeen.IsZero() || b.sources.SB.State == row.File {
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

// deadToNeutron reports whether to believe Neutron that a chassis is dead. Neutron compares with the northbound nb_cfg,
// so a burst of increases or a slow northd misleads it. Any later answer overrules it.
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
	known := b.chassis.contacts[chassis.Name]
	if known.asked.IsZero() {
		known.asked = lastAsked()
		b.chassis.contacts[chassis.Name] = known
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
