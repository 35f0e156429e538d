package history

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// Tape queues a cloud's updates, and encodes them for a recording or a snapshot. Adding one never waits for the disk.
type Tape struct {
	parts row.Part
	// filled has a token while the queue is not empty.
	filled chan struct{}

	mu      sync.Mutex
	queue   []queued
	written []ownWrite
	loading [sources]bool
	// overflowed is whether the queue has been merged.
	overflowed bool
	told       told
	// comment goes to the next update. It is for a player's tape, which has one goroutine.
	comment string

	// The rest belongs to whoever drains the queue.
	spare   []queued
	writers [sources]*ovn.LogWriter
	links   [sources]link
	records cloud.Records
	unheard [sources]row.Unheard
	// lastHeard dates the first silence of each database that has been noticed during the segment.
	lastHeard [sources]time.Time
	// nb is the UUID of the latest NB_Global row.
	nb string
	// date gives the time of an update its date in the recording.
	date func(time.Time) time.Time
	// changes counts the updates that were drained. repairs holds the latest of this process's own.
	changes int
	repairs map[api.ID]repair
}

// repair is when a load balancer's mappings were last put right, and by whom.
type repair struct {
	at  time.Time
	who string
}

type queued struct {
	database side
	at       time.Time
	row.Update
	comment string
}

// ownWrite is a repair that this process has made. A monitor does not pass on the comments of a server's log.
type ownWrite struct {
	row.SetMappings
	comment string
}

// longestQueue bounds the memory that a disk which never answers can cost.
const longestQueue = 100_000

// NewTape returns a tape of the given parts.
func NewTape(parts row.Part) *Tape {
	return &Tape{
		parts: parts, filled: make(chan struct{}, 1), repairs: map[api.ID]repair{},
		date:    func(at time.Time) time.Time { return at.Truncate(time.Millisecond) },
		writers: [sources]*ovn.LogWriter{ovn.NewLogWriter(ovn.North, parts), ovn.NewLogWriter(ovn.South, parts)},
	}
}

// North implements Tap.
func (t *Tape) North(update row.Update, at time.Time) {
	t.add(queued{database: north, at: at, Update: update})
}

// South implements Tap.
func (t *Tape) South(update row.Update, at time.Time) {
	t.add(queued{database: south, at: at, Update: update})
}

func (t *Tape) add(q queued) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.queue) >= longestQueue {
		t.mergeQueue()
	}
	was := t.loading
	q.comment, t.comment = t.comment, ""
	t.loading[q.database] = q.Link.State == row.Connecting || q.Link.State == row.Live && !t.whole(&q)
	t.queue = append(t.queue, q)
	if len(t.queue) == 1 || was != t.loading {
		select {
		case t.filled <- struct{}{}:
		default:
		}
	}
}

func (t *Tape) whole(q *queued) bool { return q.Link.Loaded.Has(t.parts & databaseParts[q.database]) }

// Await returns once each database has loaded or failed, or ctx ends.
func (t *Tape) Await(ctx context.Context) {
	for ctx.Err() == nil {
		t.mu.Lock()
		loading := t.loading[north] || t.loading[south]
		t.mu.Unlock()
		if !loading {
			return
		}
		select {
		case <-t.filled:
		case <-ctx.Done():
		}
	}
}

// mergeQueue leaves one update of each database in the queue. The rows stay right, and the times between are lost.
func (t *Tape) mergeQueue() {
	var merged [sources]queued
	for _, q := range t.queue {
		into := &merged[q.database]
		into.database, into.at, into.Link = q.database, q.at, q.Link
		ovn.Merge(&into.Changes, &q.Changes)
	}
	t.queue, t.overflowed = slices.DeleteFunc(merged[:], func(q queued) bool { return q.at.IsZero() }), true
}

// Wrote gives the comment to the next update in which these writes appear.
func (t *Tape) Wrote(comment string, writes []row.Write) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, write := range writes {
		if mappings, ok := write.(row.SetMappings); ok && len(t.written) < longestQueue {
			t.written = append(t.written, ownWrite{mappings, comment})
		}
	}
}

func (w ownWrite) appearsIn(changes *row.Changes) bool {
	next := changes.LoadBalancers[w.Row.UUID]
	if next == nil || len(changes.LoadBalancers) > 1 {
		return false
	}
	for key, value := range w.Set {
		if next.Mappings[key] != value {
			return false
		}
	}
	return next != w.Row && !slices.ContainsFunc(w.Delete, func(key string) bool { return next.Mappings[key] != "" })
}

// chunk is what is to be added to each of a segment's logs.
type chunk [sides][]byte

