package cloud

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// chassisTable holds every chassis, compute nodes included, because ports and probes run on those.
type chassisTable struct {
	rows       map[text.Name]*row.Chassis
	heartbeats map[text.Name]*row.Heartbeat
	ranked     map[text.Name]int
	// bound counts the switch ports that each Chassis row has claimed.
	bound map[row.UUID]int

	contacts map[text.Name]contact
	// asked is when the latest step of nb_cfg arrived; it is zero if that was before watching began.
	asked   time.Time
	verdict *api.Controllers

	roles map[text.Name]role
	moves map[string]*moves
	// misplacedSince holds since when each gateway has run against its priorities; it is nil before the first survey.
	misplacedSince map[string]time.Time
	// moving is whether a gateway has only just moved.
	moving bool

	derived map[text.Name]*Chassis
	// due is when time alone changes a verdict.
	due                                           time.Time
	changed                                       map[text.Name]bool
	allChanged, placementChanged, externalChanged bool
}

func newChassisTable() chassisTable {
	return chassisTable{
		rows: map[text.Name]*row.Chassis{}, heartbeats: map[text.Name]*row.Heartbeat{}, ranked: map[text.Name]int{},
		bound: map[row.UUID]int{}, contacts: map[text.Name]contact{}, moves: map[string]*moves{},
		derived: map[text.Name]*Chassis{}, changed: map[text.Name]bool{},
	}
}

func (b *Builder) indexChassis(id row.UUID, old, now *row.Chassis) {
	b.indexChassisName(id, now)
	wasEmpty := len(b.chassis.rows) == 0
	reindex(b.chassis.rows, b.chassis.changed, old, now, func(chassis *row.Chassis) text.Name { return text.Name(chassis.Name) })
	if wasEmpty != (len(b.chassis.rows) == 0) {
		b.markAll(KindBalancer) // with no chassis left, no probe runs
	}
	b.chassis.placementChanged = true
}

func reindex[Row any](byName map[text.Name]*Row, changed map[text.Name]bool, old, now *Row, name func(*Row) text.Name) {
	if old != nil {
		if byName[name(old)] == old {
			delete(byName, name(old))
		}
		changed[name(old)] = true
	}
	if now != nil {
		byName[name(now)], changed[name(now)] = now, true
	}
}

func (b *Builder) indexRank(_ row.UUID, old, now *row.RankedChassis) {
	count := func(rank *row.RankedChassis, delta int) {
		if rank != nil && tally(b.chassis.ranked, text.Name(rank.Chassis), delta) {
			b.chassis.changed[text.Name(rank.Chassis)] = true
		}
	}
	count(now, 1)
	count(old, -1)
	b.chassis.placementChanged = true
}

func (b *Builder) indexChassisGroup(row.UUID, *row.ChassisGroup, *row.ChassisGroup) {
	b.chassis.placementChanged = true
}

// noteExternal has the external ports listed again if a port that changed is one.
func (b *Builder) noteExternal(details ...*row.PortDetail) {
	for _, detail := range details {
		b.chassis.externalChanged = b.chassis.externalChanged || (detail != nil && detail.Type == externalType)
	}
}

func (b *Builder) countBound(binding *row.PortBinding, delta int) {
	if binding == nil {
		return
	}
	if tally(b.chassis.bound, binding.Chassis, delta) {
		b.chassis.changed[b.chassisName(binding.Chassis)] = true
	}
	if port := b.topology.portByName.get(api.ID(binding.Port)); port != nil {
		b.noteExternal(b.north.details[port.UUID])
	}
}

func (b *Builder) chassisDue(now time.Time) bool {
	return !b.chassis.due.IsZero() && !b.chassis.due.After(b.sources.Clock(now))
}

// deriveChassis brings the changed chassis up to date, and invalidates the objects that read them.
func (b *Builder) deriveChassis(next *Snapshot) {
	t := &b.chassis
	if b.chassisDue(b.now) {
		t.due, t.allChanged, t.placementChanged = time.Time{}, true, true
	}
	if verdict := b.sources.API.Controllers; verdict != t.verdict {
		t.verdict, t.allChanged = verdict, true
	}
	next.External = b.last.External
	if t.placementChanged || t.externalChanged {
		next.External = b.deriveExternal()
		b.surveyRoles(next.External)
	}
	if t.allChanged {
		for name := range t.derived {
			t.changed[name] = true
		}
	}
	next.Hosts, next.Chassis = b.last.Hosts, b.last.Chassis
	changed := len(t.changed) > 0 && b.refreshChassis(next)
	b.surveyPeers(changed || t.placementChanged)
	t.allChanged, t.placementChanged, t.externalChanged = false, false, false
	if b.sources.SB.State == row.Live {
		next.Due, next.Undecided = t.due, t.moving || slices.ContainsFunc(next.Hosts, func(c *Chassis) bool { return c.Awaited })
	}
}

