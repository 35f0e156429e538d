package track

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Chassis tracks every chassis, compute nodes included, because ports and probes run on those.
type Chassis struct {
	store *store.Store
	clock *clock
	told  *Hosts

	rows       map[text.Name]*row.Chassis
	heartbeats map[text.Name]*row.Heartbeat
	// ranked counts the lists that name each chassis, and bound the switch ports that each Chassis row has claimed.
	ranked map[text.Name]int
	bound  map[row.UUID]int

	contacts map[text.Name]contact
	// asked is when the latest step of nb_cfg arrived; it is zero if that was before watching began.
	asked  time.Time
	agents *api.Controllers
	roles  map[text.Name]role
	// evacuated holds those that are marked as drained, with the row that each had then.
	evacuated map[text.Name]row.UUID

	judged              map[text.Name]*cloud.Chassis
	hosts, gatewayHosts []*cloud.Chassis
	changed             map[text.Name]bool
	allChanged          bool
}

func newChassis(s *store.Store, c *clock) *Chassis {
	return &Chassis{
		store: s, clock: c, rows: map[text.Name]*row.Chassis{}, heartbeats: map[text.Name]*row.Heartbeat{}, ranked: map[text.Name]int{},
		bound: map[row.UUID]int{}, contacts: map[text.Name]contact{}, judged: map[text.Name]*cloud.Chassis{}, changed: map[text.Name]bool{},
	}
}

// Named returns a chassis, or nil, and notes that it was read.
func (t *Chassis) Named(name text.Name) *cloud.Chassis {
	t.store.Reads.Add(store.KeyChassis.Of(name))
	return t.judged[name]
}

// None reports whether no chassis is registered.
func (t *Chassis) None() bool { return len(t.rows) == 0 }

func (t *Chassis) rowChanged(c store.Change[row.Chassis]) {
	store.Rekey(t.rows, c, func(chassis *row.Chassis) text.Name { return text.Name(chassis.Name) })
	for chassis := range c.Sides {
		t.changed[text.Name(chassis.Name)] = true
	}
}

func (t *Chassis) rankChanged(c store.Change[row.RankedChassis]) {
	count := func(rank *row.RankedChassis, delta int) {
		if rank != nil && deps.Count(t.ranked, text.Name(rank.Chassis), delta) {
			t.changed[text.Name(rank.Chassis)] = true
		}
	}
	count(c.New, +1)
	count(c.Old, -1)
}

func (t *Chassis) countBound(binding *row.PortBinding, delta int) {
	if binding != nil && deps.Count(t.bound, binding.Chassis, delta) {
		t.changed[t.store.ChassisName(binding.Chassis)] = true
	}
}

func (t *Chassis) setRoles(roles map[text.Name]role) {
	t.allChanged = t.allChanged || !maps.Equal(roles, t.roles)
	t.roles = roles
}

func (t *Chassis) setEvacuated(marks map[text.Name]row.UUID) {
	t.allChanged = t.allChanged || !maps.Equal(marks, t.evacuated)
	t.evacuated = marks
}

// refresh judges the changed chassis again. It reports whether any has changed in more than its latest proof of life,
// which thousands of routers need not hear of.
func (t *Chassis) refresh() (differs bool) {
	if agents := t.store.Sources.API.Controllers; t.allChanged || agents != t.agents {
		t.agents, t.allChanged = agents, false
		for name := range t.judged {
			t.changed[name] = true
		}
	}
	if len(t.changed) == 0 {
		return false
	}
	lastAsked := sync.OnceValue(t.lastAsked)
	for name := range t.changed {
		old, now := t.judged[name], t.describe(name, lastAsked)
		switch {
		case !old.Like(now):
			t.store.Invalidate(store.KeyChassis.Of(name))
			differs = true
		case now != nil && old.State == now.State && old.Awaited == now.Awaited && old.LastSeen.Equal(now.LastSeen):
			continue
		}
		if now == nil {
			delete(t.judged, name)
		} else {
			t.judged[name] = now
		}
	}
	clear(t.changed)
	differs = t.markNotAlone() || differs
	t.hosts = slices.SortedFunc(maps.Values(t.judged), func(a, b *cloud.Chassis) int { return cmp.Compare(a.Name, b.Name) })
	t.gatewayHosts = slices.DeleteFunc(slices.Clone(t.hosts), func(c *cloud.Chassis) bool { return !t.takesGateways(c) })
	return differs
}

func (t *Chassis) takesGateways(c *cloud.Chassis) bool { return c.Offered || t.ranked[c.Name] > 0 }

func (t *Chassis) describe(name text.Name, lastAsked func() time.Time) *cloud.Chassis {
	raw := t.rows[name]
	if name == cloud.InvalidChassis || (raw == nil && t.ranked[name] == 0) {
		return nil
	}
	chassis := &cloud.Chassis{Name: name, Raw: raw}
	t.judgeLife(chassis, lastAsked)
	t.told.describe(chassis)
	if old := t.judged[name]; old != nil && chassis.State == cloud.ChassisSilent {
		chassis.NotAlone = old.NotAlone // until all have been judged
	}
	if raw == nil {
		return chassis
	}
	chassis.Contested = t.roles[name].contested
	chassis.Hostname, chassis.HasPorts = text.Name(raw.Hostname), t.bound[raw.UUID] > 0
	chassis.Drained = t.evacuated[name] == raw.UUID && !t.roles[name].first
	readSettings(chassis)
	chassis.Unused = t.roles[name].unused && t.takesGateways(chassis)
	return chassis
}

// readSettings fills in what a chassis's row says that it can host.
func readSettings(chassis *cloud.Chassis) {
	raw := chassis.Raw
	setting := func(key string) []string { return row.CommaList(cmp.Or(raw.OtherConfig[key], raw.ExternalIDs[key])) }
	for _, option := range setting("ovn-cms-options") {
		chassis.Offered = chassis.Offered || option == "enable-chassis-as-gw"
		if zones, ok := strings.CutPrefix(option, "availability-zones="); ok {
			chassis.Zones = text.Names(strings.FieldsFunc(zones, func(r rune) bool { return r == ':' }))
		}
	}
	for _, mapping := range setting("ovn-bridge-mappings") {
		physnet, _, _ := strings.Cut(mapping, ":")
		chassis.Physnets = append(chassis.Physnets, text.Name(physnet))
	}
}
