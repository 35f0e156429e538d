package cloud

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/text"
	"ovnsight/ovn/row"
)

// silentLag is how many nb_cfg steps a controller may be behind. Neutron takes one about every 40 s,
// and a running controller follows within moments.
const silentLag = 2

// chassisTable holds every chassis, compute nodes included, because probes run on those.
type chassisTable struct {
	rows       map[text.Name]*row.Chassis
	heartbeats map[text.Name]*row.Heartbeat
	ranked     map[text.Name]int
	derived    map[text.Name]*Chassis
	changed    map[text.Name]bool
	allChanged bool
	relist     bool
}

func newChassisTable() chassisTable {
	return chassisTable{
		rows: map[text.Name]*row.Chassis{}, heartbeats: map[text.Name]*row.Heartbeat{}, ranked: map[text.Name]int{},
		derived: map[text.Name]*Chassis{}, changed: map[text.Name]bool{},
	}
}

func (b *Builder) indexChassis(_ row.UUID, old, now *row.Chassis) {
	wasEmpty := len(b.chassis.rows) == 0
	reindex(b.chassis.rows, b.chassis.changed, old, now, func(chassis *row.Chassis) text.Name { return text.Name(chassis.Name) })
	if wasEmpty != (len(b.chassis.rows) == 0) {
		b.markAll(KindBalancer) // with no chassis left, no probe runs
	}
}

func (b *Builder) indexHeartbeat(_ row.UUID, old, now *row.Heartbeat) {
	reindex(b.chassis.heartbeats, b.chassis.changed, old, now, func(beat *row.Heartbeat) text.Name { return text.Name(beat.Name) })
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
			b.chassis.changed[text.Name(rank.Chassis)], b.chassis.relist = true, true
		}
	}
	count(now, 1)
	count(old, -1)
}

// deriveChassis brings the changed chassis up to date, and stirs the objects that read them.
func (b *Builder) deriveChassis() []*Chassis {
	t := &b.chassis
	if t.allChanged {
		for name := range t.derived {
			t.changed[name] = true
		}
	}
	for name := range t.changed {
		old, now := t.derived[name], b.describeChassis(name)
		if old != nil && now != nil && old.State == now.State && old.Raw == now.Raw {
			continue
		}
		if now == nil {
			delete(t.derived, name)
		} else {
			t.derived[name] = now
		}
		t.relist = true
		b.touch(about(aboutChassis, name))
	}
	clear(t.changed)
	list := b.last.Chassis
	if t.relist {
		list = nil
		for name, chassis := range t.derived {
			if (chassis.Offered || t.ranked[name] > 0) && name != InvalidChassis {
				list = append(list, chassis)
			}
		}
		slices.SortFunc(list, func(a, b *Chassis) int { return cmp.Compare(a.Name, b.Name) })
	}
	t.allChanged, t.relist = false, false
	return list
}

func (b *Builder) describeChassis(name text.Name) *Chassis {
	raw := b.chassis.rows[name]
	if raw == nil && b.chassis.ranked[name] == 0 {
		return nil
	}
	chassis := &Chassis{Name: name, Raw: raw, State: ChassisAlive}
	switch beat := b.chassis.heartbeats[name]; {
	case !b.loaded.routers.hosts:
		chassis.State = ChassisUnknown
	case raw == nil:
		chassis.State = ChassisGone
	case beat != nil && b.southSequence()-beat.Sequence > silentLag:
		chassis.State = ChassisSilent
	}
	if raw == nil {
		return chassis
	}
	chassis.Hostname = text.Name(raw.Hostname)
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

// alive reports whether a chassis is running, and notes the dependency.
func (b *Builder) alive(name text.Name) bool {
	b.read(about(aboutChassis, name))
	chassis := b.chassis.derived[name]
	return chassis != nil && chassis.State == ChassisAlive
}

func names(words []string) []text.Name {
	var list []text.Name
	for _, word := range words {
		list = append(list, text.Name(word))
	}
	return list
}
