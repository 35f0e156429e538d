package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"ovnsight/backend/model/cloud"
)

// Limits say how much of the past to keep. The segment that is being written is never dropped.
type Limits struct {
	Age  time.Duration
	Size int64
}

const (
	// flushPause lets changes gather, so that a busy cloud costs a few writes a second. A crash loses no more.
	flushPause = 250 * time.Millisecond
	// markInterval is how often a quiet recording is marked as current, and OpenStack's records are looked at.
	markInterval = time.Second
	retryPause   = 10 * time.Second
	// A segment ends once its changes pass a stateShare of its start, or smallestLog for a small cloud.
	stateShare, smallestLog = 1, 4 << 20
	// limitShare is the part of either limit that one segment may take, and so what is lost when it is dropped.
	limitShare = 8
	// leastCompression is less than any full copy has been seen to shrink by.
	leastCompression = 2
)

// Recorder writes a tape to a recording.
type Recorder struct {
	folder  string
	limits  Limits
	lock    *os.File
	space   func(folder string) (diskSpace, error)
	dropped func(Dropped)
	extent  atomic.Pointer[Extent]

	current *openSegment // nil before the first, and after a failure
	// number is that of the last segment.
	number int
	clock  clock
	// steadySince is the first reading of the clock, or the first after it last jumped.
	steadySince time.Time
	// toldUntil is up to when the events are complete. It is zero after a gap.
	toldUntil time.Time
	// identity is the folder's; it is nil until it has been read. admitted is whether the cloud has proved to be that one.
	identity *identity
	admitted bool
	added    chunk
	// firstState is the size of the last first state that was encoded. Encoding one is too costly to do in vain.
	firstState int64
}

