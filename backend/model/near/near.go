// Package near works out which rows the answer about one object rests on. It is pure: a Survey is told of rows, and
// says which to fetch next, until nothing that they refer to is lacking.
//
// The neighbourhood is all that is wired to the object: its networks, their routers, those routers' other networks,
// and the load balancers on any of them. It stops at gateways. Of an external network it holds what is not a router,
// and the routers that own an address which the neighbourhood uses.
//
// Rows are fetched once, by select. Whoever must see them change calls Follow, and they come through monitors instead.
package near

import (
	"maps"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/provider"
	"ovnsight/ovn/row"
)

// Side is one of the two databases.
type Side uint8

// The sides.
const (
	North Side = iota
	South
)

func sideOf(slot row.Slot) Side {
	if row.Slots[slot] {
		return South
	}
	return North
}

// Survey gathers one neighbourhood. It is not safe for concurrent use, except that Verdict may run beside Apply.
type Survey struct {
	subject Subject
	// withNames is whether ports' names and rules' ids are wanted.
	withNames bool
	names

	store
	answers map[row.Query]row.Answer
	// followed holds the monitors' conditions, and unconfirmed the slots whose conditions are to be sent again.
	followed    row.Wanted
	unconfirmed []row.Slot
	following   [2]bool
	// rereadDue is whether to read the rows again once none is lacking. retries bounds that for a cloud that keeps changing.
	rereadDue bool
	retries   int
	// busy is whether rows are being fetched. What joins a list meanwhile is late: see Apply.
	busy bool
	late map[row.UUID]bool
	// found holds the rows that a search has led to.
	found map[row.UUID]bool
	// groups is what IncludeGroups was given.
	groups []api.ID
	round
}

// NewSurvey starts from the subject alone. Of parts, only row.PartNames matters.
func NewSurvey(subject Subject, parts row.Part) *Survey {
	return &Survey{
		subject: subject, withNames: parts.Has(row.PartNames), names: names{networks: map[api.ID]bool{}},
		answers: map[row.Query]row.Answer{}, followed: row.Wanted{}, late: map[row.UUID]bool{}, found: map[row.UUID]bool{},
	}
}

// Request is what to ask of one database. Its parts may be sent in any order.
type Request struct {
	// Transactions holds the selects of each.
	Transactions [][]row.Query
	// Monitor holds all conditions of each slot that has new ones.
	Monitor row.Wanted
	// reread is whether the one transaction replaces all selected rows.
	reread bool
}

// Needs is what to fetch next, by Side.
type Needs [2]Request

// None reports whether the neighbourhood is complete.
func (n Needs) None() bool {
	return !slices.ContainsFunc(n[:], func(r Request) bool { return len(r.Transactions)+len(r.Monitor) > 0 })
}

// Next follows every reference of the rows at hand. Pass what it returns to Fetched, or call Retry.
func (s *Survey) Next() Needs {
	s.assemble(s.answers)
	s.round = newRound(&s.rows)
	s.follow()
	needs := s.requests()
	if needs.None() && s.rereadDue {
		needs, s.rereadDue = s.rereadRequests(), false
	}
	s.busy = !needs.None()
	return needs
}

// Fetched takes in the result of each transaction of a request, once its monitors have delivered too.
func (s *Survey) Fetched(side Side, request Request, results []row.Selection) {
	if request.reread || s.following[side] {
		s.selected[side], s.withoutPorts[side] = row.Changes{}, row.Changes{}
	}
	for i, result := range results {
		overlay(&s.selected[side], result.WholeRows)
		overlay(&s.withoutPorts[side], result.WithoutPorts)
		for k, query := range request.Transactions[i] {
			s.answers[query] = result.Answers[k]
			// A row that was deleted between two transactions leaves a reference that the database never lacked.
			vanished := query.Form != row.Values && query.Where[0].Column == "_uuid" && len(result.Answers[k]) == 0
			if vanished && !request.reread && s.retries > 0 && !s.rereadDue {
				s.rereadDue, s.retries = true, s.retries-1
			}
		}
	}
}

// Retry follows a request that may have been lost. Next sends the monitors' conditions again, and reads the rows again.
func (s *Survey) Retry() {
	s.unconfirmed = slices.Collect(maps.Keys(s.followed))
	s.Refresh()
}

// Refresh makes the next complete neighbourhood no older than the call. The rows that no monitor keeps current are
// read again in one transaction, and so are of one moment.
func (s *Survey) Refresh() {
	s.rereadDue, s.retries = true, 2
	clear(s.late)
}

// Follow has all rows of a database come through its monitors from now on.
func (s *Survey) Follow(side Side) { s.following[side] = true }

// Release returns what has changed since the last call, by Side. Call it when Next has needed nothing.
// With more, rows were put off, and Next has work again.
func (s *Survey) Release() (changes [2]row.Changes, more bool) {
	for side := range changes {
		changes[side] = difference(s.released[side], s.assembled[side])
	}
	s.released = s.assembled
	more = len(s.late) > 0
	clear(s.late)
	return changes, more
}

// Rows returns the neighbourhood as the last call of Next saw it, by Side.
func (s *Survey) Rows() [2]row.Changes { return s.assembled }

// Objects lists the load balancers and routers whose rows have all been asked for.
func (s *Survey) Objects() map[api.ID]bool {
	objects := map[api.ID]bool{}
	for _, id := range slices.Concat(s.balancers, s.routers) {
		objects[id] = true
	}
	for _, lb := range s.rows.LoadBalancers {
		objects[provider.MentionsOf(lb).Owner] = true
	}
	for _, router := range s.rows.Routers {
		objects[cloud.RouterID(router)] = true
	}
	return objects
}
