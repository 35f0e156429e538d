package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// Options say what to play.
type Options struct {
	Parts row.Part
	// From is the first time that matters. The zero value means the archive's start.
	From time.Time
	// OnEvents, if set, is given the events, for which the cloud is judged after every change from then on. Otherwise
	// a busy cloud is judged rarely, and an old finding's start is then known only as "or earlier".
	OnEvents func([]timeline.Event)
	// Tap, if set, gets the same updates of rows as the builder.
	Tap Tap
}

// The End of an archive is later than any time in it.
var End = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Player plays an archive forwards. It is for one goroutine.
type Player struct {
	feeder
	options  Options
	ctx      context.Context
	logs     [sources]*databaseLog
	segments []segment // the one being read, and those to come
	reader   *reader
	// span of database files has no end until the player has come to it.
	span Span

	judge   *check.Judge
	tracker *timeline.Tracker
	// now is the time of the last entry, and burst that of the first that has not been judged.
	now, burst time.Time
	// due is when time alone will change the last snapshot.
	due         time.Time
	unjudged    bool
	author      string
	judgingCost judgingCost
	// played counts the entries. beforeStep, if set, is told of each.
	played     int
	beforeStep func(*entry)
}

// Play returns a player at the start of the segment that holds options.From. It must be closed.
func (a *Archive) Play(ctx context.Context, options Options) (*Player, error) {
	segments, err := a.segments()
	if err != nil {
		return nil, err
	}
	p := &Player{
		feeder: feeder{archive: a, builder: build.New(), tap: options.Tap}, options: options, ctx: ctx,
		segments: from(segments, options.From), span: Span{segments[0].start, segments[len(segments)-1].Until},
		judge: check.NewJudge(), tracker: timeline.NewTracker(),
	}
	p.tracker.OnlyStarts = options.OnEvents == nil
	var dates [sources]*fileDates
	if a.Kind == Files && !options.From.Equal(End) { // the end is the same whatever the clock did
		dates = readFileDates(a.databases)
	}
	for log, database := range [sources]ovn.Database{north: ovn.North, south: ovn.South} {
		if options.Parts&databaseParts[log] != 0 && (a.Kind != Files || a.databases[log] != "") {
			p.logs[log] = &databaseLog{ovn.NewLog(database, options.Parts), dates[log]}
		}
	}
	p.reader = a.read(ctx, p.segments[0], p.logs)
	for p.reader.starting() {
		p.step(p.reader.peek())
	}
	if a.Kind == Files {
		p.span.From = p.now
	}
	return p, nil
}

// Close stops reading ahead.
func (p *Player) Close() { p.reader.close() }

// Builder returns the builder that the player feeds.
func (p *Player) Builder() *build.Builder { return p.builder }

// Judge returns what has judged the builder's snapshots so far.
func (p *Player) Judge() *check.Judge { return p.judge }

// Starts tells when the findings began in a state of the cloud that the player has come to.
func (p *Player) Starts(state *check.State) timeline.Starts {
	p.observe(state, "")
	return p.tracker.Starts()
}

// Now is the player's present time. It is zero for files without dates.
func (p *Player) Now() time.Time { return p.now }

// HasPast reports whether the archive starts before the player's present time.
func (p *Player) HasPast() bool { return p.span.From.Before(p.now) }

