package tui

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
	"time"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/plan"
	"ovnsight/themes"
	"ovnsight/views"
	"ovnsight/views/report"
	"ovnsight/views/widget"
)

func (m *model) published(msg published) tea.Cmd {
	c := m.cloud
	cmds := []tea.Cmd{c.watch(msg.state.next)}
	m.advance(msg.state)
	if c.loaded.IsZero() {
		m.browser.Rewind()
		// Only now can the backend tell this cloud's records from another's.
		if !views.Loading(c.latest.Sources) {
			c.loaded = time.Now()
			cmds = append(cmds, m.openPast(), c.readJournal())
		}
	}
	// Wait for a state from after an edit's end before reporting it done, but not for long.
	early := c.latest.behind.IsZero() && slices.ContainsFunc(msg.jobs, func(job plan.Record) bool { return job.Ended.After(c.latest.judged) })
	if !early && !slices.EqualFunc(c.jobs, msg.jobs, func(a, b plan.Record) bool { return reflect.DeepEqual(a, b) }) {
		c.jobs = msg.jobs
		m.mergeJournal()
		cmds = append(cmds, m.announce())
	}
	return tea.Batch(cmds...)
}

// advance takes a state, unless a later one has already arrived.
func (m *model) advance(state taken) {
	latest := &m.cloud.latest
	if !state.at.Before(latest.at) {
		if state.silencesErr != nil && latest.silencesErr == nil {
			m.notice = warning("No stored silence applies: %v", state.silencesErr)
		}
		if len(state.unapplied) > len(latest.unapplied) {
			m.notice = warning("%s", state.unapplied[0])
		}
		state.State = cmp.Or(state.State, latest.State)
		*latest = state
	}
	m.show()
}

// show hands the latest to the screens, unless they are frozen or in the past.
func (m *model) show() {
	m.state.Behind = m.behind()
	if past := m.past.shown; past != nil {
		m.state.Cloud, m.state.Facts, m.state.Starts, m.state.Past = past.State, nil, past.Starts, past.At
	} else if m.frozen.IsZero() {
		m.state.Cloud, m.state.Facts, m.state.Starts, m.state.Past = m.cloud.latest.State, m.cloud.facts.snapshot, m.past.starts, time.Time{}
	}
}

// behind reports whether the screens claim to show the present, and do not.
func (m *model) behind() bool { return m.past.shown == nil && !m.cloud.latest.behind.IsZero() }

// faults counts the findings that are warnings or worse. They come first.
func faults(r *check.Report) int {
	if r == nil {
		return 0
	}
	return sort.Search(len(r.Findings), func(i int) bool { return !r.Findings[i].Severity.AtLeast(check.Warning) })
}

func (m *model) journalRead(msg journalRead) {
	c := m.cloud
	c.recorded = msg.journal
	m.mergeJournal()
	at := slices.IndexFunc(m.state.Journal.Records, func(r plan.Record) bool { return r.Outcome == plan.Unfinished })
	if at < 0 || c.announced[m.state.Journal.Records[at].ID] {
		return
	}
	unfinished := m.state.Journal.Records[at]
	c.announced[unfinished.ID] = true
	if m.touched {
		m.notice = widget.Inf(themes.Bad, "%s An edit was left unfinished. Press 7, then r to verify and repair it.", widget.Cross)
	} else {
		m.dialogs = append(m.dialogs, views.NewAccount(m.state, unfinished))
	}
}

// mergeJournal lays this process's jobs over the file, which may lag behind them or not be writable at all.
func (m *model) mergeJournal() {
	c := m.cloud
	merged := &views.Journal{}
	if c.recorded != nil {
		merged.Records, merged.Problem = slices.Clone(c.recorded.Records), c.recorded.Problem
	}
	for _, job := range c.jobs {
		switch at := slices.IndexFunc(merged.Records, func(r plan.Record) bool { return r.ID == job.ID }); {
		case at < 0:
			merged.Records = slices.Insert(merged.Records, 0, job)
		case merged.Records[at].Outcome != plan.Recovered:
			merged.Records[at] = job
		}
	}
	m.state.Journal = merged
}

// announce tells the operator of the jobs that have just ended.
func (m *model) announce() tea.Cmd {
	var cmd tea.Cmd
	for _, job := range m.cloud.jobs {
		if job.Outcome == plan.Running || m.cloud.announced[job.ID] {
			continue
		}
		m.cloud.announced[job.ID], cmd = true, m.cloud.readJournal()
		if m.dialog() == nil && !m.browser.Typing() {
			m.browser.Point(job.Made)
		}
		verdict := views.Toned(report.Verdict(job))
		for _, warning := range job.Warnings {
			verdict = widget.Join("  ", verdict, widget.In(themes.Warning, widget.Caution+" "+warning))
		}
		if job.Stop != nil {
			verdict = widget.Join("  ", views.Toned(report.StopAnswer(job.Stop)), verdict)
		}
		switch {
		case job.Stop != nil && m.dialog() == nil && !m.browser.Typing():
			m.dialogs = append(m.dialogs, views.NewAccount(m.state, job))
		case job.Succeeded() && len(job.Undo) > 0 && job.Undoes == "":
			m.notice = widget.Join("  ", verdict, views.KeyUndoLast.Hint())
		case job.Succeeded():
			m.notice = verdict
		case m.dialog() == nil && !m.browser.Typing():
			m.dialogs = append(m.dialogs, views.NewAccount(m.state, job))
		default:
			m.notice = widget.Join("  ", verdict, widget.Plain("Press 7 for details."))
		}
	}
	return cmd
}

func (c *connection) running() []plan.Record {
	return slices.DeleteFunc(slices.Clone(c.jobs), func(job plan.Record) bool { return job.Outcome != plan.Running })
}
