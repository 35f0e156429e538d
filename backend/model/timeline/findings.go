package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
)

// findings follows the findings of successive reports.
type findings struct {
	report  *check.Report
	present map[string]*spell
	// pending holds those whose coming or going has yet to last.
	pending map[string]*spell
	starts  Starts
	// inherited holds a history's starts, until the next report.
	inherited Starts
}

// spell is one finding, from its start to its end.
type spell struct {
	check.Finding
	owner        cloud.Ref
	start        Start
	began, ended sighting
	// told is whether its start has been told or needs no telling, and held whether the report holds it back.
	told, held bool
}

func (f *findings) observe(snapshot *cloud.Snapshot, report *check.Report, seen sighting, watched bool) {
	inherited := f.inherited
	f.inherited = nil
	if report == f.report && inherited == nil {
		return
	}
	if f.pending == nil {
		f.pending = map[string]*spell{}
	}
	present, starts := map[string]*spell{}, Starts{}
	for i, finding := range slices.Concat(report.Findings, report.Held) {
		key := finding.Key()
		s := cmp.Or(f.present[key], f.pending[key])
		if s == nil {
			witnessed := watched && f.report != nil && ran(f.report, finding.Code)
			s = &spell{start: Start{seen.at, witnessed && seen.after.IsZero()}, began: seen, told: !witnessed}
		}
		if start, older := inherited[key]; older && !s.start.Exact {
			s.start = start
		}
		s.Finding, s.owner, s.ended, s.held = finding, snapshot.Owner(finding.Object), sighting{}, i >= len(report.Findings)
		if delete(f.pending, key); !s.told {
			f.pending[key] = s
		}
		present[key], starts[key] = s, s.start
	}
	for key, s := range f.present {
		switch {
		case present[key] != nil:
		case !ran(report, s.Code):
			present[key] = s // nothing says that it has ended
		case !s.told || s.held:
			delete(f.pending, key)
		default:
			s.ended, f.pending[key] = seen, s
		}
	}
	f.report, f.present, f.starts = report, present, starts
}

func ran(report *check.Report, code check.Code) bool {
	return !slices.ContainsFunc(report.NotRun, func(rule check.NotRun) bool { return rule.Code == code })
}

func (f *findings) settle(events []Event, now time.Time, wait func(api.ID, time.Time) time.Duration) []Event {
	for key, s := range f.pending {
		seen, least := s.ended, Settle
		if !s.told {
			seen, least = s.began, wait(s.owner.ID, s.began.at)
		}
		if s.held || !now.IsZero() && now.Sub(seen.at) < least {
			continue
		}
		delete(f.pending, key)
		event := s.beginning()
		if s.told {
			event = s.end()
			if s.start.Exact && seen.after.IsZero() {
				event.Text += " after " + lasted(seen.at.Sub(s.start.At))
			}
		}
		s.told, events = true, append(events, seen.date(event))
	}
	return events
}

func (s *spell) beginning() Event {
	return Event{Code: s.Code, Event: cloud.Event{
		Kind: KindFinding, Object: s.owner, Bad: s.Severity.AtLeast(check.Warning),
		Text: s.Severity.String() + " " + string(s.Code) + ": " + strings.TrimPrefix(s.Summary, s.owner.Name.String()+": "),
	}}
}

func (s *spell) end() Event {
	return Event{Code: s.Code, Event: cloud.Event{Kind: KindFinding, Object: s.owner, Text: string(s.Code) + " ended"}}
}
