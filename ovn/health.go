package ovn

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"ovnsight/ovn/row"
)

// health is what is known of a listed server, across its connections.
type health struct {
	// said is its last word on itself.
	said member
	// seen is its state before trouble has had time to pass, and since is when it was last well, or first dialled.
	seen  row.ServerState
	since time.Time
}

// watchHealth reports the troubles that have lasted, until ctx ends.
func (s *Source) watchHealth(ctx context.Context) {
	for sleep(ctx, s.timing.Echo/4) {
		s.mu.Lock()
		s.publishHealth()
		s.mu.Unlock()
	}
}

// SetRoster adds what a member's host has said to the link, and so to recordings. It returns the pointer that the link
// will have, which is the old one if nothing has changed.
func (s *Source) SetRoster(roster *row.Roster) *row.Roster {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !reflect.DeepEqual(roster, s.roster) {
		s.roster = roster
		s.publishHealth()
	}
	return s.roster
}

// publishHealth queues an update if a listed server's condition has changed. The caller holds s.mu.
func (s *Source) publishHealth() {
	link := s.link
	link.Servers = s.judgeServers()
	s.publish(link, nil)
}

// judgeServers returns the link's own pointer while nothing has changed. The caller holds s.mu.
func (s *Source) judgeServers() *row.Servers {
	own := s.ownCluster()
	last, next := s.link.Servers, &row.Servers{Cluster: idText(own), Roster: s.roster}
	for i, v := range s.servers {
		if n := v.session; n != nil {
			n.foreign = !own.IsZero() && n.member.Cluster != own && n.member.Model != modelRelay
			for _, certificate := range n.certificates {
				if !slices.Contains(next.Certificates, certificate) {
					next.Certificates = append(next.Certificates, certificate)
				}
			}
		}
		described := s.describe(v, own)
		// On a busy cloud the exact count changes with every transaction, and each change is judged and recorded.
		if last != nil && max(described.Behind-last.List[i].Behind, last.List[i].Behind-described.Behind) <= described.Behind/10 {
			described.Behind = last.List[i].Behind
		}
		next.List = append(next.List, described)
	}
	if last != nil && last.Cluster == next.Cluster && last.Roster == next.Roster &&
		slices.Equal(last.List, next.List) && slices.Equal(last.Certificates, next.Certificates) {
		return last
	}
	return next
}

func (s *Source) describe(v *server, own row.UUID) row.Server {
	described := row.Server{Remote: v.remote.String()}
	switch {
	case v.session != nil:
		v.said, described.Answers = v.session.member, true
	case v.failure != nil:
		described.Problem = v.failure.Error()
		if v.failure.said.Model != "" {
			v.said, described.Answers = v.failure.said, true
		}
	}
	described.State = v.lasting(v.state(own), s.timing.Echo)
	described.Model, described.Cluster, described.ID = row.Model(printable(v.said.Model)), idText(v.said.Cluster), idText(v.said.Server)
	described.Leader = described.Answers && v.said.Model == modelClustered && v.said.Leader
	if v.session != nil && described.State.Faulty() && v.said.Cluster == own {
		described.Behind = max(0, s.highestIndex(own)-v.said.Index)
	}
	return described
}

// state is what the server looks like at this instant.
func (v *server) state(own row.UUID) row.ServerState {
	if v.session == nil {
		switch {
		case v.failure == nil && v.seen.Faulty(): // we left it because of that, and are dialling it again
			return v.seen
		case v.failure == nil:
			return row.ServerChecking
		case v.failure.said.cutOff() != nil && (v.failure.said.Cluster.IsZero() || v.failure.said.Cluster == own):
			return row.ServerCutOff
		case !own.IsZero() && (v.failure.Stage == StageDatabase || v.failure.said.Model != ""):
			return row.ServerForeign
		}
		return row.ServerUnreachable
	}
	switch n := v.session; {
	case n.foreign:
		return row.ServerForeign
	case n.member.cutOff() != nil:
		return row.ServerCutOff
	case n.overdue:
		return row.ServerBehind
	case !n.compared || n.silent:
		return row.ServerChecking
	}
	return row.ServerOK
}

// lasting holds back a trouble until it has outlasted an election, or a quick restart. The time spent on finding it counts.
func (h *health) lasting(state row.ServerState, wait time.Duration) row.ServerState {
	if h.since.IsZero() || h.seen == row.ServerOK {
		h.since = time.Now()
	}
	h.seen = state
	if state.Faulty() && state != row.ServerBehind && time.Since(h.since) < wait {
		return row.ServerChecking
	}
	return state
}

// ownCluster is the cluster that was named, or else the one with most members among those that answer.
// Of equals it takes one with a follower, which has further members, then the one whose rows were loaded,
// then the first listed. The caller holds s.mu.
func (s *Source) ownCluster() row.UUID {
	members := slices.DeleteFunc(s.sessions(), func(n *session) bool { return n.member.Cluster.IsZero() })
	if !s.list.cluster.IsZero() || len(members) == 0 {
		return s.list.cluster
	}
	weight := func(of *session) int {
		servers, extra := map[row.UUID]bool{}, 0
		for _, n := range members {
			if n.member.Cluster == of.member.Cluster {
				servers[n.member.Server] = true
				if !n.member.Leader {
					extra = 2
				}
			}
		}
		if of.member.Cluster == s.loadedFrom {
			extra++
		}
		return 4*len(servers) + extra
	}
	return slices.MaxFunc(members, func(a, b *session) int { return cmp.Compare(weight(a), weight(b)) }).member.Cluster
}

func idText(id row.UUID) string {
	if id.IsZero() {
		return ""
	}
	return id.String()
}

// watchCertificates shakes hands afresh while a certificate is near its end: a connection outlives a renewal, and
// would go on showing the old one.
func (n *session) watchCertificates(ctx context.Context) error {
	const early = 24 * time.Hour
	s := n.source
	ending := func(c row.Certificate) bool { return time.Until(c.Ends) < row.CertificateNotice+early }
	for n.remote.method == "ssl" && sleep(ctx, s.timing.Renewal) {
		if !slices.ContainsFunc(n.certificates, ending) { // only this goroutine changes them
			continue
		}
		if stream, certificates, err := s.dial(ctx, n.remote); err == nil {
			_ = stream.Close()
			s.change(func() { n.certificates = certificates })
		}
	}
	return nil
}
