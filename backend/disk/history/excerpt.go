package history

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn"
)

const (
	journalFile = "journal.json"
	// maxJournalSize bounds a snapshot's journal, which is read whole.
	maxJournalSize = 256 << 20
	// A snapshot's content is at most smallContent, or else mostExpansion times its size. Real ones reach a tenth of that.
	smallContent, mostExpansion = 64 << 20, 500
)

// Excerpt says what to save of an archive.
type Excerpt struct {
	Span Span
	Name string
	// Journal gives the edits of a cloud.
	Journal func(identity cloud.Identity) ([]plan.Record, error)
}

// WriteExcerpt saves a span as a snapshot, and returns what that covers and how many edits it has. The span is recorded
// anew, so the file holds nothing of other times, and of a server's own file only what ovnsight reads.
func (a *Archive) WriteExcerpt(ctx context.Context, file string, excerpt Excerpt) (covered Span, edits int, err error) {
	folder, err := os.MkdirTemp(filepath.Dir(file), ".ovnsight-snapshot-")
	if err != nil {
		return Span{}, 0, unwritableSnapshot(file, err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	covered, identity, err := a.recordAnew(ctx, folder, excerpt)
	if err != nil {
		return Span{}, 0, err
	}
	journal, err := excerpt.Journal(identity)
	if err != nil {
		return Span{}, 0, err
	}
	journal = slices.DeleteFunc(journal, func(r plan.Record) bool {
		return r.Started.After(covered.Until) || r.Outcome != plan.Running && later(r.Started, r.Ended).Before(covered.From)
	})
	for i := range journal {
		id := &journal[i].Cloud
		id.Name, id.AuthURL = withoutPassword(id.Name), withoutPassword(id.AuthURL)
	}
	return covered, len(journal), replaceSnapshot(file, func(to io.Writer) error { return zipFolder(to, folder, journal) })
}

// replayedCloud is the cloud as a player has it.
type replayedCloud struct {
	name   string
	player *Player
}

func (c replayedCloud) Name() string           { return c.name }
func (c replayedCloud) Records() cloud.Records { return c.player.builder.Records() }

func (a *Archive) recordAnew(ctx context.Context, folder string, excerpt Excerpt) (covered Span, identity cloud.Identity, err error) {
	recorder, err := NewRecorder(folder, Limits{Age: math.MaxInt64, Size: math.MaxInt64 / 2})
	if err != nil {
		return Span{}, identity, err
	}
	defer recorder.Close()
	recorder.dropped = func(Dropped) {
		err = errors.New("the disk has too little room for the snapshot; give a shorter span, or a file on another disk")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tape := NewTape(Parts)
	p, failure := a.Play(ctx, Options{Parts: Parts, From: excerpt.Span.From, Tap: tape})
	if failure != nil {
		return Span{}, identity, failure
	}
	defer p.Close()
	if excerpt.Span.Until.Before(p.span.From) {
		return Span{}, identity, &OutsideError{At: excerpt.Span.Until, Kind: a.Kind, Span: p.wholeSpan()}
	}
	if err := p.Seek(later(excerpt.Span.From, p.span.From)); err != nil {
		return Span{}, identity, err
	}
	covered.From = p.now
	flush := func(askAPI bool, at time.Time) {
		if err != nil {
			stop()
			return
		}
		if failure := recorder.Flush(tape, replayedCloud{excerpt.Name, p}, askAPI, at); failure != nil {
			err = failure
		}
	}
	flush(true, p.now)
	flushed, asked := p.now, p.recordsPlayed
	p.beforeStep = func(e *entry) {
		if p.recordsPlayed != asked || e.at.Sub(flushed) > markInterval {
			flush(p.recordsPlayed != asked, p.now)
			flushed, asked = p.now, p.recordsPlayed
		}
		if e.transaction != nil {
			tape.comment = e.transaction.Comment
		}
	}
	covered.Until = excerpt.Span.Until
	if !p.advance(covered.Until) {
		covered.Until = earlier(covered.Until, later(p.now, p.span.Until))
	}
	flush(true, p.now)
	flush(false, covered.Until)
	if err == nil {
		err = a.copyEvents(ctx, covered, recorder.current)
	}
	return covered, p.builder.Identity(), cmp.Or(err, ctx.Err())
}

// copyEvents gives an excerpt's last segment the recorded events, of the longest part of the span that has any.
func (a *Archive) copyEvents(ctx context.Context, covered Span, to *openSegment) error {
	segments, err := a.segments()
	if err != nil {
		return err
	}
	spans := recordedSpans(segments, covered)
	if len(spans) == 0 {
		return nil
	}
	news := told{Span: slices.MaxFunc(spans, func(a, b Span) int { return cmp.Compare(a.Until.Sub(a.From), b.Until.Sub(b.From)) })}
	write := func() {
		err, news.events = cmp.Or(err, to.add(chunk{}, news, to.Until)), news.events[:0]
	}
	failure := a.recordedEvents(ctx, segments, news.Span, &eventDecoder{wanted: EveryEvent(nil)}, func(o occurrence) {
		news.events = append(news.events, o.event())
		if len(news.events) == longestQueue {
			write()
		}
	})
	write()
	return cmp.Or(failure, err)
}

func zipFolder(to io.Writer, folder string, journal []plan.Record) error {
	zipped, files := zip.NewWriter(to), os.DirFS(folder)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		member, err := zipped.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: time.Now()})
		if err == nil {
			_, err = io.Copy(member, file)
		}
		return err
	})
	if err != nil {
		return err
	}
	member, err := zipped.CreateHeader(&zip.FileHeader{Name: journalFile, Method: zip.Deflate, Modified: time.Now()})
	if err == nil {
		err = json.MarshalWrite(member, journal, jsonOptions)
	}
	return errors.Join(err, zipped.Close())
}

