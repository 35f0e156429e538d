package near

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

const (
	// mostMatches is where fetching row by row stops being cheaper than loading everything.
	mostMatches = 5000
	// A select cannot say "or", so it walks the table for each match. A change of a monitor's conditions costs three or
	// four walks, and little more for each match.
	mostWalks = 4

	neutronPrefix = "neutron-"
)

// round is what one call of Next has found to be lacking.
type round struct {
	lacking row.Wanted
	// canWait holds the queries that putOffWalks may leave for a later round.
	queries, canWait map[row.Query]bool
	// atHand holds the matches by a unique name that a row at hand meets.
	atHand map[row.Slot]map[string]bool
	// searching is whether a search has yet to be answered, and portsDue whether a switch's ports have yet to come.
	searching, portsDue bool
}

func newRound(rows *row.Changes) round {
	atHand := map[row.Slot]map[string]bool{row.InSwitchPorts: {}, row.InRouterPorts: {}, row.InPortGroups: {}}
	for _, port := range rows.SwitchPorts {
		atHand[row.InSwitchPorts][port.Name] = true
	}
	for _, port := range rows.RouterPorts {
		atHand[row.InRouterPorts][port.Name] = true
	}
	for _, group := range rows.PortGroups {
		atHand[row.InPortGroups][group.Name] = true
	}
	return round{lacking: row.Wanted{}, queries: map[row.Query]bool{}, canWait: map[row.Query]bool{}, atHand: atHand}
}

func rowsMeeting(slot row.Slot, form row.Form, match row.Match) row.Query {
	return row.Query{Slot: slot, Form: form, Where: [3]row.Match{match}}
}

func idsOf(slot row.Slot, where ...row.Match) row.Query {
	query := row.Query{Slot: slot, Columns: [2]string{"_uuid"}}
	copy(query.Where[:], where)
	return query
}

// want asks for the rows that meet a match, unless they have been asked for.
func (s *Survey) want(slot row.Slot, match row.Match) {
	isName := slot == row.InPortLabels || slot == row.InACLLabels
	if s.followed[slot][match] || (match.Text == "" && match.UUID.IsZero()) || (isName && !s.withNames) {
		return
	}
	if !s.following[sideOf(slot)] {
		_, selected := s.answers[rowsMeeting(slot, row.WholeRows, match)]
		if selected || (match.Column == "name" && s.atHand[slot][match.Text]) {
			return
		}
	}
	if s.lacking[slot] == nil {
		s.lacking[slot] = map[row.Match]bool{}
	}
	s.lacking[slot][match] = true
}

// wantWithoutPorts is want for a switch or group of whose ports few matter. A monitor cannot leave them out of one row.
func (s *Survey) wantWithoutPorts(slot row.Slot, match row.Match) {
	if s.following[North] {
		s.want(slot, match)
	} else {
		s.ask(rowsMeeting(slot, row.WithoutPorts, match))
	}
}

func (s *Survey) wantRows(slot row.Slot, ids ...row.UUID) {
	for _, id := range ids {
		s.want(slot, byUUID(id))
	}
}

// wantListed is wantRows for a list that tenants add to all the time.
func (s *Survey) wantListed(slot row.Slot, ids []row.UUID) { s.wantRows(slot, s.withoutLate(ids)...) }

func (s *Survey) withoutLate(ids []row.UUID) []row.UUID {
	return slices.DeleteFunc(slices.Clone(ids), func(id row.UUID) bool { return s.late[id] })
}

// wantHolders asks for the rows that have id in a column.
func (s *Survey) wantHolders(slot row.Slot, column string, id row.UUID) {
	s.want(slot, holding(column, id))
}

// wantNamed asks for a switch or router by its id, which is its whole name if it is not Neutron's.
func (s *Survey) wantNamed(slot row.Slot, id api.ID) {
	if id != "" {
		s.want(slot, is("name", neutronPrefix+string(id)))
		s.want(slot, is("name", string(id)))
	}
}

// wantFound asks for the rows that meet all of the matches now, and returns them. A monitor's conditions cannot say "and".
func (s *Survey) wantFound(slot row.Slot, where ...row.Match) (ids []row.UUID) {
	for _, found := range s.ask(idsOf(slot, where...)) {
		ids = append(ids, parseUUID(found[0]))
	}
	s.wantRows(slot, ids...)
	return ids
}

// ask returns a query's answer, which is empty until it has been fetched.
func (s *Survey) ask(query row.Query) row.Answer {
	answer, known := s.answers[query]
	if !known {
		s.queries[query] = true
	}
	return answer
}

// askWhenReady is ask for a walk of a large table, which putOffWalks may leave for a later round.
func (s *Survey) askWhenReady(query row.Query) (answered bool) {
	_, answered = s.answers[query]
	if !answered {
		s.canWait[query] = true
	}
	return answered
}

