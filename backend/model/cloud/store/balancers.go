package store

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/provider"
	"ovnsight/backend/model/deps"
	"ovnsight/ovn/row"
)

// holder is a network, a router or a group of load balancers that a row is attached to.
type holder struct {
	kind cloud.Kind // empty for a group
	id   api.ID
}

// Holders lists the networks or the routers that a row is attached to, in order, and notes that they were read.
func (s *Store) Holders(balancerRow row.UUID, kind cloud.Kind) []api.ID {
	s.Reads.Add(keyHolders.Of(balancerRow))
	var ids []api.ID
	for _, h := range s.North.holders[balancerRow] {
		if h.kind == kind {
			ids = append(ids, h.id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (s *Store) indexBalancerRow(c Change[row.LoadBalancer]) {
	t := &s.North
	for raw, isNew := range c.Sides {
		r := cloud.Identify(raw)
		if isNew {
			t.RowsByBalancer[r.Owner] = append(t.RowsByBalancer[r.Owner], raw)
		} else {
			deps.Unlist(t.RowsByBalancer, r.Owner, raw)
		}
		for _, h := range t.holders[c.ID] {
			s.listServed(h.id, raw, isNew)
		}
		for _, port := range provider.VIPPorts(r) {
			deps.Relist(&s.Topology.RowsByVIPPort, port, raw, isNew)
		}
		s.noteEdited(s.Balancers.MarkStale(r.Owner), row.PartBalancers)
	}
	// The new row is counted first, so that a subnet which both probe never looks unused.
	s.countProbed(c.New, +1)
	s.countProbed(c.Old, -1)
	if c.Edited() && cloud.Identify(c.Old).Owner == cloud.Identify(c.New).Owner && slices.Equal(c.Old.Addresses(), c.New.Addresses()) {
		return
	}
	for _, h := range t.holders[c.ID] {
		if h.kind == cloud.KindRouter {
			s.Routers.MarkStale(h.id)
		}
	}
}

func (s *Store) countProbed(raw *row.LoadBalancer, delta int) {
	if raw == nil {
		return
	}
	for _, subnet := range provider.ProbedSubnets(cloud.Identify(raw)) {
		if deps.Count(s.North.ProbedSubnets, subnet, delta) {
			s.Invalidate(KeySubnet.Of(subnet))
		}
	}
}

func (s *Store) indexBalancerGroup(c Change[row.BalancerGroup]) {
	reattach(s, c, func(group *row.BalancerGroup) (holder, []row.UUID) {
		return holder{id: api.ID(c.ID.String())}, group.LoadBalancers
	})
}

// reattach indexes the load balancer rows that a changed switch, router or group has gained or lost.
func reattach[R any](s *Store, c Change[R], attached func(*R) (holder, []row.UUID)) {
	var before, after holder
	var had, has []row.UUID
	if c.Old != nil {
		before, had = attached(c.Old)
	}
	if c.New != nil {
		after, has = attached(c.New)
	}
	if before != after {
		s.attach(before, had, nil)
		had = nil
	}
	s.attach(after, had, has)
}

func (s *Store) attach(h holder, had, has []row.UUID) {
	for id, added := range cloud.RowDifferences(had, has) {
		if added {
			s.North.holders[id] = append(s.North.holders[id], h)
		} else {
			deps.Unlist(s.North.holders, id, h)
		}
		if raw := s.North.BalancerRows[id]; raw != nil {
			s.listServed(h.id, raw, added)
		}
		s.Invalidate(keyHolders.Of(id))
	}
}

// listServed lists a row under a holder at each of its addresses, or takes it off.
func (s *Store) listServed(holder api.ID, raw *row.LoadBalancer, present bool) {
	for _, address := range raw.Addresses() {
		deps.Relist(&s.Topology.RowsAt, cloud.Place{Holder: holder, Address: address}, raw, present)
	}
}
