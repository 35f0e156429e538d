package history

import (
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
)

// Tap is told of every update of the rows. A *build.Builder is one, and so is a *Tape.
type Tap interface {
	North(row.Update, time.Time)
	South(row.Update, time.Time)
}

// feeder gives a builder the entries, as the live sources did when they were recorded.
type feeder struct {
	archive *Archive
	builder *build.Builder
	tap     Tap
	// links is what the builder was last told of each database, and read what its log has given.
	links, read [sources]row.Link
	directory   api.Directory
	// broken marks the sides that are not to be trusted for the rest of the segment.
	broken [sides]bool
	// unseen says why a database is not to be trusted for now, whatever its link says.
	unseen [sources]string
	// recordsPlayed counts the changes of what the builder knows of the API.
	recordsPlayed int
}

func (s *feeder) feed(database side, changes row.Changes, at time.Time) {
	update := row.Update{Link: s.links[database], Changes: changes}
	if s.unseen[database] != "" && update.Link.State == row.File {
		update.Link.State, update.Link.Problem = row.Stale, s.unseen[database]
	}
	for _, tap := range []Tap{s.builder, s.tap} {
		switch {
		case tap == nil:
		case database == north:
			tap.North(update, at)
		default:
			tap.South(update, at)
		}
	}
}

func (s *feeder) play(e *entry, at time.Time) {
	if e.first {
		s.broken[e.side] = false
	}
	switch {
	case e.failure != nil:
		s.playFailure(e, at)
	case e.unseen != "" || e.seen:
		s.unseen[e.side] = e.unseen
		s.feed(e.side, row.Changes{}, at)
	case e.note != nil:
		s.playNote(e.note, e.first, at)
	default:
		link := &s.links[e.side]
		s.read[e.side] = e.transaction.Link
		if s.archive.Kind == Files && e.first {
			*link = e.transaction.Link
			link.Since = at
		}
		link.AsOf = e.at
		s.feed(e.side, e.transaction.Changes, at)
	}
}

// playFailure marks a source whose log is damaged as stale or failed from there on.
func (s *feeder) playFailure(e *entry, at time.Time) {
	problem := text.Clean(e.failure.Error())
	s.broken[e.side] = true
	switch {
	case e.warning:
		s.links[e.side].Problem = problem
		s.feed(e.side, row.Changes{}, at)
	case e.side == sources:
		s.markAllStale(problem, at)
	case s.archive.Kind == Files:
		s.links[e.side] = row.Link{State: row.Failed, Since: at, Remote: s.archive.databases[e.side], Problem: problem}
		s.feed(e.side, row.Changes{}, at)
	default:
		s.markStale(e.side, problem, at)
	}
}

func (s *feeder) markStale(database side, problem string, at time.Time) {
	link := &s.links[database]
	link.State, link.Since, link.Problem, link.Servers = row.Stale, at, problem, nil
	if link.Loaded == 0 {
		link.State = row.Failed
	}
	s.feed(database, row.Changes{}, at)
}

// markAllStale makes every source stale.
func (s *feeder) markAllStale(problem string, at time.Time) {
	for database := range sources {
		if s.links[database].State != row.Absent || database == north && s.links[south].State == row.Absent {
			s.markStale(database, problem, at)
		}
	}
	if link := s.builder.Sources().API; link.State != row.Absent {
		link.State, link.Since, link.Problem = row.Stale, at, problem
		s.builder.SetAPI(link)
		s.recordsPlayed++
	}
}

func (s *feeder) playNote(n *note, first bool, at time.Time) {
	for database, recorded := range [sources]*link{north: n.NB, south: n.SB} {
		if recorded == nil || s.broken[database] || s.read[database].State == row.Absent {
			continue
		}
		if first {
			s.unseen[database] = map[bool]string{true: timeline.NotHeard}[recorded.Silent]
		}
		next := recorded.Link
		next.AsOf = at
		if recorded.Whole {
			next.Loaded = s.read[database].Loaded
		}
		switch {
		case next.State == row.Live && recorded.Whole:
			next.State = row.File
		case next.State == row.Live || next.State == row.Connecting:
			next.State, next.Problem = row.Failed, "the recorder was still loading the databases then"
		}
		if next.State == s.links[database].State {
			next.Since = s.links[database].Since
		}
		s.links[database] = next
		s.feed(side(database), row.Changes{}, at)
	}
	if n.Records == nil {
		return
	}
	records := *n.Records
	if first {
		s.directory = api.Directory{}
	}
	if records.Directory != nil {
		s.directory = patchDirectory(s.directory, *records.Directory, n.Dropped)
		records.Directory = new(s.directory)
	}
	if link := records.Link; link != nil && link.State == row.Connecting {
		link.State, link.Problem = row.Failed, "the recorder had not yet heard from OpenStack then"
	}
	s.builder.Restore(records, first)
	s.recordsPlayed++
}

// setAsOf tells the builder which moment the databases now show.
func (s *feeder) setAsOf(at time.Time) {
	for database := range sources {
		if link := &s.links[database]; link.State == row.File && !link.AsOf.Equal(at) {
			link.AsOf = at
			s.feed(database, row.Changes{}, at)
		}
	}
}
