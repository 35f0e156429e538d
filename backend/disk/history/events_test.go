package history

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/timeline"
)

func eventAt(at time.Time, words string) timeline.Event {
	return timeline.Event{Event: cloud.Event{At: at, Kind: cloud.EventProbe, Object: cloud.Ref{ID: "shop", Name: "shop"}, Text: words}}
}

// toldRecording has a recorded event each minute until 50, in several segments, and loses a mapping at 55.
func toldRecording(t *testing.T) string {
	folder := t.TempDir()
	s := newRecording(t, folder, Limits{Age: 80 * time.Minute, Size: roomy.Size}, 0, asItIs)
	for at := 1; at <= 50; at++ {
		e := eventAt(minute(at), []string{"even", "odd\x1b[2J"}[at%2])
		e.Trouble.Since.At = minute(at - 1)
		s.tape.Tell([]timeline.Event{e}, Span{minute(0), minute(at)})
		ensure(s.flush(at))
	}
	s.setMappings(55, map[string]string{"10.0.0.12": s.cloud.Shop().Mappings["10.0.0.12"]})
	ensure(s.flush(60))
	s.Close()
	return folder
}

func TestRecordedEventsAreJoinedWithThoseDerivedAgain(t *testing.T) {
	folder := toldRecording(t)
	s := newRecording(t, folder, roomy, 70, asItIs)
	s.tape.Tell([]timeline.Event{eventAt(minute(71), "later")}, Span{minute(70), minute(72)})
	ensure(s.flush(73))
	archive := succeed(OpenRecording(folder))
	events := eventsIn(t, archive)
	wantLines(t, linesOf(events, cloud.EventProbe, cloud.EventMapping)[48:], `49 odd\x1b[2J`, "50 even",
		"55 10.0.0.11 lost its mapping", "70 10.0.0.11 got its mapping back", "71 later")
	wantLines(t, linesOf(events, timeline.KindCoverage), "60 unknown from here", "70 known again")
	if !events[1].Trouble.Since.At.Equal(minute(1)) || !events[1].After.IsZero() {
		t.Errorf("the second is %+v", events[1])
	}
	even := func(*cloud.Snapshot) func(timeline.Event) bool {
		return func(e timeline.Event) bool { return e.Text == "even" }
	}
	if past := succeed(archive.Past(t.Context(), minute(6), minute(40), even)); len(past.Events) != 18 || !past.From.Equal(minute(6)) || !past.Until.Equal(minute(40)) {
		t.Errorf("from %v to %v there are %d", past.From, past.Until, len(past.Events))
	}

	ensure(os.Truncate(filepath.Join(folder, ownSegments(folder)[1].name, eventsFile), 40))
	if gaps := linesOf(eventsIn(t, archive), timeline.KindCoverage); len(gaps) != 4 || !strings.Contains(gaps[0], "events.zst is cut off") {
		t.Errorf("damage is told as %q", gaps)
	}
}

func TestAStormsEventsDoNotPushOutEarlierOnes(t *testing.T) {
	k := newKeeper()
	k.add(occurrenceOf(eventAt(minute(0), "once")))
	down, up := flap("path", timeline.LossSome)
	const flaps = eventsKept
	for range flaps {
		for _, o := range []*occurrence{&down, &up} {
			o.times[0] = max(down.times[0], up.times[0]) + 1000
			k.add(*o)
		}
	}
	events, dropped := k.events()
	if len(events) != eventsKept+3 || len(events)+dropped != 2*flaps+1 || events[0].Text != "once" || events[1].Text != "down" ||
		events[2].Text != "up" || events[3].At.Sub(events[2].At) != time.Millisecond {
		t.Errorf("%d are kept and %d dropped, from %+v", len(events), dropped, events[:4])
	}
}

// flap returns the closing of a path, and its opening, both at minute 1.
func flap(key string, loss timeline.Loss) (down, up occurrence) {
	closed, opened := eventAt(minute(1), "down"), eventAt(minute(1), "up")
	closed.Kind, closed.Trouble = timeline.KindPath, timeline.Trouble{Key: key, Reason: key, Loss: loss, Culprit: timeline.Culprit{Why: key}}
	opened.Kind, opened.Trouble = closed.Kind, closed.Trouble
	opened.Trouble.Over = true
	return occurrenceOf(closed), occurrenceOf(opened)
}

