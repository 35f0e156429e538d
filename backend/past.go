package backend

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/disk/history"
	"ovnsight/backend/disk/journal"
	"ovnsight/backend/live/source"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// ErrNoPast is why a cloud that is only connected to cannot tell what happened.
var ErrNoPast = errors.New("a server does not tell its past: give --history the folder of guard --record, " +
	"or give --nb and --sb the servers' own files, such as /var/lib/ovn/ovnnb_db.db")

var errOtherCloud = errors.New("the recording is of another cloud: its northbound database is not this one; check --history")

// past is the part of a Backend that looks back.
type past struct {
	// archive is nil where there is none. The demo makes its own only when asked.
	archive func() (*history.Archive, error)
	// kind is where the rows come from, if they come from the archive.
	kind history.Kind
	// stopped is whether the API's records come from there too, if there are any.
	stopped bool
	// player has brought the rows to where they are. It is set once they have loaded.
	player *history.Player
	cursor history.Cursor
	// identity is that of the archive's cloud, once its events have been read.
	identity atomic.Pointer[cloud.Identity]
}

// IsFile reports whether a database is read from its file.
func IsFile(database config.Database) bool {
	return database.Source != "" && ovn.IsFile(database.Source)
}

// openPast chooses the archive, and returns how to replay it if the rows are to come from there.
func (b *Backend) openPast(options Options) (replay source.Replay, err error) {
	s := &b.settings
	var archive *history.Archive
	switch nb, sb := s.NB, s.SB; {
	case s.From != "":
		archive, err = history.OpenSnapshot(s.From)
	case s.History != "":
		archive, err = history.OpenRecording(s.History)
	case IsFile(nb) && (IsFile(sb) || sb.Source == "") || nb.Source == "" && IsFile(sb):
		archive = history.OpenFiles(nb.Source, sb.Source)
	}
	if err != nil {
		return nil, err
	}
	if archive != nil {
		b.past.archive, b.closers = func() (*history.Archive, error) { return archive, nil }, append(b.closers, archive.Close)
	}
	b.closers = append(b.closers, briefly(b.past.cursor.Close))
	if options.Scope.Parts == 0 && !options.Scope.UsesAPI() { // only the archive is wanted
		s.Jump = ""
	}
	onFiles := archive != nil && archive.Kind == history.Files
	stopped := !options.At.IsZero() || archive != nil && s.NB.Source+s.SB.Source == ""
	switch {
	case !stopped && !onFiles:
		return nil, nil
	case b.past.archive == nil:
		return nil, ErrNoPast
	}
	archive, err = b.past.archive()
	if err != nil {
		return nil, err
	}
	b.past.kind, b.past.stopped = archive.Kind, stopped
	if stopped {
		// Today's records beside the rows of another time would show drift that never was.
		s.Cloud, s.Jump, s.ReadOnly, s.Context = nil, "", true, cmp.Or(s.Context, archive.Cloud)
	}
	if !onFiles {
		s.NB, s.SB = config.Database{}, config.Database{}
	}
	if options.Scope.Parts == 0 {
		return nil, nil
	}
	return func(ctx context.Context) (source.Replayed, error) { return b.replay(ctx, archive, options) }, nil
}

func (b *Backend) replay(ctx context.Context, archive *history.Archive, options Options) (source.Replayed, error) {
	at := cmp.Or(options.At, history.End)
	play := history.Options{Parts: options.Scope.Parts, From: at}
	if options.Tape != nil {
		play.Tap = options.Tape
	}
	player, err := archive.Play(ctx, play)
	if err != nil {
		return source.Replayed{}, err
	}
	defer player.Close()
	if err := player.Seek(at); err != nil {
		return source.Replayed{}, err
	}
	b.past.player = player
	replayed := source.Replayed{Builder: player.Builder()}
	if b.past.stopped {
		replayed.Stopped, replayed.Judge = player.Now(), player.Judge()
	}
	return replayed, nil
}

// Origin says which kind of archive the rows come from. It is empty for a cloud that is connected to.
func (b *Backend) Origin() history.Kind { return b.past.kind }

// Stops reports whether the cloud is a past moment, and not the present.
func (b *Backend) Stops() bool { return b.past.stopped }

// CloudName is Name, or else where the cloud is.
func (b *Backend) CloudName() string {
	return cmp.Or(b.cloudID().Name, b.settings.From, b.settings.History)
}

func (b *Backend) pastNames(ctx context.Context) row.Update {
	archive, _ := b.past.archive() // it has been opened before
	return archive.Names(ctx, b.Stopped())
}

// HasPast reports whether a loaded cloud has an archive with more than one moment in it.
func (b *Backend) HasPast() bool {
	return b.past.archive != nil && (b.past.kind == "" || b.past.player != nil && b.past.player.HasPast())
}

