package history

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // the file format's checksum
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
	"ovnsight/test/ovsdbtest"
)

func eventsIn(t *testing.T, archive *Archive) []timeline.Event {
	t.Helper()
	return succeed(archive.Past(t.Context(), time.Time{}, End, EveryEvent)).Events
}

// linesOf lists the events of some kinds, each after its minute.
func linesOf(events []timeline.Event, kinds ...cloud.EventKind) (lines []string) {
	for _, e := range events {
		if slices.Contains(kinds, e.Kind) {
			lines = append(lines, fmt.Sprintf("%.0f %s", e.At.Sub(cloudtest.Start).Minutes(), e.Text))
		}
	}
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got %q, want %q", got, want)
	}
}

const (
	loseWeb1    = `{"op":"mutate","table":"Load_Balancer","where":[],"mutations":[["ip_port_mappings","delete",["set",["10.0.0.11"]]]]}`
	restoreWeb1 = `{"op":"mutate","table":"Load_Balancer","where":[["_uuid","==",["uuid","1b2c85d8-128e-427f-aeec-41c074840ca0"]]],"mutations":[
		["ip_port_mappings","insert",["map",[["10.0.0.11","2f15be31-7998-46a5-9d35-535365052662:10.0.0.173"]]]]]}`
)

func TestASilentLinkIsAGapFromWhenItWasLastHeard(t *testing.T) {
	t.Parallel()
	nb, _ := ovsdbtest.Case(t, "healthy")
	proxy, tape, folder := ovsdbtest.NewProxy(t, nb.Remote()), NewTape(Parts), t.TempDir()
	source, links := succeed(ovn.Open(ovn.Config{Database: ovn.North, Source: proxy.Remote(), Parts: Parts, Recorded: true})), make(chan row.Link, 100)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer stop()
	tasks.Go(func() {
		defer close(links)
		source.Run(ctx, func(update row.Update) {
			tape.North(update, time.Now())
			links <- update.Link
		})
	})
	recorder := succeed(NewRecorder(folder, roomy))
	defer recorder.Close()
	flushOnce := func(holds func(row.Link) bool) {
		for link := range links {
			if holds(link) {
				break
			}
		}
		ensure(errors.Join(ctx.Err(), recorder.Flush(tape, withoutAPI{}, true, time.Now())))
	}
	flushOnce(func(link row.Link) bool { return link.Current(databaseParts[north]) })
	before := tick()
	ensure(source.Sync(ctx))
	proxy.Silence()
	nb.Transact(t, loseWeb1)
	lost := tick()
	ensure(recorder.Flush(tape, withoutAPI{}, true, time.Now()))
	flushOnce(func(link row.Link) bool { return link.Unheard.Ongoing })
	if got := verdict(t, folder, lost); got != "unknown" {
		t.Errorf("while the link is silent, the moment of the loss is %s", got)
	}
	nb.Transact(t, restoreWeb1)
	proxy.Restore()
	flushOnce(func(link row.Link) bool { return !link.Unheard.Ongoing })
	if early, late := verdict(t, folder, before), verdict(t, folder, lost); early != "ok" || late != "unknown" {
		t.Errorf("before the silence it is %s, and at the loss %s", early, late)
	}
	events := eventsIn(t, succeed(OpenRecording(folder)))
	if len(events) < 2 || events[0].Kind != timeline.KindCoverage || events[0].At.After(lost) ||
		slices.ContainsFunc(events, func(e timeline.Event) bool { return e.Kind != timeline.KindCoverage && e.After.IsZero() }) {
		t.Errorf("got %+v", events)
	}
}

func TestASilenceThatIsNoticedInTheNextSegmentIsAGapInBoth(t *testing.T) {
	folder := t.TempDir()
	s := newRecording(t, folder, Limits{Age: 80 * time.Minute, Size: roomy.Size}, 0, asItIs)
	ensure(s.flush(11))
	link := live
	for _, at := range []int{12, 14} {
		link.Unheard = row.Unheard{Since: minute(9), Ongoing: at == 12}
		s.tape.North(row.Update{Link: link}, minute(at))
		ensure(s.flush(at + 1))
	}
	if segments := ownSegments(folder); len(segments) != 2 {
		t.Fatalf("there are %d segments", len(segments))
	}
	wantVerdicts(t, folder, map[int]string{8: "ok", 10: "unknown", 11: "unknown", 13: "unknown", 15: "ok"})
	wantLines(t, linesOf(eventsIn(t, succeed(OpenRecording(folder))), timeline.KindCoverage), "9 unknown from here", "14 known again")
}

func TestAnOutageOutlastsTheSettingOfTheClock(t *testing.T) {
	folder := t.TempDir()
	s := newRecording(t, folder, roomy, 0, asItIs)
	outage := func(from, until int) {
		s.setMappings(from, nil)
		ensure(s.flush(from))
		s.setMappings(until, s.cloud.Shop().Mappings)
		ensure(s.flush(until + 1))
	}
	outage(2, 4)
	s.clock.wall = func(reading time.Time) time.Time { return reading.Add(-time.Hour) }
	outage(10, 15)
	events := eventsIn(t, succeed(OpenRecording(folder)))
	events = slices.DeleteFunc(events, func(e timeline.Event) bool { return e.Kind == timeline.KindFinding && e.Bad })
	wantLines(t, slices.Compact(linesOf(events, timeline.KindFinding, timeline.KindCoverage, timeline.KindClock)), "-56 mapping-missing ended after 2m0s",
		"-50 the recorder's clock was set here, so what came before is dated 1h0m0s earlier", "-45 mapping-missing ended after 5m0s")
	wantVerdicts(t, folder, map[int]string{-59: "ok", -57: "lost", -52: "ok", -47: "lost", -44: "ok", 3: "outside"})
}

