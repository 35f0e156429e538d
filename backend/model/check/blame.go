package check

import (
	"cmp"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// A rule says which paths its finding stops, and a path says where it stopped. This file matches the two. It files a
// dead service under the finding about what is at fault, and gives a trace that same finding.

// stop is where and why a path ends. It is equal for the paths that one cure opens.
type stop struct {
	reason        reach.Reason
	object, other api.ID
	address       netip.Addr
	row           row.UUID
	detail        string
	// port is the destination's, for the reasons that depend on it.
	port     uint16
	protocol reach.Protocol
}

// ending is a stop, with all the objects that have a part in it.
type ending struct {
	stop
	parties []api.ID
	// refusal is set if a port's rules are the reason.
	refusal *reach.Refusal
}

func endingOf(cause *reach.Cause) ending {
	e := ending{stop: stop{reason: cause.Reason, object: cause.Object.ID, other: cause.Other.ID, address: cause.Address, row: cause.Row, detail: cause.Detail}}
	if cause.Reason.Filtered() {
		e.refusal = cause.Refusal()
	}
	if cause.Route != nil {
		e.row = cause.Route.Row
	}
	switch cause.Reason {
	case reach.IngressBlocked, reach.EgressBlocked, reach.NoListener, reach.NoBackend, reach.BackendOffline:
		e.port, e.protocol = cause.Packet.Destination.Port(), cause.Packet.Protocol
	case reach.NextHopMissing:
		if cause.Detail != "" { // the network is at fault, whichever router meets it
			return ending{stop{reason: cause.Reason, other: cause.Other.ID, address: cause.Address}, []api.ID{cause.Other.ID}, nil}
		}
	case reach.RouterPortMissing:
		e.address, e.row = netip.Addr{}, row.UUID{}
	case reach.RouterUnplugged: // whichever route leads there
		e.row = row.UUID{}
	case reach.RoutingLoop, reach.NoRoute:
		if cause.Route != nil {
			e.address = netip.Addr{}
		}
	default:
	}
	if port, is := row.RouterPortID(cause.Detail); is {
		e.parties = append(e.parties, api.ID(port))
	}
	e.parties = append(e.parties, cause.Object.ID, cause.Other.ID)
	for _, name := range cause.Groups {
		if group, is := reach.SecurityGroupID(name); is {
			e.parties = append(e.parties, group)
		}
	}
	if cause.NAT != nil && cause.NAT.Port != "" && cause.Reason == reach.NoPort {
		e.parties = append(e.parties, cause.NAT.Port)
	}
	return e
}

// site is an object, or one address at it.
type site struct {
	id      api.ID
	address netip.Addr
}

// blame describes the paths that a finding stops. What is left zero fits any.
type blame struct {
	site
	// reasons, if empty, stands for every drop but a rule's refusal, which is as a rule the tenant's choice.
	reasons  []reach.Reason
	row      row.UUID
	port     uint16
	protocol reach.Protocol
	// admission is set for rules that OVN lacks, which cause only the refusals that they would prevent.
	admission *reach.Admission
	// other is the path's second party.
	other api.ID
	// only is set for a finding that was made from a path.
	only *stop
}

func (b *blame) fits(e *ending) bool {
	switch {
	case b.only != nil:
		return *b.only == e.stop
	case !b.row.IsZero() && b.row != e.row, b.other != "" && b.other != e.other, b.port != 0 && (b.port != e.port || b.protocol != e.protocol):
		return false
	case len(b.reasons) == 0:
		return e.reason.Verdict() == reach.Dropped && !e.reason.Filtered()
	}
	return slices.Contains(b.reasons, e.reason) && (b.admission == nil || b.admission.MayCure(e.refusal))
}

// stopping makes it the cause of the paths that end at an object for one of some reasons.
func (s *suspect) stopping(id api.ID, reasons ...reach.Reason) *suspect {
	return s.stoppingAt(id, netip.Addr{}, reasons...)
}

// stoppingAt is stopping for the paths that end over one address, such as one that no port of a network has.
func (s *suspect) stoppingAt(id api.ID, address netip.Addr, reasons ...reach.Reason) *suspect {
	return s.blamed(blame{site: site{id, address}, reasons: reasons})
}

func (s *suspect) blamed(b blame) *suspect {
	if b.id != "" {
		s.blames = append(s.blames, b)
	}
	return s
}

// stoppedBy makes it a symptom of whatever is to blame for the causes.
func (s *suspect) stoppedBy(causes ...*reach.Cause) *suspect {
	for _, cause := range causes {
		s.endings = append(s.endings, endingOf(cause))
	}
	return s
}

// blames finds who is to blame for a path.
type blames[Holder comparable] map[site][]blameOf[Holder]

type blameOf[Holder any] struct {
	*blame
	holder Holder
}

func (index *blames[Holder]) add(holder Holder, list []blame) {
	for i := range list {
		if *index == nil {
			*index = blames[Holder]{}
		}
		(*index)[list[i].site] = append((*index)[list[i].site], blameOf[Holder]{&list[i], holder})
	}
}

// find returns the first holder other than self, or the zero value. What the rows show to be wrong comes before what
// was only seen on a path.
func (index blames[Holder]) find(endings []ending, self Holder) (found Holder) {
	var none Holder
	if len(index) == 0 || len(endings) == 0 {
		return none
	}
	e := &endings[0] // to cure any of a listener's members is enough
	for _, party := range e.parties {
		for _, address := range [...]netip.Addr{e.address, {}} {
			for _, b := range index[site{party, address}] {
				switch {
				case b.holder == self || !b.fits(e):
				case b.only == nil:
					return b.holder
				default:
					found = cmp.Or(found, b.holder)
				}
			}
		}
	}
	return found
}

// Explanation is what a report knows of the place where a path ends.
type Explanation struct {
	*Finding
	// Cures is false for a finding about a tenant's rules: its remedy lets in the clients that check asked about,
	// who need not be the path's.
	Cures bool
}

// Explain returns the finding that is to blame for a path's end, or nil. It may be one that is held back, or silenced.
func (r *Report) Explain(cause *reach.Cause) *Explanation {
	findings, wanted := slices.Concat(r.Findings, r.Held), []ending{endingOf(cause)}
	for _, silenced := range r.Silenced {
		findings = append(findings, silenced.Finding)
	}
	var index blames[*Finding]
	var found *Finding
	note := func(f *Finding, part *symptom) {
		if slices.ContainsFunc(part.blames, func(b blame) bool { return slices.Contains(wanted[0].parties, b.id) }) {
			index.add(f, part.blames)
		}
		if found == nil && slices.ContainsFunc(part.endings, func(e ending) bool { return e.stop == wanted[0].stop }) {
			found = f
		}
	}
	for _, f := range findings {
		note(f, &symptom{blames: f.blames, endings: f.endings})
		for _, hidden := range f.symptoms {
			note(f, hidden)
		}
	}
	found = cmp.Or(index.find(wanted, nil), found)
	if found == nil {
		return nil
	}
	return &Explanation{found, !cause.Reason.Filtered() || len(found.endings) == 0}
}

// refOf names an object of a path as a finding does.
func refOf(ref reach.Ref) cloud.Ref {
	object := cloud.Ref{Kind: cloud.Kind(ref.Kind), ID: ref.ID, Name: text.Name(ref.Label())}
	if ref.Kind == reach.KindBalancer || ref.Kind == reach.KindRouter {
		object.Owner = ref.ID
	}
	return object
}