func TestOutagesAreCountedThroughAStorm(t *testing.T) {
	k, at := newKeeper(), minute(1).UnixMicro()
	add := func(occurrences ...occurrence) {
		for _, o := range occurrences {
			at += 100_000
			o.times[0] = at
			k.add(o)
		}
	}
	down, up := flap("storm", timeline.LossSome)
	const flaps = eventsKept
	for i := range flaps {
		add(down, up)
		switch i {
		case 10:
			add(flap("storm", timeline.LossAll))
		case 1000, 1010, 9000:
			add(flap("other", timeline.LossSome))
		}
	}
	events, _ := k.events()
	var lines []string
	for _, o := range timeline.Outages(events, nil) {
		lines = append(lines, fmt.Sprint(o.Cause, " ", o.Worst(), " ", o.Times, " ", o.End.At.UnixMicro() == at))
	}
	wantLines(t, lines, "storm all 200001 true", "other some 2 false", "other some 1 false")
}

func TestAnExcerptHoldsItsSpanAndNoMore(t *testing.T) {
	archive, file := succeed(OpenRecording(toldRecording(t))), filepath.Join(t.TempDir(), "night.snap")
	journal := func(cloud.Identity) ([]plan.Record, error) {
		return []plan.Record{
			{ID: "after", Started: minute(59)},
			{ID: "within", Started: minute(20), Title: "\x1b]52;", Cloud: plan.CloudID{AuthURL: "https://ann:secret@keystone/v3"}},
			{ID: "before", Started: minute(1), Ended: minute(2)},
		}, nil
	}
	covered, edits, err := archive.WriteExcerpt(t.Context(), file, Excerpt{Span: Span{minute(5), minute(57)}, Journal: journal})
	if err != nil || edits != 1 || !covered.From.Equal(minute(5)) || !covered.Until.Equal(minute(57)) {
		t.Fatalf("saved %v and %d edits: %v", covered, edits, err)
	}
	if left := succeed(os.ReadDir(filepath.Dir(file))); len(left) != 1 {
		t.Errorf("it left %v", left)
	}
	snapshot := succeed(OpenSnapshot(file))
	defer snapshot.Close()
	if got := succeed(snapshot.Journal()); len(got) != 1 || got[0].Title != `\x1b]52;` || got[0].Cloud.AuthURL != "https://keystone/v3" {
		t.Errorf("its journal is %+v", got)
	}
	if span := succeed(snapshot.Span()); !span.From.Equal(covered.From) || !span.Until.Equal(covered.Until) {
		t.Errorf("it covers %v", span)
	}
	wantLines(t, linesOf(eventsIn(t, snapshot), cloud.EventMapping), "55 10.0.0.11 lost its mapping")
}

func TestASnapshotThatUnpacksToTooMuchIsRefused(t *testing.T) {
	for _, size := range []string{"9000000000", "-9000000000"} {
		file := succeed(os.Create(filepath.Join(t.TempDir(), "large.snap")))
		zipped := zip.NewWriter(file)
		for name, content := range map[string]string{
			manifestFile:                         `{"version":2}`,
			"20260101T000000.000Z-1/" + markFile: `{"until":"2026-01-02T00:00:00Z","sizes":[` + size + `,0,0]}`,
		} {
			succeed(succeed(zipped.Create(name)).Write([]byte(content)))
		}
		ensure(zipped.Close())
		ensure(file.Close())
		if _, err := OpenSnapshot(file.Name()); err == nil || !strings.Contains(err.Error(), "would unpack to more than 64 MiB") {
			t.Errorf("got %v", err)
		}
	}
}

// The samples are of a guard on a saved cloud, whose mapping was lost and put back.
func TestVersion2OpensWhole(t *testing.T) {
	snapshot := succeed(OpenSnapshot("testdata/v2.snap"))
	defer snapshot.Close()
	for _, archive := range []*Archive{snapshot, succeed(OpenRecording("testdata/v2"))} {
		past := succeed(archive.Past(t.Context(), time.Time{}, End, EveryEvent))
		if sources := past.End.Sources; !sources.PathsCurrent() || !sources.HostingCurrent() ||
			!slices.ContainsFunc(past.Events, func(e timeline.Event) bool { return e.Text == "10.0.0.11 lost its mapping" }) {
			t.Errorf("the %s has %+v, and tells %+v", archive.Kind, sources, past.Events)
		}
	}
	if journal := succeed(snapshot.Journal()); len(journal) != 1 || journal[0].Outcome != plan.Done {
		t.Errorf("the journal is %+v", journal)
	}
	archive := succeed(OpenRecording("testdata/v2"))
	var recorded []timeline.Event
	decoder := eventDecoder{wanted: EveryEvent(nil)}
	ensure(decoder.read(t.Context(), archive, succeed(archive.segments())[0], func(o occurrence) { recorded = append(recorded, o.event()) }))
	timeline.Sort(recorded)
	if lines := linesOf(recorded, cloud.EventMapping); len(lines) != 2 || !strings.HasSuffix(lines[0], "lost its mapping") {
		t.Errorf("the recorded events are %q", lines)
	}
}