// refreshChassis reports whether any chassis has changed. A newer proof of life does not count, or each one would have
// thousands of routers derived again.
func (b *Builder) refreshChassis(next *Snapshot) (changed bool) {
	t, lastAsked := &b.chassis, sync.OnceValue(b.lastAsked)
	for name := range t.changed {
		old, now := t.derived[name], b.describeChassis(name, lastAsked)
		if !old.Like(now) {
			b.touch(about(aboutChassis, name))
			changed = true
		} else if now != nil && old.State == now.State && old.Awaited == now.Awaited && old.LastSeen.Equal(now.LastSeen) {
			continue
		}
		if now == nil {
			delete(t.derived, name)
		} else {
			t.derived[name] = now
		}
	}
	clear(t.changed)
	next.Hosts = slices.SortedFunc(maps.Values(t.derived), func(a, b *Chassis) int { return cmp.Compare(a.Name, b.Name) })
	next.Chassis = slices.DeleteFunc(slices.Clone(next.Hosts), func(c *Chassis) bool { return !c.Offered && t.ranked[c.Name] == 0 })
	return changed
}

func (b *Builder) describeChassis(name text.Name, lastAsked func() time.Time) *Chassis {
	raw := b.chassis.rows[name]
	if name == InvalidChassis || (raw == nil && b.chassis.ranked[name] == 0) {
		return nil
	}
	chassis := &Chassis{Name: name, Raw: raw}
	b.judgeLife(chassis, lastAsked)
	if raw == nil {
		return chassis
	}
	chassis.Hostname, chassis.Drained = text.Name(raw.Hostname), b.chassis.roles[name].drained
	chassis.HasPorts = b.chassis.bound[raw.UUID] > 0
	setting := func(key string) []string { return commaList(cmp.Or(raw.OtherConfig[key], raw.ExternalIDs[key])) }
	for _, option := range setting("ovn-cms-options") {
		chassis.Offered = chassis.Offered || option == "enable-chassis-as-gw"
		if zones, ok := strings.CutPrefix(option, "availability-zones="); ok {
			chassis.Zones = names(strings.FieldsFunc(zones, func(r rune) bool { return r == ':' }))
		}
	}
	for _, mapping := range setting("ovn-bridge-mappings") {
		physnet, _, _ := strings.Cut(mapping, ":")
		chassis.Physnets = append(chassis.Physnets, text.Name(physnet))
	}
	return chassis
}

func (b *Builder) southSequence() int {
	for _, global := range b.south.global {
		return global.Sequence
	}
	return 0
}

func (b *Builder) northdLag() int {
	for _, global := range b.north.global {
		return max(0, global.Sequence-b.southSequence())
	}
	return 0
}

// chassisNamed returns a chassis, or nil, and notes the dependency.
func (b *Builder) chassisNamed(name text.Name) *Chassis {
	b.read(about(aboutChassis, name))
	return b.chassis.derived[name]
}

// alive reports whether a chassis is running, as far as anything shows, and notes the dependency.
func (b *Builder) alive(name text.Name) bool { return b.chassisNamed(name).Running() }

// judgeStillForwarding judges a gateway whose chassis is in doubt. A standby takes over within seconds once the tunnel to it fails,
// so if a running standby has not, the chassis's switch still forwards. Without a standby, nothing shows that.
func (b *Builder) judgeStillForwarding(gateway *Gateway) {
	active := b.chassisNamed(gateway.Active)
	if active == nil || !slices.ContainsFunc(gateway.Ranks, func(rank Rank) bool { return b.alive(rank.Chassis) }) {
		return
	}
	gateway.Hosted, gateway.Frozen = Yes, active.State == ChassisSilent
}

func names(words []string) []text.Name {
	var list []text.Name
	for _, word := range words {
		list = append(list, text.Name(word))
	}
	return list
}