// NewRecorder makes the folder if need be, and holds it until Close.
func NewRecorder(folder string, limits Limits) (*Recorder, error) {
	err := os.MkdirAll(folder, 0o700)
	r := &Recorder{folder: folder, limits: limits, space: spaceAt, dropped: func(Dropped) {}, clock: clock{wall: wallTime}}
	r.extent.Store(&Extent{})
	if err == nil {
		r.lock, err = os.Open(folder)
	}
	if err == nil {
		err = syscall.Flock(int(r.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	}
	if err == nil {
		err = syscall.Access(folder, 0o2)
	}
	switch {
	case errors.Is(err, syscall.EWOULDBLOCK):
		err = fmt.Errorf("another ovnsight is already recording to %s; stop it, or give --record another folder", folder)
	case err != nil:
		err = fmt.Errorf("cannot record to %s: %w; give --record a folder that this user can write to", folder, cause(err))
	default:
		err = checkManifest(folder)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	removeDrafts(folder)
	for _, s := range ownSegments(folder) {
		r.number, r.clock.now = s.number, s.end().Add(time.Millisecond)
	}
	return r, nil
}

// Folder is where the recording is.
func (r *Recorder) Folder() string { return r.folder }

// Close releases the folder's lock.
func (r *Recorder) Close() {
	r.current.close()
	_ = r.lock.Close()
}

// Watched is the cloud that is recorded.
type Watched interface {
	Name() string
	Records() cloud.Records
}

// Run records until ctx ends. A failure to write leaves a gap, and is tried again. report is told of each new
// failure, and with nil, that recording has begun or resumed. dropped is told of history that went before it was old.
func (r *Recorder) Run(ctx context.Context, tape *Tape, watched Watched, report func(error), dropped func(Dropped)) {
	r.dropped = dropped
	ticker := time.NewTicker(markInterval)
	defer ticker.Stop()
	var nextTry time.Time
	reported, askAPI := "starting", true
	for stopping := false; ; {
		if r.current != nil || time.Now().After(nextTry) {
			err := r.Flush(tape, watched, askAPI, time.Now())
			if err == nil && askAPI {
				err = r.sync()
			}
			if now := fmt.Sprint(err); now != reported {
				reported = now
				report(err)
			}
			if !errors.Is(err, errWhichCloud) {
				nextTry = time.Now().Add(retryPause)
			}
		} else {
			tape.drain(new(chunk))
			tape.takeTold()
		}
		if stopping {
			return
		}
		select {
		case <-ticker.C:
			askAPI = true
		case <-tape.filled:
			askAPI = false
			select {
			case <-time.After(flushPause):
			case <-ctx.Done():
			}
		case <-ctx.Done():
			stopping, askAPI = true, true
		}
	}
}

// Flush writes what the tape holds, and marks the recording as complete until now.
func (r *Recorder) Flush(tape *Tape, watched Watched, askAPI bool, now time.Time) (err error) {
	for log := range r.added {
		r.added[log] = r.added[log][:0]
	}
	jump := r.clock.advance(now)
	if r.steadySince.IsZero() || jump != 0 {
		r.steadySince = now
	}
	tape.date = r.clock.date
	complete, news := tape.drain(&r.added), tape.takeTold()
	continues := r.current != nil && complete
	if continues {
		err = r.extend(tape, watched, askAPI, news)
		// A restore gives the database a new identity, which the manifest learns with the next segment.
		restored := tape.nb != "" && tape.nb != r.identity.NB
		if err == nil && jump == 0 && !restored && !r.segmentIsFull() {
			return nil
		}
	}
	r.current.close()
	r.current, r.added = nil, chunk{}
	ended := r.until()
	r.clock.now = r.clock.now.Add(jump)
	var setBack time.Duration
	if continues && err == nil && jump <= 0 {
		setBack = ended.Sub(r.until())
		r.toldUntil = shifted(r.toldUntil, -setBack)
	} else {
		r.toldUntil = time.Time{}
	}
	if err == nil {
		err = r.begin(tape, watched, setBack)
	}
	if r.admitted {
		r.prune()
	}
	return r.explain(err)
}

func (r *Recorder) explain(err error) error {
	if err != nil {
		return fmt.Errorf("cannot record to %s: %w", r.folder, cause(err))
	}
	return nil
}

// sync bounds what a loss of power takes. A failure ends the segment.
func (r *Recorder) sync() error {
	err := r.current.sync()
	if err != nil {
		r.current.close()
		r.current = nil
	}
	return r.explain(err)
}

// until is the end of what has been recorded.
func (r *Recorder) until() time.Time { return r.clock.now.Truncate(time.Millisecond) }

func (r *Recorder) extend(tape *Tape, watched Watched, askAPI bool, news told) error {
	s := r.current
	if askAPI {
		tape.noteRecords(&r.added, watched.Records(), r.until())
	}
	if err := r.makeRoom(r.added.size()); err != nil {
		return err
	}
	// What was told before a gap is lost, so after one the events are complete only from the segment's start.
	news.From = cmp.Or(s.Events.From, r.toldUntil, later(news.From, s.start))
	if news.Until.After(news.From) {
		r.toldUntil = news.Until
	} else {
		news.Until = time.Time{}
	}
	s.Changes = tape.changes
	for database, since := range tape.lastHeard {
		if !since.IsZero() {
			s.Unheard[database] = max(s.Unheard[database], s.start.Sub(since).Milliseconds())
		}
	}
	return s.add(r.added, news, r.until())
}

func (r *Recorder) segmentIsFull() bool {
	s := r.current
	full := s.size()-s.state > max(s.state/stateShare, smallestLog) || s.written()-s.Copy > max(s.Copy, r.limits.Size/limitShare)
	return r.until().After(s.start) && (full || r.until().Sub(s.start) > r.limits.Age/limitShare)
}

func (r *Recorder) begin(tape *Tape, watched Watched, setBack time.Duration) error {
	if err := checkManifest(r.folder); err != nil {
		return err
	}
	if err := r.admit(tape); err != nil {
		return err
	}
	if err := r.makeRoom(r.firstState); err != nil {
		return err
	}
	whole := tape.begin(watched.Records(), r.until())
	r.firstState = whole.size() / leastCompression
	if err := r.makeRoom(r.firstState); err != nil {
		return err
	}
	// A database that has been emptied keeps the objects that it is rebuilt with.
	id, _ := identityOf(new(tape.writers[north].Rows()))
	r.identity.NB = cmp.Or(tape.nb, r.identity.NB)
	if len(id.Objects) > 0 {
		r.identity.Objects = id.Objects
	}
	draft, err := os.MkdirTemp(r.folder, draftPrefix)
	if err != nil {
		return err
	}
	defer removeDrafts(r.folder)
	s, err := createSegment(draft, r.until(), r.number+1)
	s.SetBack = setBack.Milliseconds()
	if err == nil {
		err = cmp.Or(s.add(whole, told{}, r.until()), s.sync())
	}
	if err == nil {
		err = renameio.WriteFile(filepath.Join(r.folder, manifestFile), appendLine(nil, manifest{Version, watched.Name(), *r.identity}), 0o600, renameio.WithTempDir(draft))
	}
	if err == nil {
		err = os.Rename(draft, filepath.Join(r.folder, s.name))
	}
	if err != nil {
		s.close()
		return err
	}
	s.state, r.current, r.number = s.size(), s, s.number
	return nil
}