// requests chooses the cheapest way to ask for what is lacking.
func (s *Survey) requests() (needs Needs) {
	s.putOffWalks()
	changed := s.unconfirmed
	s.unconfirmed = nil
	for slot, matches := range s.lacking {
		following, monitored := s.following[sideOf(slot)], cheaperToMonitor(matches)
		for match := range matches {
			if !following && (!monitored || match.Column == "_uuid") {
				s.queries[rowsMeeting(slot, row.WholeRows, match)] = true
				continue
			}
			if s.followed[slot] == nil {
				s.followed[slot] = map[row.Match]bool{}
			}
			s.followed[slot][match] = true
		}
		if following || monitored {
			changed = append(changed, slot)
		}
	}
	for _, slot := range changed {
		request := &needs[sideOf(slot)]
		if request.Monitor == nil {
			request.Monitor = row.Wanted{}
		}
		request.Monitor[slot] = maps.Clone(s.followed[slot])
	}
	// Each walk of a large table goes alone, so that the server can answer others in between.
	var together [2][]row.Query
	for query := range s.queries {
		side := sideOf(query.Slot)
		if isLarge(query.Slot) && query.Where[0].Column != "_uuid" {
			needs[side].Transactions = append(needs[side].Transactions, []row.Query{query})
		} else {
			together[side] = append(together[side], query)
		}
	}
	for side, queries := range together {
		for some := range slices.Chunk(queries, 200) {
			needs[side].Transactions = append(needs[side].Transactions, some)
		}
	}
	return needs
}

// isLarge reports whether a table has a row for each port.
func isLarge(slot row.Slot) bool {
	return slot.Table() == row.InSwitchPorts.Table() || slot.Table() == row.InPortBindings.Table() || slot == row.InProbes
}

func cheaperToMonitor(matches map[row.Match]bool) bool {
	walks := 0
	for match := range matches {
		if match.Column != "_uuid" {
			walks++
		}
	}
	return walks > mostWalks
}

// putOffWalks waits with the large tables while a switch's ports are on their way. Most ports that are wanted by name
// are among them, the bindings and probes of all can then be had in one walk, and both servers do their long work at once.
func (s *Survey) putOffWalks() {
	// The first rounds bring the subject's own rows, and then what leads to its switches.
	early := len(s.rows.Switches) == 0 && len(s.lacking[row.InLoadBalancers])+len(s.lacking[row.InRouters])+len(s.lacking[row.InRouterPorts]) > 0
	leadsToPorts := early || len(s.lacking[row.InSwitches])+len(s.lacking[row.InRouters]) > 0
	for match := range s.lacking[row.InRouterPorts] {
		leadsToPorts = leadsToPorts || match.Column == "_uuid" // a router's own, of which the gateways lead outside
	}
	if s.following[North] || (!s.portsDue && !leadsToPorts) {
		maps.Copy(s.queries, s.canWait)
		return
	}
	delete(s.lacking, row.InPortBindings)
	delete(s.lacking, row.InProbes)
	maps.DeleteFunc(s.lacking[row.InSwitchPorts], func(match row.Match, _ bool) bool {
		return match.Column != "_uuid" && !slices.Contains(s.subject.ports, match.Text)
	})
}

// rereadRequests asks, in one transaction for each database, for the selected rows and for the holders of their ports.
func (s *Survey) rereadRequests() (needs Needs) {
	var queries [2][]row.Query
	asked := map[row.Query]bool{}
	add := func(query row.Query) {
		if side := sideOf(query.Slot); !asked[query] && !s.following[side] {
			asked[query], queries[side] = true, append(queries[side], query)
		}
	}
	for query, answer := range s.answers {
		if _, is := portAskedAbout(query); is {
			add(query)
		} else if query.Form != row.Values {
			for _, found := range answer {
				add(rowsMeeting(query.Slot, query.Form, byUUID(parseUUID(found[0]))))
			}
		}
	}
	for side := range needs {
		if len(queries[side]) > 0 {
			needs[side] = Request{Transactions: [][]row.Query{queries[side]}, reread: true}
		}
	}
	return needs
}

// portAskedAbout returns the port whose switch or groups a query asks for.
func portAskedAbout(query row.Query) (port row.UUID, is bool) {
	return query.Where[0].UUID, query.Form == row.Values && query.Where[0].Column == "ports"
}

// Large reports whether the neighbourhood has grown to be no cheaper than the whole cloud.
func (s *Survey) Large() bool {
	count := len(s.answers) + len(s.queries)
	for _, matches := range s.followed {
		count += len(matches)
	}
	return count > mostMatches
}

func parseUUID(word string) row.UUID {
	id, _ := uuid.Parse(word)
	return row.UUID(id)
}

func is(column, text string) row.Match { return row.Match{Column: column, Text: text} }

func byUUID(id row.UUID) row.Match { return row.Match{Column: "_uuid", UUID: id} }

func holding(column string, id row.UUID) row.Match {
	return row.Match{Column: column, Test: row.Has, UUID: id}
}

func noted(key, value string) row.Match {
	return row.Match{Column: "external_ids", Test: row.Has, Key: key, Text: value}
}

func neutronID(name string) api.ID { return api.ID(strings.TrimPrefix(name, neutronPrefix)) }
