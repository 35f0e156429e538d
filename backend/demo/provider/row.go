package provider

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/demo/db"
)

// Columns of Load_Balancer, and keys of its external_ids.
const (
	idsColumn      = "external_ids"
	mappingsColumn = "ip_port_mappings"
	checksColumn   = "health_check"

	enabledKey        = "enabled"
	vipKey            = "neutron:vip"
	vipPortKey        = "neutron:vip_port_id"
	floatingKey       = "neutron:vip_fip"
	extraVIPsKey      = "neutron:additional_vips"
	extraVIPPortsKey  = "neutron:additional_vip_port_ids"
	extraFloatingKey  = "neutron:additional_vip_fips"
	memberStatusKey   = "neutron:member_status"
	monitorsKey       = "octavia:healthmonitors"
	switchRefsKey     = "ls_refs"
	routerRefKey      = "lr_ref"
	listenerPrefix    = "listener_"
	poolPrefix        = "pool_"
	disabledSuffix    = ":D"
	neutronNamePrefix = "neutron-"
)

// state is a Load_Balancer row as it was when read.
type state struct {
	rowID, balancerID string
	ids               db.Datum
	monitored         bool // whether any of its pools is
}

func stateOf(row *db.Row) state {
	return state{rowID: row.ID, balancerID: row.Name(), ids: row.IDs(), monitored: len(row.Get(checksColumn)) > 0}
}

// rows reads those of a load balancer that match.
func (p *Provider) rows(balancerID string, match func(*db.Row) bool) []state {
	var found []state
	p.nb.View(func(tx db.Tx) {
		for _, row := range tx.FindAll(db.Balancer, balancerID) {
			if match(row) {
				found = append(found, stateOf(row))
			}
		}
	})
	return found
}

func anyRow(*db.Row) bool { return true }

// rowWith reads the row that has a listener's or pool's key, and returns that key in its present form.
func (p *Provider) rowWith(balancerID, key string) (s state, presentKey string, found bool) {
	for _, s := range p.rows(balancerID, anyRow) {
		for _, form := range []string{key, key + disabledSuffix} {
			if s.ids.Has(form) {
				return s, form, true
			}
		}
	}
	return state{}, "", false
}

// note changes the row in a transaction of its own, without a pause, and reads it again.
func (p *Provider) note(s *state, change func(db.Tx, *db.Row)) {
	p.nb.Update(func(tx db.Tx) {
		if row := tx.Get(db.Balancer, s.rowID); row != nil {
			change(tx, row)
		}
		if row := tx.Get(db.Balancer, s.rowID); row != nil {
			*s = stateOf(row)
		}
	})
}

// write is note after a pause.
func (p *Provider) write(s *state, change func(db.Tx, *db.Row)) {
	p.pause()
	p.note(s, change)
}

func keyFor(key string, enabled bool) string {
	if enabled {
		return key
	}
	return key + disabledSuffix
}

// idIn returns the id in a listener's or pool's key.
func idIn(key string) string {
	_, id, _ := strings.Cut(strings.TrimSuffix(key, disabledSuffix), "_")
	return id
}

func keysWith(ids db.Datum, prefix string) []string {
	return slices.DeleteFunc(ids.Keys(), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

func commaList(values ...string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' })
}

// listenerTarget reads a listener's value. One with a third field, left by a pool created disabled, means nothing.
func listenerTarget(value string) (port, poolKey string) {
	if fields := strings.Split(value, ":"); len(fields) == 2 {
		return fields[0], fields[1]
	}
	return "", ""
}

func listenersOf(ids db.Datum, poolKey string) []string {
	return slices.DeleteFunc(keysWith(ids, listenerPrefix), func(key string) bool {
		_, target := listenerTarget(ids[key])
		return target != poolKey
	})
}

// Member is one entry of a pool.
type Member struct {
	ID       string
	Backend  netip.AddrPort
	SubnetID string
}

// String is the member as a pool's value lists it; IPv6 has no brackets there.
func (m Member) String() string {
	return fmt.Sprintf("member_%s_%s:%d_%s", m.ID, m.Backend.Addr(), m.Backend.Port(), m.SubnetID)
}

func parseMembers(value string) []Member {
	var members []Member
	for _, entry := range commaList(value) {
		fields := strings.Split(entry, "_")
		if len(fields) != 4 {
			continue
		}
		colon := max(strings.LastIndex(fields[2], ":"), 0)
		if backend, err := netip.ParseAddrPort(bracketed(fields[2][:colon]) + fields[2][colon:]); err == nil {
			members = append(members, Member{ID: fields[1], Backend: backend, SubnetID: fields[3]})
		}
	}
	return members
}

// membersOutside returns the members of every pool but one.
func membersOutside(ids db.Datum, poolKey string) []Member {
	var members []Member
	for _, key := range keysWith(ids, poolPrefix) {
		if key != poolKey {
			members = append(members, parseMembers(ids[key])...)
		}
	}
	return members
}

func allMembers(ids db.Datum) []Member { return membersOutside(ids, "") }

func bracketed(address string) string {
	if strings.Contains(address, ":") {
		return "[" + address + "]"
	}
	return address
}

// frontAddresses returns the VIPs, then the floating IPs.
func frontAddresses(ids db.Datum) []string {
	return commaList(ids[vipKey], ids[extraVIPsKey], ids[floatingKey], ids[extraFloatingKey])
}

// frameVIPs derives the whole vips column from external_ids.
func frameVIPs(ids db.Datum) db.Datum {
	vips, statuses := db.Datum{}, memberStatuses(ids)
	for _, listener := range keysWith(ids, listenerPrefix) {
		if ids[enabledKey] == pythonBool(false) || strings.HasSuffix(listener, disabledSuffix) {
			continue
		}
		port, poolKey := listenerTarget(ids[listener])
		for _, front := range frontAddresses(ids) {
			var backends []string
			for _, m := range parseMembers(ids[poolKey]) {
				if statuses[m.ID] != Offline && m.Backend.Addr().Is6() == strings.Contains(front, ":") {
					backends = append(backends, m.Backend.String())
				}
			}
			if len(backends) > 0 {
				vips[bracketed(front)+":"+port] = strings.Join(backends, ",")
			}
		}
	}
	return vips
}

func (p *Provider) refreshVIPs(row *db.Row) {
	ids := row.IDs()
	if p.release == Zed { // it serves disabled members too
		ids = ids.Without(memberStatusKey)
	}
	row.Set("vips", frameVIPs(ids))
}

func pythonBool(b bool) string {
	if b {
		return "True"
	}
	return "False"
}

// readJSON decodes a key of external_ids; one that is absent or spoilt leaves into as it is.
func readJSON[T any](ids db.Datum, key string, into T) T {
	_ = json.Unmarshal([]byte(ids[key]), &into)
	return into
}

var pythonSpacing = strings.NewReplacer(`":`, `": `, `,"`, `, "`)

// writeJSON stores a list or map of ids as Python prints it.
func writeJSON[T []string | map[string]int | map[string]Operating](row *db.Row, key string, value T) {
	encoded, _ := json.Marshal(value)
	row.Put(idsColumn, key, pythonSpacing.Replace(string(encoded)))
	if len(value) == 0 && key != switchRefsKey {
		row.Remove(idsColumn, key)
	}
}
