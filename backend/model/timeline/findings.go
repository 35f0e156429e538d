package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// findings follows the findings of successive reports.
type findings struct {
	report  *check.Report
	present map[string]*lifetime
	// pending holds those whose coming or going has yet to last.
	pending map[string]*lifetime
	starts  Starts
	// inherited holds a history's starts, until the next report.
	inherited *Starts
	// round counts the reports.
	round int
}

// lifetime is one finding, from its start to its end.
type lifetime struct {
	*check.Finding
	owner   cloud.Ref
	project text.Name
	// critical is whether it was that when it was last told, and regraded is since when it has been otherwise.
	critical bool
	regraded sighting
	// trouble is what was told of it.
	trouble      Trouble
	start        Start
	began, ended sighting
	// told is whether its start has been told or needs no telling, and held whether the report holds it back.
	told, held bool
	// listed is whether starts has it, and round the last in which a report did.
	listed bool
	round  int
}

func (f *findings) observe(snapshot *cloud.Snapshot, report *check.Report, seen sighting, watched bool) {
	inherited := f.inherited
	f.inherited = nil
	if report == f.report && inherited == nil {
		return
	}
	if f.pending == nil {
		f.present, f.pending = map[string]*lifetime{}, map[string]*lifetime{}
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
			f.present[key], s.ended = s, sighting{}
			delete(f.pending, key)
			if !s.told {
				f.pending[key] = s
			}
		}
		if inherited != nil && !s.start.Exact {
			if start, older := inherited.Find(key); older {
				s.start, s.listed = start, false
			}
		}
		if !s.listed {
			f.starts.Set(key, s.start)
			s.listed = true
		}
		if s.Finding != finding || !s.told {
			s.owner, s.project = snapshot.Owner(finding.Object), projectOf(snapshot, finding.Object)
		}
		switch critical := finding.Severity == check.Critical; {
		case s.Finding == nil:
			s.critical = critical
		case !s.told || held:
		case critical == s.critical && !s.regraded.at.IsZero():
			s.regraded = sighting{}
			delete(f.pending, key)
		case critical != s.critical:
			s.regraded, f.pending[key] = cmp.Or(s.regraded, seen), s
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
			f.starts.Delete(key)
			s.listed = false
		}
		renamed := fresh[meaningOf(s.Finding)]
		switch {
		case renamed != "":
			next := f.present[renamed]
			next.start, next.began, next.told = s.start, s.began, s.told
			f.starts.Set(renamed, s.start)
			delete(fresh, meaningOf(s.Finding))
			delete(f.pending, key)
			f.pending[renamed] = next
			if next.told {
				delete(f.pending, renamed)
			}
		case !ran(report, s.Code):
			continue // nothing says that it has ended
		case !s.told || s.held && s.trouble.Key == "":
			delete(f.pending, key)
		default:
			s.ended, s.held, f.pending[key] = seen, false, s
		}
		delete(f.present, key)
	}
	f.report = report
}

func ran(report *check.Report, code check.Code) bool {
	return !slices.ContainsFunc(report.NotRun, func(rule check.NotRun) bool { return rule.Code == code })
}

// settle tells what has lasted. explained gives a closed path for each finding that explains one.
func (f *findings) settle(events []Event, now time.Time, wait func(api.ID, time.Time) time.Duration, explained func() map[string]*loss) []Event {
	for key, s := range f.pending {
		over := !s.ended.at.IsZero()
		seen, least := cmp.Or(s.ended, s.regraded), Settle
		if !s.told {
			seen, least = s.began, wait(s.owner.ID, s.began.at)
		}
		if s.held || !now.IsZero() && now.Sub(seen.at) < least {
			continue
		}
		delete(f.pending, key)
		if over {
			events = append(events, seen.date(s.end(seen)))
			continue
		}
		event := s.beginning(nil)
		if event.Bad {
			event = s.beginning(explained())
		}
		s.told, s.critical, s.regraded, s.trouble = true, s.Severity == check.Critical, sighting{}, event.Trouble
		events = append(events, seen.date(event))
	}
	return events
}

func (s *lifetime) beginning(explained map[string]*loss) Event {
	summary := strings.TrimPrefix(s.Summary, s.owner.Name.String()+": ")
	e := Event{Code: s.Code, Event: cloud.Event{
		Kind: KindFinding, Object: s.owner, Bad: s.Severity.AtLeast(check.Warning), Text: s.Severity.String() + " " + string(s.Code) + ": " + summary,
	}}
	if !e.Bad {
		return e
	}
	e.Trouble = Trouble{Key: s.Key(), Reason: summary, Project: s.project}
	// A listener or a member that has lost traffic has a closed path. Otherwise it is new, and has never had any.
	ofPool := slices.Contains([]cloud.Kind{cloud.KindListener, cloud.KindPool, cloud.KindMember}, s.Object.Kind)
	if lost := explained[s.Key()]; lost != nil {
		e.Trouble.Link = lost.key
	} else if s.Severity == check.Critical && !ofPool {
		e.Trouble.Loss = LossSome
	}
	return e
}

func (s *lifetime) end(seen sighting) Event {
	e := Event{Code: s.Code, Event: cloud.Event{Kind: KindFinding, Object: s.owner, Text: string(s.Code) + " ended"}}
	if s.start.Exact && seen.after.IsZero() {
		e.Text += " after " + lasted(seen.at.Sub(s.start.At))
	}
	e.Trouble = cmp.Or(s.trouble, s.beginning(nil).Trouble)
	if e.Trouble.Key != "" {
		e.Trouble.Over, e.Trouble.Since = true, s.start
	}
	return e
}