// Journal returns the edits that a snapshot carries, newest first. It fails with fs.ErrNotExist if it has no journal.
func (a *Archive) Journal() (journal []plan.Record, err error) {
	if a.Kind != Snapshot {
		return nil, fs.ErrNotExist
	}
	file, err := a.files.Open(journalFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A record takes far more memory than the two bytes that an empty one needs.
	const mostEdits = 100_000
	decoder := jsontext.NewDecoder(io.LimitReader(file, maxJournalSize), jsonOptions)
	_, err = decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' && len(journal) <= mostEdits {
		var record plan.Record
		err = json.UnmarshalDecode(decoder, &record)
		cleanText(&record)
		journal = append(journal, record)
	}
	if err != nil || len(journal) > mostEdits {
		return nil, fmt.Errorf("the journal in %s is damaged, or is past the limit of %d MiB or %d edits; copy it again", a.Path, maxJournalSize>>20, mostEdits)
	}
	return journal, nil
}

// checkExpansion refuses a snapshot that would take far more memory and time than its size suggests.
func checkExpansion(file string, size int64, zipped *zip.Reader) error {
	var content float64
	for _, member := range zipped.File {
		content += float64(member.UncompressedSize64)
	}
	most := float64(min(max(smallContent, mostExpansion*size), 4*ovn.MaxFileSize))
	if content <= most {
		segments, _ := listSegments(zipped)
		for _, s := range segments {
			if s.number > 0 && s.Until.IsZero() {
				return fmt.Errorf("%s is damaged: it does not say how long %s is; copy it again", file, s.name)
			}
			for _, bytes := range append(s.Sizes[:], s.Events.Size) {
				if s.number > 0 {
					content += math.Abs(float64(bytes))
				}
			}
		}
	}
	if content > most {
		return fmt.Errorf("%s would unpack to more than %s, the limit for a snapshot of its size; ask for one of a shorter span", file, humanize.IBytes(uint64(most)))
	}
	return nil
}
