package provider

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/northd"
)

func onlineIf(enabled bool) Operating {
	if enabled {
		return Online
	}
	return Offline
}

func memberStatuses(ids db.Datum) map[string]Operating {
	return readJSON(ids, memberStatusKey, map[string]Operating{})
}

func cachedStatus(ids db.Datum, memberID string) Operating {
	return cmp.Or(memberStatuses(ids)[memberID], NoMonitor)
}

// cacheStatus records a member's status in the row; an empty one forgets the member.
func (p *Provider) cacheStatus(s *state, memberID string, status Operating) {
	p.note(s, func(_ db.Tx, row *db.Row) {
		statuses := memberStatuses(row.IDs())
		statuses[memberID] = status
		if status == "" {
			delete(statuses, memberID)
		}
		writeJSON(row, memberStatusKey, statuses)
	})
}

// currentStatuses reports the load balancer and all of the row as ACTIVE, whatever else is still queued
// for them. If only is given, it stands in for the members.
//
// The real provider asks Octavia about each key's id without cutting off ":D", and fails on the empty
// answer. So while any listener or pool of the row is disabled, there is no report at all.
func (p *Provider) currentStatuses(s state, only *Status) []Status {
	var statuses []Status
	complete := true
	add := func(id string, operating Operating) Operating {
		enabled, known := p.octavia.Enabled(id)
		complete = complete && known
		if !enabled {
			operating = Offline
		}
		statuses = append(statuses, Status{id, Active, operating})
		return operating
	}

	cached, pools := memberStatuses(s.ids), map[string]Operating{}
	for _, key := range keysWith(s.ids, poolPrefix) {
		pools[key] = add(strings.TrimPrefix(key, poolPrefix), poolStatus(parseMembers(s.ids[key]), cached))
	}
	var listeners []Operating
	for _, key := range keysWith(s.ids, listenerPrefix) {
		_, poolKey := listenerTarget(s.ids[key])
		listeners = append(listeners, add(strings.TrimPrefix(key, listenerPrefix), worst(pools[poolKey])))
	}
	add(s.balancerID, worst(listeners...))

	if !complete {
		return nil
	}
	if only != nil {
		return append(statuses, *only)
	}
	for id, operating := range cached {
		statuses = append(statuses, Status{id, Active, operating})
	}
	return statuses
}

func poolStatus(members []Member, cached map[string]Operating) Operating {
	failed := 0
	for _, m := range members {
		if cached[m.ID] == Error {
			failed++
		}
	}
	switch {
	case len(cached) == 0:
		return Offline
	case failed == 0:
		return Online
	case failed == len(members):
		return Error
	}
	return Degraded
}

func worst(children ...Operating) Operating {
	for _, trouble := range []Operating{Error, Degraded} {
		if slices.Contains(children, trouble) {
			return trouble
		}
	}
	return Online
}

// ProbeChanged queues the news of a service monitor for each row whose mapping leads to it. Once the
// mapping is lost no row does, and Octavia goes on showing the member as it was.
func (p *Provider) ProbeChanged(nb db.Tx, event northd.ProbeEvent) {
	status := Online
	if event.Deleted && p.release == Master {
		status = Offline
	} else if event.Offline {
		status = Error
	}
	key, value := bracketed(event.Backend.Addr().String()), event.SwitchPort+":"+bracketed(event.Source)
	for row := range nb.All(db.Balancer) {
		// In the lab, a mapping that is put back at once is there again when the news of its probe's end arrives.
		leadsThere := func(row *db.Row) bool { return row.Get(mappingsColumn)[key] == value }
		mayReturn := status == Offline && !row.Get(mappingsColumn).Has(key) && len(row.Get(checksColumn)) > 0
		if (!leadsThere(row) && !mayReturn) || row.Text("protocol") != event.Protocol {
			continue
		}
		rowID, balancerID := row.ID, row.Name()
		p.Submit(func() []Status {
			for _, s := range p.rows(balancerID, func(row *db.Row) bool { return row.ID == rowID && (!mayReturn || leadsThere(row)) }) {
				members := allMembers(s.ids)
				if at := slices.IndexFunc(members, func(m Member) bool { return m.Backend == event.Backend }); at >= 0 {
					p.cacheStatus(&s, members[at].ID, status)
					return p.currentStatuses(s, nil)
				}
			}
			return nil
		})
	}
}
