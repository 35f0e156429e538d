package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"ovnsight/backend/model/cloud"
)

// Limits say how much of the past to keep. The oldest segments go first, and the one being written never does.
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
	stateShare, smallestLog = 4, 1 << 20
	// limitShare is the part of either limit that one segment may take, and so what is lost when it is dropped.
	limitShare = 8
)

// Recorder writes a tape to a recording.
type Recorder struct {
	folder string
	limits Limits
	lock   *os.File
	space  func(folder string) (diskSpace, error)
	// dropped is told of history that went to keep the disk's reserve.
	dropped func(Dropped)

	current *openSegment // nil before the first, and after a failure
	// until is the end of what has been recorded. No segment starts before it, whatever the clock says.
	until time.Time
	added chunk
	// firstState is the size of the last first state that was encoded. Encoding one is too costly to do in vain.
	firstState int64
}

// NewRecorder makes the folder if need be, and holds it until Close.
func NewRecorder(folder string, limits Limits) (*Recorder, error) {
	err := os.MkdirAll(folder, 0o700)
	r := &Recorder{folder: folder, limits: limits, space: spaceAt, dropped: func(Dropped) {}}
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
		r.until = later(s.start, s.Until).Add(time.Millisecond)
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
// failure, and with nil, that recording has begun or resumed. dropped is told of history that made room on the disk.
func (r *Recorder) Run(ctx context.Context, tape *Tape, watched Watched, report func(error), dropped func(Dropped)) {
	r.dropped = dropped
	ticker := time.NewTicker(markInterval)
	defer ticker.Stop()
	var nextTry time.Time
	reported, askAPI := "starting", true
	for stopping := false; ; {
		if r.current != nil || time.Now().After(nextTry) {
			err := r.Flush(tape, watched, askAPI, time.Now())
			if now := fmt.Sprint(err); now != reported {
				reported = now
				report(err)
			}
			nextTry = time.Now().Add(retryPause)
		} else {
			tape.drain(new(chunk))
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
	r.until = later(r.until, now.Truncate(time.Millisecond))
	if complete := tape.drain(&r.added); r.current != nil && complete {
		if askAPI {
			tape.noteRecords(&r.added, watched.Records(), r.until)
		}
		err = r.makeRoom(r.added.size())
		if err == nil {
			err = r.current.add(r.added, r.until)
		}
		if err == nil && !r.segmentIsFull() {
			return nil
		}
	}
	r.current.close()
	r.current, r.added = nil, chunk{}
	if err == nil {
		err = r.begin(tape, watched)
	}
	r.prune()
	if err != nil {
		return fmt.Errorf("cannot record to %s: %w", r.folder, cause(err))
	}
	return nil
}

func (r *Recorder) segmentIsFull() bool {
	s := r.current
	longest := max(s.state/stateShare, min(smallestLog, r.limits.Size/limitShare))
	return r.until.After(s.start) && (s.size()-s.state > longest || r.until.Sub(s.start) > r.limits.Age/limitShare)
}

func (r *Recorder) begin(tape *Tape, watched Watched) error {
	if err := checkManifest(r.folder); err != nil {
		return err
	}
	if err := r.makeRoom(r.firstState); err != nil {
		return err
	}
	whole := tape.begin(watched.Records(), r.until)
	r.firstState = whole.size()
	if err := r.makeRoom(r.firstState); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(r.folder, draftPrefix)
	if err != nil {
		return err
	}
	defer removeDrafts(r.folder)
	s, err := createSegment(draft, r.until)
	if err == nil {
		err = s.add(whole, r.until)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(draft, manifestFile), appendLine(nil, manifest{Version, watched.Name()}), 0o600)
	}
	if err == nil {
		err = os.Rename(filepath.Join(draft, manifestFile), filepath.Join(r.folder, manifestFile))
	}
	if err == nil {
		err = os.Rename(draft, filepath.Join(r.folder, s.name))
	}
	if err != nil {
		s.close()
		return err
	}
	s.state, r.current = s.size(), s
	return nil
}

// prune drops the segments that are past a limit. It leaves room for the last to grow.
func (r *Recorder) prune() {
	segments := ownSegments(r.folder)
	if len(segments) == 0 {
		return
	}
	total := max(segments[len(segments)-1].size()/stateShare, min(smallestLog, r.limits.Size/limitShare))
	for _, s := range segments {
		total += s.size()
	}
	for _, s := range segments[:len(segments)-1] {
		if total <= r.limits.Size && r.until.Sub(later(s.start, s.Until)) <= r.limits.Age {
			return
		}
		total -= s.size()
		_ = removeSegment(filepath.Join(r.folder, s.name))
	}
}