// drain encodes the queue. It reports false if the times of some updates were lost.
func (t *Tape) drain(to *chunk) (complete bool) {
	t.mu.Lock()
	queue, written, complete := t.queue, t.written, !t.overflowed
	t.queue, t.written, t.overflowed = t.spare[:0], nil, false
	t.mu.Unlock()
	for i := range queue {
		q := &queue[i]
		if at := slices.IndexFunc(written, func(w ownWrite) bool { return w.appearsIn(&q.Changes) }); at >= 0 {
			q.comment = written[at].comment
			t.repairs[cloud.Identify(written[at].Row).Owner] = repair{q.at, timeline.Author(q.comment)}
			written = slices.Delete(written, at, at+1)
		}
		t.encode(to, q)
	}
	t.changes += len(queue)
	clear(queue)
	t.spare = queue
	return complete
}

func (t *Tape) encode(to *chunk, q *queued) {
	writer, at, was, unheard := t.writers[q.database], t.date(q.at), t.unheard[q.database], q.Link.Unheard
	began := !unheard.Since.Equal(was.Since)
	if began {
		t.lastHeard[q.database] = cmp.Or(t.lastHeard[q.database], t.date(unheard.Since))
		to[q.database] = writer.Remark(to[q.database], t.date(unheard.Since), notHeard)
	}
	to[q.database] = writer.Append(to[q.database], &q.Changes, at, q.comment)
	if (began || was.Ongoing) && !unheard.Ongoing {
		to[q.database] = writer.Remark(to[q.database], at, heardAgain)
	}
	t.unheard[q.database] = unheard
	for id, global := range q.Changes.Global {
		if global != nil {
			t.nb = id.String()
		}
	}
	next := link{Link: q.Link, Whole: t.whole(q)}
	next.Loaded, next.RTT, next.AsOf, next.Unheard = 0, 0, time.Time{}, row.Unheard{}
	if next != t.links[q.database] {
		t.links[q.database] = next
		to[sources] = appendLine(to[sources], note{At: at, NB: &t.links[north], SB: &t.links[south]})
	}
}

// Tell adds events that have come to count. All those of the span have now been told.
func (t *Tape) Tell(events []timeline.Event, complete Span) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.told.events, t.told.Span = append(t.told.events, events...), complete
	if len(t.told.events) > longestQueue {
		t.told.events, t.overflowed = nil, true
	}
}

// takeTold comes after drain, which learns of the repairs.
func (t *Tape) takeTold() told {
	t.mu.Lock()
	news := t.told
	t.told.events = nil
	t.mu.Unlock()
	for i := range news.events {
		e := &news.events[i]
		repaired := t.repairs[e.Object.ID]
		if e.Kind == cloud.EventMapping && !e.Bad && e.Who == "" && e.After.IsZero() && !e.At.Before(repaired.at) && e.At.Sub(repaired.at) < time.Second {
			e.Who = repaired.who
		}
		for _, at := range timesOf(e) {
			*at = t.date(*at)
		}
	}
	maps.DeleteFunc(t.repairs, func(_ api.ID, r repair) bool { return news.Until.Sub(r.at) > latestTelling })
	news.From, news.Until = t.date(news.From), t.date(news.Until)
	return news
}

// noteRecords encodes what has changed in the APIs' records since the last call.
func (t *Tape) noteRecords(to *chunk, records cloud.Records, at time.Time) {
	news, changed := records.Since(t.records, at)
	if !changed {
		return
	}
	n := note{At: at, Records: withoutSecrets(news)}
	if news.Directory != nil {
		patch, dropped := directoryChanges(*t.records.Directory, *news.Directory)
		n.Records.Directory, n.Dropped = &patch, dropped
	}
	t.records, to[sources] = records, appendLine(to[sources], n)
}

// begin encodes the start of a segment: the whole cloud.
func (t *Tape) begin(records cloud.Records, at time.Time) (whole chunk) {
	for database, writer := range t.writers {
		whole[database] = writer.Begin(nil, t.links[database].Schema, at)
	}
	t.records, t.changes, t.lastHeard = records, 0, [sources]time.Time{}
	links := t.links
	links[north].Silent, links[south].Silent = t.unheard[north].Ongoing, t.unheard[south].Ongoing
	whole[sources] = appendLine(nil, note{At: at, NB: &links[north], SB: &links[south], Records: withoutSecrets(records)})
	return whole
}

// withoutSecrets takes out the one place where a record could hold any: a password inside Keystone's address.
func withoutSecrets(records cloud.Records) *cloud.Records {
	if records.Link != nil {
		link := *records.Link
		link.Identity.AuthURL = withoutPassword(link.Identity.AuthURL)
		records.Link = &link
	}
	return &records
}

func withoutPassword(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	parsed.User = nil
	return parsed.String()
}