func TestASmallStepOfTheClockIsCaughtUpWith(t *testing.T) {
	c := clock{wall: wallTime}
	c.advance(minute(0))
	c.wall = func(reading time.Time) time.Time { return reading.Add(-30 * time.Second) }
	c.advance(minute(0).Add(10 * time.Second))
	if passed := c.now.Sub(minute(0)); passed != 9*time.Second {
		t.Errorf("ten seconds took %v", passed)
	}
	if c.advance(minute(10)) != 0 || !c.now.Equal(c.wall(minute(10))) {
		t.Errorf("ten minutes later it is %v", c.now)
	}
}

func TestABootWithTheWrongTimeLosesNothing(t *testing.T) {
	const years = 20 * 365 * 24 * 60
	for _, wrong := range []int{-years, years} {
		folder := t.TempDir()
		for _, run := range [][2]int{{0, 10}, {wrong, wrong + 2}, {20, 90}} {
			s := newRecording(t, folder, roomy, run[0], asItIs)
			ensure(s.flush(run[1]))
			s.Close()
		}
		wantVerdicts(t, folder, map[int]string{0: "ok", 10: "ok", 12: "unknown", 19: "ok", 90: "ok", 91: "outside"})
	}
}

func TestAServersOwnFileOutlastsTheSettingOfItsClock(t *testing.T) {
	nb, _ := ovsdbtest.Case(t, "healthy")
	for _, operation := range []string{loseWeb1, restoreWeb1, loseWeb1, restoreWeb1} {
		nb.Transact(t, operation)
	}
	// The server's last four records get new dates, and the others one before those.
	records := regexp.MustCompile(`(?m)^OVSDB JSON .*\n`).Split(string(succeed(os.ReadFile(nb.File()))), -1)[1:]
	var file bytes.Buffer
	for i, body := range records {
		at := minute([]int{0, 2, 4, -50, -45}[max(0, i+5-len(records))])
		body = regexp.MustCompile(`"_date":\d+`).ReplaceAllString(body, `"_date":`+strconv.FormatInt(at.UnixMilli(), 10))
		fmt.Fprintf(&file, "OVSDB JSON %d %x\n%s", len(body), sha1.Sum([]byte(body)), body)
	}
	path := filepath.Join(t.TempDir(), "nb.db")
	ensure(os.WriteFile(path, file.Bytes(), 0o600))
	wantLines(t, linesOf(eventsIn(t, OpenFiles(path, "")), cloud.EventMapping, timeline.KindCoverage),
		"-52 10.0.0.11 lost its mapping", "-50 10.0.0.11 got its mapping back", "-50 unknown from here: the server's clock was set back",
		"-50 known again", "-50 10.0.0.11 lost its mapping", "-45 10.0.0.11 got its mapping back")
}

func TestAFolderTakesOnlyItsOwnCloud(t *testing.T) {
	folder := t.TempDir()
	newRecording(t, folder, roomy, 0, asItIs).Close()
	start := func(at int, nb byte, edit func(*cloudtest.Cloud)) error {
		s := &recording{succeed(NewRecorder(folder, roomy)), NewTape(Parts), cloudtest.Healthy()}
		defer s.Close()
		s.cloud.North.Global = row.Table[row.Global]{{nb}: {Meta: row.Meta{UUID: row.UUID{nb}}}}
		edit(s.cloud)
		s.tape.North(row.Update{Link: live, Changes: s.cloud.North}, minute(at))
		return s.flush(at)
	}
	another := func(c *cloudtest.Cloud) {
		c.North.Switches = nil
		for _, router := range c.North.Routers {
			router.Name += "-other"
		}
	}
	if err := start(1, 1, asItIs); err != nil {
		t.Errorf("after a restore: %v", err)
	}
	before := bytesIn(folder)
	if err := start(2, 2, another); !errors.Is(err, errOtherCloud) || bytesIn(folder) != before {
		t.Errorf("another cloud: %v", err)
	}
	folder = t.TempDir()
	ensure(os.CopyFS(folder, os.DirFS("testdata/v1")))
	if err := start(3, 2, another); !errors.Is(err, errOtherCloud) {
		t.Errorf("another cloud than that of version 1: %v", err)
	}
}

func TestBothVersionsOpenInOneFolder(t *testing.T) {
	folder, tape := t.TempDir(), NewTape(Parts)
	ensure(os.CopyFS(folder, os.DirFS("testdata/v1")))
	archive := succeed(OpenRecording(folder))
	before, span := eventsIn(t, archive), succeed(archive.Span())
	player := succeed(archive.Play(t.Context(), Options{Parts: Parts, From: End, Tap: tape}))
	defer player.Close()
	ensure(player.Seek(End))
	recorder := succeed(NewRecorder(folder, roomy))
	defer recorder.Close()
	ensure(recorder.Flush(tape, replayedCloud{"demo", player}, true, span.Until.Add(time.Hour)))
	if after := eventsIn(t, archive); len(after) != len(before)+2 || after[0] != before[0] {
		t.Errorf("with a gap after them, %d events became %+v", len(before), after)
	}
	for hours := range 2 {
		ensure(recorder.Flush(tape, replayedCloud{"demo", player}, true, span.Until.Add(roomy.Age+time.Duration(hours+1)*roomy.Age/4)))
	}
	if left := ownSegments(folder); left[0].number == 0 || len(succeed(os.ReadDir(folder))) != len(left)+1 {
		t.Errorf("the old segment is still there: %+v", left)
	}
}
