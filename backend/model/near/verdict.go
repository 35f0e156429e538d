package near

import (
	"errors"
	"fmt"
	"slices"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// Verdict says whether a neighbourhood will do for its subject. It does if all fields are zero.
type Verdict struct {
	// Again is whether to fetch more, and ask again.
	Again bool
	// Wrong is why the command's words name nothing, or too much. The whole cloud would say the same.
	Wrong *WordError
	// NeedsAll is why only the whole cloud can answer.
	NeedsAll string
}

// WordError says that a command's words do not name what it needs.
type WordError struct{ error }

func (e *WordError) Unwrap() error { return e.error }

// Verdict judges the snapshot of Rows, once they are complete or the survey has grown Large.
func (s *Survey) Verdict(snapshot *cloud.Snapshot) Verdict {
	err := s.partErr
	if err == nil && s.subject.resolve != nil {
		err = s.subject.resolve(snapshot)
	}
	switch {
	case s.Large() && (err == nil || isMissing(err) || s.subject.anyPort):
		return Verdict{NeedsAll: "the neighbourhood is much of the cloud"}
	case s.subject.needsAPI && snapshot.Sources.API.Balancers.IsZero():
		return Verdict{}
	case isMissing(err) && !s.byPrefix && s.partErr == nil:
		s.byPrefix = true
		return Verdict{Again: true}
	case err != nil:
		return Verdict{Wrong: &WordError{s.withKnownNames(err)}}
	}
	if s.subject.leavesFor != nil && !s.leftFor.IsValid() {
		s.leftFor = s.subject.leavesFor(snapshot)
		if s.leftFor.IsValid() {
			s.subject.addresses = append(slices.Clip(s.subject.addresses), s.leftFor)
			return Verdict{Again: true}
		}
	}
	reason := s.shortfall(snapshot)
	if reason == "" && s.subject.needsAll != nil {
		reason = s.subject.needsAll(snapshot)
	}
	return Verdict{NeedsAll: reason}
}

// withKnownNames corrects an error that lists only the neighbourhood's names as known.
func (s *Survey) withKnownNames(err error) error {
	missing, is := errors.AsType[*cloud.NotFoundError](err)
	if !is || s.partErr != nil {
		return err
	}
	var known []text.Name
	for _, record := range s.records.Balancers {
		if record.Tree != nil && slices.Contains(s.subject.balancers, missing.Word) {
			known = append(known, record.Tree.Name)
		}
	}
	for _, record := range s.records.Routers {
		if record.Tree != nil && slices.Contains(s.subject.routers, missing.Word) {
			known = append(known, record.Tree.Name)
		}
	}
	slices.Sort(known)
	known = slices.DeleteFunc(slices.Compact(known), func(name text.Name) bool { return name == "" })
	if len(known) == 0 {
		return fmt.Errorf("no %s matches %q; give a name, an id or the start of one, as ovnsight list shows them", missing.Noun, missing.Word)
	}
	return &cloud.NotFoundError{Noun: missing.Noun, Word: missing.Word, Known: known}
}

// shortfall says why the snapshot of a complete neighbourhood may not tell what the whole cloud's would.
// It is empty if it does.
func (s *Survey) shortfall(snapshot *cloud.Snapshot) string {
	sources := snapshot.Sources
	switch {
	case len(s.rows.LoadBalancers)+len(s.rows.Routers)+len(s.rows.Switches) == 0:
		return "OVN has no row for it"
	case snapshot.Mismatch != "" || sources.NB.State == row.Failed:
		return "the sources may be different clouds"
	case sources.SB.Current(row.PartsSouth) && len(s.rows.Bindings)+len(s.rows.PortBindings) == 0:
		return "the southbound database has none of its ports"
	case slices.ContainsFunc(snapshot.Hosts, func(c *cloud.Chassis) bool { return c.State == cloud.ChassisSuspect }):
		return "a chassis is passed over"
	case sources.SB.Current(row.PartHosting) && slices.ContainsFunc(s.hosts(), s.mayBePassedOver):
		return "a chassis that it runs on may be passed over"
	case len(s.subject.routers) > 0 && s.standbyIdle(snapshot):
		return "one of its chassis runs no gateway, and may be drained or passed over"
	case s.peerInDoubt(snapshot):
		return "other routers' sessions tell whether its next hop is down"
	case s.uplinkInDoubt(snapshot):
		return "other routers' sessions tell whether its uplink is down"
	case s.subject.leavesFor == nil && service.RestsOnAllTenants(snapshot):
		return "other tenants' subnets tell whether its floating IP admits anyone outside"
	}
	return ""
}
