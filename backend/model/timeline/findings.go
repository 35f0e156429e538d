package timeline

import (
	"maps"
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
	present map[string]*lifetime
	// pending holds those whose coming or going has yet to last.
	pending map[string]*lifetime
	starts  Starts
	// inherited holds a history's starts, until the next report.
	inherited Starts
	// round counts the reports.
	round int
}

// lifetime is one finding, from its start to its end.
type lifetime struct {
	*check.Finding
	owner        cloud.Ref
	start        Start
	began, ended observation
	// told is whether its start has been told or needs no telling, and held whether the report holds it back.
	told, held bool
	// listed is whether starts has it, and round the last in which a report did.
	listed bool
	round  int
}

func (f *findings) observe(snapshot *cloud.Snapshot, report *check.Report, seen observation, watched bool) {
	inherited := f.inherited
	f.inherited = nil
	if report == f.report && inherited == nil {
		return
	}
	if f.pending == nil {
		f.present, f.pending, f.starts = map[string]*lifetime{}, map[string]*lifetime{}, Starts{}
	}
	// Others hold the last starts, so the first change goes to a copy.
	copied := false
	starts := func() Starts {
		if !copied {
			f.starts, copied = maps.Clone(f.starts), true
		}
		return f.starts
	}
	// fresh holds the keys of this report's new findings, by their meaning.
	fresh := map[string]string{}
	note := func(finding *check.Finding, held bool) {
		key := finding.Key()
		s := f.present[key]
		if s == nil {
			s = f.pending[key]
			if s == nil {
				witnessed := watched && f.report != nil && ran(f.report, finding.Code)
				s = &lifetime{start: Start{seen.at, witnessed && seen.after.IsZero()}, began: seen, told: !witnessed}
				fresh[meaningOf(finding)] = key
			}
			f.present[key], s.ended = s, observation{}
			delete(f.pending, key)
			if !s.told {
				f.pending[key] = s
			}
		}
		if start, older := inherited[key]; older && !s.start.Exact {
			s.start, s.listed = start, false
		}
		if !s.listed {
			starts()[key], s.listed = s.start, true
		}
		if s.Finding != finding || !s.told {
			s.owner = snapshot.Owner(finding.Object)
		}
		s.Finding, s.held, s.round = finding, held, f.round
	}
	f.round++
	for _, finding := range report.Findings {
		note(finding, false)
	}
	for _, finding := range report.Held {
		note(finding, true)
	}
	for key, s := range f.present {
		if s.round == f.round {
			continue
		}
		if s.listed {
			delete(starts(), key)
			s.listed = false
		}
		renamed := fresh[meaningOf(s.Finding)]
		switch {
		case renamed != "":
			next := f.present[renamed]
			next.start, next.began, next.told, starts()[renamed] = s.start, s.began, s.told, s.start
			delete(fresh, meaningOf(s.Finding))
			delete(f.pending, key)
			f.pending[renamed] = next
			if next.told {
				delete(f.pending, renamed)
			}
		case !ran(report, s.Code):
			continue // nothing says that it has ended
		case !s.told || s.held:
			delete(f.pending, key)
		default:
			s.ended, f.pending[key] = seen, s
		}
		delete(f.present, key)
	}
	f.report = report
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

func (s *lifetime) beginning() Event {
	return Event{Code: s.Code, Event: cloud.Event{
		Kind: KindFinding, Object: s.owner, Bad: s.Severity.AtLeast(check.Warning),
		Text: s.Severity.String() + " " + string(s.Code) + ": " + strings.TrimPrefix(s.Summary, s.owner.Name.String()+": "),
	}}
}

func (s *lifetime) end() Event {
	return Event{Code: s.Code, Event: cloud.Event{Kind: KindFinding, Object: s.owner, Text: string(s.Code) + " ended"}}
}