func (b *Backend) openArchive() (*history.Archive, error) {
	if b.past.archive == nil {
		return nil, ErrNoPast
	}
	return b.past.archive()
}

// sameCloud refuses a recording beside a cloud that it was not made of.
func (b *Backend) sameCloud(identity cloud.Identity) error {
	own := b.Identity()
	if archive, _ := b.openArchive(); archive != nil && archive.Is(own.NB) { // its database may have been built anew since
		return nil
	}
	if own.NB != "" && identity.NB != "" && !own.Same(identity) {
		return errOtherCloud
	}
	return nil
}

// Reach says in words what a recording or a snapshot covers. It is empty without one, and for the servers' own files.
func (b *Backend) Reach() string {
	archive, err := b.openArchive()
	if err != nil || archive.Kind == history.Files {
		return ""
	}
	words, _ := archive.Reach() // whoever reads it meets the same error
	return words
}

// Journal returns this cloud's edits, newest first: those that its snapshot carries, or else the operator's own.
func (b *Backend) Journal() ([]plan.Record, error) {
	if b.past.kind == history.Snapshot {
		archive, _ := b.past.archive() // it has been opened before
		if records, err := archive.Journal(); !errors.Is(err, fs.ErrNotExist) {
			return records, err
		}
	}
	return b.Editor.Journal()
}

// SaveSpan writes the history and the journal between two times to a snapshot. It returns what that covers, and how many edits.
func (b *Backend) SaveSpan(ctx context.Context, file string, since, until time.Time) (history.Span, int, error) {
	archive, err := b.openArchive()
	if err != nil {
		return history.Span{}, 0, err
	}
	return archive.WriteExcerpt(ctx, file, history.Excerpt{
		Span: history.Span{From: since, Until: cmp.Or(until, history.End)}, Name: cmp.Or(b.Name(), archive.Cloud),
		Journal: func(identity cloud.Identity) ([]plan.Record, error) {
			b.past.identity.Store(&identity)
			records, err := b.Journal()
			if journal.OnlySkipped(err) {
				err = nil
			}
			return records, err
		},
	})
}

// Past returns the latest events between two times, and the cloud after them.
func (b *Backend) Past(ctx context.Context, since, until time.Time) (*timeline.Past, error) {
	return b.ChosenPast(ctx, since, until, history.EveryEvent)
}

// ChosenPast is Past for only some of the events. It then reaches further back into a storm.
func (b *Backend) ChosenPast(ctx context.Context, since, until time.Time, choice history.Choice) (*timeline.Past, error) {
	archive, err := b.openArchive()
	if err != nil {
		return nil, err
	}
	past, err := archive.Past(ctx, since, cmp.Or(until, history.End), choice)
	if err != nil {
		return nil, err
	}
	b.past.identity.Store(&past.Identity)
	b.withAuthors(past.Events)
	return past, b.sameCloud(past.Identity)
}

// Moment returns the cloud as it was at the last of some times. The others are likely to be asked for next.
func (b *Backend) Moment(ctx context.Context, times ...time.Time) (*timeline.Moment, error) {
	archive, err := b.openArchive()
	if err != nil {
		return nil, err
	}
	return b.past.cursor.Moment(ctx, archive, times)
}

// PrepareMoments opens the moments that are likely to be asked for next, until another is.
func (b *Backend) PrepareMoments(times ...time.Time) { b.past.cursor.Prepare(times) }

// Starts tells when the findings of a loaded cloud began, as far as its past shows.
func (b *Backend) Starts(ctx context.Context, state *check.State) (timeline.Starts, error) {
	switch {
	case len(state.Report.Findings) == 0 || b.past.archive == nil || b.past.kind != "" && b.past.player == nil:
		return timeline.Starts{}, nil
	case b.past.player != nil:
		return b.past.player.Starts(state), nil
	}
	archive, err := b.past.archive()
	if err != nil {
		return timeline.Starts{}, err
	}
	player, err := archive.Play(ctx, history.Options{Parts: row.PartsNorth | row.PartsSouth, From: history.End})
	if err != nil {
		return timeline.Starts{}, err
	}
	defer player.Close()
	if err := cmp.Or(player.Seek(history.End), b.sameCloud(player.Builder().Identity())); err != nil {
		return timeline.Starts{}, err
	}
	return player.Moment().Starts, nil
}

// Write sends one guarded transaction to the northbound database, and lets a recording say who made it.
func (b *Backend) Write(ctx context.Context, reason string, writes ...row.Write) error {
	err := b.Cloud.Write(ctx, reason, writes...)
	if err == nil && b.tape != nil {
		b.tape.Wrote(ovn.Comment(b.user, reason), writes)
	}
	return err
}
