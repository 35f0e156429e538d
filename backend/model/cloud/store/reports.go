package store

import (
	"cmp"
	"net/netip"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/deps"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// reports holds what the hosts have said.
type reports struct {
	// told is the latest of each, and shown the same with those that are too old expired.
	told  map[text.Name]*host.Report
	shown deps.Map[text.Name, *host.Report]
}

type addressOn struct {
	chassis text.Name
	address netip.Addr
}

var (
	keyReport     = deps.NewKeys[text.Name]()
	keyReportTime = deps.NewKeys[text.Name]()
	keyHeard      = deps.NewKeys[addressOn]()
)

// HostReport returns what a chassis's host said, or nil. The reader is joined again when that is no longer Like this.
func (s *Store) HostReport(chassis text.Name) *host.Report {
	s.Reads.Add(keyReport.Of(chassis))
	return s.reports.shown.Get(chassis)
}

// HostReportOn is HostReport for a reader of the BFD flows of one address, which is joined again when those change too.
func (s *Store) HostReportOn(chassis text.Name, address netip.Addr) *host.Report {
	s.Reads.Add(keyHeard.Of(addressOn{chassis, address}))
	return s.HostReport(chassis)
}

// AwaitHostReport has the router at hand joined again at the chassis's next report, whatever that says. It is for
// a verdict that needs a report from after some moment, such as a gateway's move.
func (s *Store) AwaitHostReport(chassis text.Name) { s.Reads.Add(keyReportTime.Of(chassis)) }

// SetHostReport takes in a report, and returns whether a snapshot should show it now.
func (s *Store) SetHostReport(report *host.Report) (news bool) {
	name, told := report.Chassis, s.reports.told[report.Chassis]
	if told != nil && report.Read.Before(told.Read) {
		return false
	}
	if s.reports.told == nil {
		s.reports.told = map[text.Name]*host.Report{}
	}
	s.reports.told[name] = report
	news = !report.Repeats(s.reports.shown.Get(name))
	s.show(name, report)
	for range s.Routers.Graph.Readers(keyReportTime.Of(name)) {
		news = true
	}
	s.Invalidate(keyReportTime.Of(name))
	return news
}

func (s *Store) show(name text.Name, report *host.Report) {
	none := &host.Report{}
	old := s.reports.shown.Get(name)
	was, is := cmp.Or(old, none).BFD, cmp.Or(report, none).BFD
	if !report.Like(old) || !is.ReadLike(was) {
		s.Invalidate(keyReport.Of(name))
	}
	for address := range is.Changed(was) {
		s.Invalidate(keyHeard.Of(addressOn{name, address}))
	}
	if report == nil {
		s.reports.shown.Delete(name)
	} else {
		s.reports.shown.Set(name, report)
	}
}

// HostReports expires the reports that are too old by Now. It returns them all, and when the next one will expire.
func (s *Store) HostReports() (all deps.Map[text.Name, *host.Report], due time.Time) {
	for name, report := range s.reports.told {
		switch end := report.Read.Add(host.Lifetime); {
		case !s.reports.shown.Get(name).Answered():
		case !end.After(s.Now):
			s.show(name, report.Expired())
		case due.IsZero() || end.Before(due):
			due = end
		}
	}
	return s.reports.shown.View(), due
}

func (s *Store) hostRecords() map[text.Name]cloud.HostRecord {
	if len(s.reports.told) == 0 {
		return nil
	}
	records := make(map[text.Name]cloud.HostRecord, len(s.reports.told))
	for name, report := range s.reports.told {
		records[name] = cloud.HostRecord{Report: report}
	}
	return records
}

func (s *Store) restoreHosts(records map[text.Name]cloud.HostRecord, whole bool) {
	for name := range s.reports.told {
		if _, kept := records[name]; whole && !kept {
			delete(s.reports.told, name)
			s.show(name, nil)
		}
	}
	for name, record := range records {
		// A file may be damaged, and readers rely on an answer having a switch.
		if report := record.After(s.reports.told[name]); report != nil && report.Chassis == name && (report.Switch != nil || !report.Answered()) {
			s.SetHostReport(report)
		}
	}
}
