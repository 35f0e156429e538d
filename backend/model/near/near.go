// Package near works out which rows the answer about one object rests on. It is pure: a Survey is told of rows, and
// says which to fetch next, until nothing that they refer to is lacking.
//
// The neighbourhood is all that is wired to the object: its networks, their routers, those routers' other networks,
// and the load balancers on any of them. It stops at gateways. Of an external network it holds what is not a router,
// and the routers that own an address which the neighbourhood uses.
package near

import (
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

const (
	// mostMatches is where fetching row by row stops being cheaper than loading everything.
	mostMatches = 4000
	// smallSwitch is how many ports an external network may have, and still be fetched whole.
	smallSwitch = 16

	neutronPrefix = "neutron-"
)

// Words are what the operator named. Each may be a name or an id.
type Words struct {
	Balancers, Routers, Ports, Networks []string
	// Servers holds the ids of servers, which lead to their ports.
	Servers []string
	// Mentions are addresses and MACs of which every holder and user is wanted.
	Mentions []row.Mention
	// Parts names pools and listeners, which only Octavia knows.
	Parts []string
	// Addresses are outside addresses that a path may lead to.
	Addresses []netip.Addr
	// Whole is whether a word must be a whole name or id, and not the start of an id.
	Whole bool
}

// Survey gathers one neighbourhood. It is not safe for concurrent use.
type Survey struct {
	words     Words
	rows      row.Changes
	directory map[api.ID]api.ID // networks by subnet
	// balancers and routers hold those that the words may name; networks, those that their records mention.
	balancers, routers, networks map[api.ID]bool

	wanted  row.Wanted
	answers map[row.Query]row.Answer
	// putOff holds the slots of which more is wanted than has been asked for.
	putOff []row.Slot
	// found holds the rows that a search has led to, and searching is whether one has yet to be answered.
	found     map[row.UUID]bool
	searching bool
	// next is what the pass at hand has found to be lacking.
	next Needs
}

// Needs is what to fetch next. The queries' answers go to Survey.Answered.
type Needs struct {
	// North and South hold all that is wanted of each slot of which more is.
	North, South row.Wanted
	Queries      []row.Query
}

// None reports whether the neighbourhood is complete.
func (n Needs) None() bool { return len(n.North)+len(n.South)+len(n.Queries) == 0 }

// NewSurvey starts from the words alone.
func NewSurvey(words Words) *Survey {
	return &Survey{
		words: words, balancers: map[api.ID]bool{}, routers: map[api.ID]bool{}, networks: map[api.ID]bool{},
		wanted: row.Wanted{}, answers: map[row.Query]row.Answer{}, found: map[row.UUID]bool{},
	}
}

// Apply takes in changed rows.
func (s *Survey) Apply(changes row.Changes) {
	from, into := reflect.ValueOf(changes), reflect.ValueOf(&s.rows).Elem()
	for i := range from.NumField() {
		for id, changed := range from.Field(i).Seq2() {
			if into.Field(i).IsNil() {
				into.Field(i).Set(reflect.MakeMap(from.Field(i).Type()))
			}
			if changed.IsNil() {
				changed = reflect.Value{}
			}
			into.Field(i).SetMapIndex(id, changed)
		}
	}
}

// Answered takes in a query's answer.
func (s *Survey) Answered(query row.Query, answer row.Answer) { s.answers[query] = answer }

// Next follows every reference of the rows at hand. What it returns counts as asked for from then on.
func (s *Survey) Next() Needs {
	s.next = Needs{North: row.Wanted{}, South: row.Wanted{}}
	s.seed()
	s.search()
	s.followBalancers()
	s.followRouters()
	s.followSwitches()
	s.followRules()
	s.followAddresses()
	s.askOfTheCloud()
	s.putOffCostly()
	for _, side := range []row.Wanted{s.next.North, s.next.South} {
		for slot := range side {
			side[slot] = maps.Clone(s.wanted[slot])
		}
	}
	return s.next
}

// putOffCostly asks for ports last, and so seldom: each change of a table's conditions makes the server walk all of it.
func (s *Survey) putOffCostly() {
	side := map[bool]row.Wanted{false: s.next.North, true: s.next.South}
	for _, slot := range s.putOff {
		side[row.Slots[slot]][slot] = nil
	}
	s.putOff = nil
	costly := func(slot row.Slot) bool { return row.Slots[slot] || slot.Table() == row.InSwitchPorts.Table() }
	slots := slices.Concat(slices.Collect(maps.Keys(s.next.North)), slices.Collect(maps.Keys(s.next.South)))
	if !slices.ContainsFunc(slots, func(slot row.Slot) bool { return !costly(slot) }) {
		return
	}
	for _, slot := range slots {
		if costly(slot) {
			s.putOff = append(s.putOff, slot)
			delete(side[row.Slots[slot]], slot)
		}
	}
}

// Again makes Next ask for everything once more, after a request that may have been lost.
func (s *Survey) Again() { s.putOff = slices.Collect(maps.Keys(s.wanted)) }

// Objects lists the load balancers and routers whose rows have all been asked for.
func (s *Survey) Objects() map[api.ID]bool {
	objects := maps.Clone(s.balancers)
	maps.Copy(objects, s.routers)
	for _, lb := range s.rows.LoadBalancers {
		objects[api.ID(lb.Name)], objects[api.ID(lb.UUID.String())] = true, true
	}
	for _, router := range s.rows.Routers {
		objects[neutronID(router.Name)] = true
	}
	return objects
}

// Large reports whether the neighbourhood has grown to be no cheaper than the whole cloud.
func (s *Survey) Large() bool {
	count := 0
	for _, matches := range s.wanted {
		count += len(matches)
	}
	return count > mostMatches
}

func (s *Survey) want(slot row.Slot, match row.Match) {
	if s.wanted[slot][match] || (match.Text == "" && match.UUID.IsZero()) {
		return
	}
	if s.wanted[slot] == nil {
		s.wanted[slot] = map[row.Match]bool{}
	}
	s.wanted[slot][match] = true
	if south := row.Slots[slot]; south {
		s.next.South[slot] = nil
	} else {
		s.next.North[slot] = nil
	}
}

func (s *Survey) wantRows(slot row.Slot, ids ...row.UUID) {
	for _, id := range ids {
		s.want(slot, row.Match{Column: "_uuid", UUID: id})
	}
}

// wantHolders asks for the rows that have id in a column.
func (s *Survey) wantHolders(slot row.Slot, column string, id row.UUID) {
	s.want(slot, row.Match{Column: column, Test: row.Has, UUID: id})
}

// ask returns a query's answer, which is empty until it has been fetched.
func (s *Survey) ask(query row.Query) row.Answer {
	answer, known := s.answers[query]
	if !known && !slices.Contains(s.next.Queries, query) {
		s.next.Queries = append(s.next.Queries, query)
	}
	return answer
}

// wantFound asks for the rows that meet all of the matches now. A monitor's conditions cannot say "and", and one that
// is not a plain equality slows down every later change of them.
func (s *Survey) wantFound(slot row.Slot, where ...row.Match) {
	query := row.Query{Slot: slot, Columns: [2]string{"_uuid"}}
	copy(query.Where[:], where)
	for _, found := range s.ask(query) {
		s.wantRows(slot, parseUUID(found[0]))
	}
}

func parseUUID(word string) row.UUID {
	id, _ := uuid.Parse(word)
	return row.UUID(id)
}

func is(column, text string) row.Match { return row.Match{Column: column, Text: text} }

func noted(key, value string) row.Match {
	return row.Match{Column: "external_ids", Test: row.Has, Key: key, Text: value}
}

func neutronID(name string) api.ID { return api.ID(strings.TrimPrefix(name, neutronPrefix)) }

// wantNamed asks for a switch or router by its id, which is its whole name if it is not Neutron's.
func (s *Survey) wantNamed(slot row.Slot, id api.ID) {
	if id != "" {
		s.want(slot, is("name", neutronPrefix+string(id)))
		s.want(slot, is("name", string(id)))
	}
}

// Recall takes in the API's records, whose names OVN may not have.
func (s *Survey) Recall(records cloud.Records) {
	s.directory = map[api.ID]api.ID{}
	for _, subnet := range records.Directory.Subnets {
		s.directory[subnet.ID] = subnet.Network
	}
	for id, record := range records.Balancers {
		if tree := record.Tree; tree != nil && (s.names(s.words.Balancers, tree.Common) || s.namesPart(tree)) {
			s.balancers[id], s.networks[tree.VIPNetwork] = true, true
		}
	}
	for id, record := range records.Routers {
		if tree := record.Tree; tree != nil && s.names(s.words.Routers, api.Common{ID: id, Name: tree.Name}) {
			s.routers[id] = true
			for _, port := range tree.InterfacePorts {
				s.networks[port.Network] = true
			}
		}
	}
}

// Include adds the networks that some text mentions by a subnet's id, and reports whether any is new.
func (s *Survey) Include(mentions string) (grown bool) {
	for subnet, network := range s.directory {
		if strings.Contains(mentions, string(subnet)) && !s.wanted[row.InSwitches][is("name", neutronPrefix+string(network))] {
			s.networks[network], grown = true, true
		}
	}
	return grown
}