func (p *Player) step(e *entry) {
	if p.beforeStep != nil {
		p.beforeStep(e)
	}
	p.reader.take(e)
	p.played++
	if !p.unjudged {
		p.burst, p.unjudged = e.at, true
	}
	p.now = later(p.now, e.at)
	if p.span.From.IsZero() && !e.first {
		p.span.From = p.now
	}
	if e.transaction != nil && !e.first {
		p.author = cmp.Or(timeline.Author(e.transaction.Comment), p.author)
	}
	p.judgingCost.unjudged++
	p.play(e, p.clock())
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// clock is the time that the model is told. Rows without a date are taken to be of now.
func (p *Player) clock() time.Time {
	if p.now.IsZero() {
		return time.Now()
	}
	return p.now
}

// advance plays all that happened until a time, and reports whether the archive has more.
func (p *Player) advance(until time.Time) (more bool) {
	for p.ctx.Err() == nil {
		e := p.reader.peek()
		switch {
		case e == nil && len(p.segments) == 1:
			p.setEnd()
			return false
		case e == nil && !p.nextSegment(until):
			return true
		case e == nil:
		case e.at.After(until):
			return true
		default:
			if p.unjudged && p.shouldJudge(e, until) {
				p.judgeNow()
			}
			p.passTime(e.at)
			p.step(e)
			if e.unseen != "" { // or the gap would be dated by whatever follows at once
				p.judgeNow()
			}
		}
	}
	return true
}

// passTime judges the changes that time alone makes before the next entry, such as the end of a flapping.
func (p *Player) passTime(until time.Time) {
	for !p.unjudged && p.due.After(p.now) && p.due.Before(until) {
		p.now, p.unjudged = p.due, true
		p.judgeNow()
	}
}

// setEnd works out the end of an archive that does not state it.
func (p *Player) setEnd() {
	switch {
	case !p.span.Until.IsZero():
	case p.archive.Kind != Files || p.now.IsZero():
		p.span.Until = p.now
	case p.archive.served():
		p.span.Until = later(p.now, time.Now())
	case p.now.After(time.Now()): // the server's clock is ahead of this one
		p.span.Until = p.now.Add(copyGrace)
	default:
		p.span.Until = p.now.Add(min(copyGrace, time.Since(p.now)))
	}
}

// nextSegment goes on to the next segment, through any gap before it, and reports false if a time comes first.
func (p *Player) nextSegment(until time.Time) bool {
	end, next := cmp.Or(p.segments[0].Until, p.now), p.segments[1]
	if next.start.After(end) && until.After(end) && !p.now.After(end) {
		p.judgeNow()
		p.now, p.unjudged = end.Add(time.Microsecond), true
		p.markAllStale(fmt.Sprintf("nothing was recorded, or is still kept, between %s and %s", timeline.Stamp(end), timeline.Stamp(next.start)), p.now)
	}
	if next.start.After(until) {
		return false
	}
	p.judgeNow()
	p.reader.close()
	p.segments = p.segments[1:]
	p.reader = p.archive.read(p.ctx, next, p.logs)
	for p.reader.starting() {
		p.step(p.reader.peek())
	}
	return true
}

// Seek plays on to a time, or with End, to the last change. It refuses a time that the archive does not cover.
func (p *Player) Seek(at time.Time) error {
	if at.Equal(p.span.From.Truncate(time.Second)) { // the start as it is printed
		at = p.span.From
	}
	more := p.advance(at)
	switch {
	case p.ctx.Err() != nil:
		return p.ctx.Err()
	case at.Equal(End) && p.archive.Kind == Files:
		return nil
	case at.Equal(End):
		at = later(p.now, p.span.Until)
	case p.failure() != nil:
		return p.failure()
	case !more && at.After(p.span.Until), at.Before(p.span.From), p.span.From.IsZero():
		return &OutsideError{At: at, Kind: p.archive.Kind, Span: p.wholeSpan()}
	}
	if p.judgingCost.last != nil || at.After(p.now) {
		p.judgeNow()
		p.passTime(at)
	}
	p.now, p.unjudged = later(p.now, at), true
	p.setAsOf(p.now)
	return nil
}

// wholeSpan plays to the end, if only that tells where it is.
func (p *Player) wholeSpan() Span {
	if p.span.Until.IsZero() {
		p.advance(End)
	}
	return p.span
}

// failure is why a database's own file cannot be read.
func (p *Player) failure() error {
	for _, link := range p.links {
		if link.State == row.Failed && p.archive.Kind == Files {
			return errors.New(link.Problem)
		}
	}
	return nil
}

// Moment returns the cloud as it was at the player's present time.
func (p *Player) Moment() *timeline.Moment {
	p.judgeNow()
	return &timeline.Moment{At: p.clock(), State: p.state(), Starts: p.tracker.Starts()}
}
