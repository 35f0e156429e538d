package history

import (
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

var roomy = Limits{Age: 1000 * time.Hour, Size: 1 << 30}

type withoutAPI struct{}

func (withoutAPI) Name() string           { return "test" }
func (withoutAPI) Records() cloud.Records { return build.New().Records() }

// recording records a healthy cloud, whose times are minutes after cloudtest.Start.
type recording struct {
	*Recorder
	tape  *Tape
	cloud *cloudtest.Cloud
}

func minute(n int) time.Time { return cloudtest.Start.Add(time.Duration(n) * time.Minute) }

var live = row.Link{State: row.Live, Loaded: Parts}

func newRecording(t *testing.T, folder string, limits Limits, at int, edit func(*cloudtest.Cloud)) *recording {
	s := &recording{succeed(NewRecorder(folder, limits)), NewTape(Parts), cloudtest.Healthy()}
	t.Cleanup(s.Close)
	edit(s.cloud)
	s.tape.North(row.Update{Link: live, Changes: s.cloud.North}, minute(at))
	s.tape.South(row.Update{Link: live, Changes: s.cloud.South}, minute(at))
	ensure(s.flush(at))
	return s
}

func asItIs(*cloudtest.Cloud) {}

func (s *recording) flush(at int) error { return s.Flush(s.tape, withoutAPI{}, true, minute(at)) }

func (s *recording) setMappings(at int, mappings map[string]string) {
	shop := *s.cloud.Shop()
	shop.Mappings = mappings
	s.tape.North(row.Update{Link: live, Changes: row.Changes{LoadBalancers: row.Table[row.LoadBalancer]{shop.UUID: &shop}}}, minute(at))
}

// verdict is "ok", "lost" while shop has lost a mapping, "unknown", or "outside".
func verdict(t *testing.T, folder string, at time.Time) string {
	t.Helper()
	player := succeed(succeed(OpenRecording(folder)).Play(t.Context(), Options{Parts: Parts, From: at}))
	defer player.Close()
	if _, outside := errors.AsType[*OutsideError](player.Seek(at)); outside {
		return "outside"
	}
	switch moment := player.Moment(); {
	case !moment.Sources.NB.Current(row.PartsNorth):
		return "unknown"
	case strings.Contains(describe(moment.State), "mapping-missing"):
		return "lost"
	}
	return "ok"
}

func wantVerdicts(t *testing.T, folder string, want map[int]string) {
	t.Helper()
	for at, want := range want {
		if got := verdict(t, folder, minute(at)); got != want {
			t.Errorf("minute %d is %s, want %s", at, got, want)
		}
	}
}

func TestAGapIsUnknownAndAChangeInItIsDatedBetween(t *testing.T) {
	folder := t.TempDir()
	first := newRecording(t, folder, roomy, 0, asItIs)
	ensure(first.flush(10))
	first.Close()
	ensure(newRecording(t, folder, roomy, 20, func(c *cloudtest.Cloud) { c.Shop().Mappings = nil }).flush(30))
	wantVerdicts(t, folder, map[int]string{-1: "outside", 0: "ok", 10: "ok", 11: "unknown", 19: "unknown", 20: "lost", 30: "lost", 31: "outside"})

	events := succeed(succeed(OpenRecording(folder)).Past(t.Context(), time.Time{}, End, EveryEvent)).Events
	lost := events[slices.IndexFunc(events, func(e timeline.Event) bool { return e.Kind == cloud.EventMapping })]
	if events[0].Kind != timeline.KindCoverage || !lost.At.Equal(minute(20)) || lost.After.Sub(minute(10)).Abs() > time.Millisecond {
		t.Errorf("got %+v", events)
	}
}

func TestWhatPrecedesDamageStillOpens(t *testing.T) {
	chop := func(name string, bytes int64) func(string) {
		return func(segment string) {
			file := filepath.Join(segment, name)
			ensure(os.Truncate(file, succeed(os.Stat(file)).Size()-bytes))
		}
	}
	for name, test := range map[string]struct {
		damage func(segment string)
		want   map[int]string
	}{
		"a torn last record": {chop("nb.db.zst", 9), map[int]string{1: "ok", 2: "lost", 3: "unknown", 6: "unknown"}},
		"a torn start":       {func(segment string) { ensure(os.Truncate(filepath.Join(segment, "sources.jsonl.zst"), 50)) }, map[int]string{1: "unknown", 6: "unknown"}},
		"a lost mark":        {chop(markFile, 500), map[int]string{1: "ok", 3: "lost", 4: "ok", 7: "outside"}},
		"a kill in mid-write": {func(segment string) {
			file := filepath.Join(segment, "nb.db.zst")
			ensure(os.WriteFile(file, append(succeed(os.ReadFile(file)), "\x44\x09\x00half a block"...), 0o600))
		}, map[int]string{3: "lost", 6: "ok", 7: "outside"}},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			s := newRecording(t, folder, roomy, 0, asItIs)
			s.setMappings(2, nil)
			ensure(s.flush(2))
			s.setMappings(4, s.cloud.Shop().Mappings)
			ensure(s.flush(6))
			test.damage(filepath.Join(folder, s.current.name))
			wantVerdicts(t, folder, test.want)
		})
	}
}

func TestAFullDiskLeavesAGap(t *testing.T) {
	folder := t.TempDir()
	s := newRecording(t, folder, roomy, 0, asItIs)
	ensure(s.flush(1))
	ensure(s.current.logs[north].file.Close())
	s.current.logs[north].file = succeed(os.OpenFile("/dev/full", os.O_WRONLY, 0))
	s.setMappings(2, nil)
	if err := s.flush(3); err == nil || !strings.Contains(err.Error(), "no space left") {
		t.Fatalf("got %v", err)
	}
	ensure(s.flush(5))
	wantVerdicts(t, folder, map[int]string{1: "ok", 2: "unknown", 4: "unknown", 5: "lost"})
}

func TestOldSegmentsAreDropped(t *testing.T) {
	byAge := t.TempDir()
	s := newRecording(t, byAge, Limits{Age: 80 * time.Minute, Size: roomy.Size}, 0, asItIs)
	for at := range 200 {
		ensure(s.flush(at))
	}
	wantVerdicts(t, byAge, map[int]string{95: "outside", 119: "ok", 199: "ok"})

}

// noise is what no compression makes much smaller than half.
func noise(seed, bytes int) string {
	random := make([]byte, bytes/2)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(random)
	return hex.EncodeToString(random)
}

func TestAStormGivesUpItsMiddleAndSaysSo(t *testing.T) {
	const limit = 256 << 10
	folder := t.TempDir()
	s := newRecording(t, folder, Limits{Age: roomy.Age, Size: limit}, -3000, asItIs)
	var dropped []Dropped
	s.dropped = func(d Dropped) { dropped = append(dropped, d) }
	for at := range 200 {
		s.setMappings(at, map[string]string{"10.9.9.9": noise(at, 8000)})
		ensure(s.flush(at))
	}
	wantVerdicts(t, folder, map[int]string{-2000: "ok", 1: "lost", 100: "unknown", 190: "lost"})
	if size := bytesIn(folder); size > limit || size < limit/2 {
		t.Errorf("the recording takes %d bytes", size)
	}
	if len(dropped) == 0 {
		t.Fatal("nothing was said to be dropped")
	}
	last, extent := dropped[len(dropped)-1], s.Extent()
	if last.Reason != SizeLimit || !extent.Start.Equal(minute(-3000)) || !extent.Unbroken.Equal(last.Span.Until) {
		t.Errorf("dropped %+v, which leaves %+v", last, extent)
	}
	if reach := succeed(succeed(OpenRecording(folder)).Reach()); !strings.Contains(reach, ", but for 2h") {
		t.Errorf("it is said to cover %s", reach)
	}
}

func TestRefusals(t *testing.T) {
	held, newer := t.TempDir(), t.TempDir()
	newRecording(t, held, roomy, 0, asItIs)
	ensure(os.WriteFile(filepath.Join(newer, manifestFile), []byte(`{"version":3}`), 0o600))
	file := filepath.Join(newer, manifestFile)
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"already recording":                    failure(NewRecorder(held, roomy)),
		"version 3 recording":                  failure(NewRecorder(newer, roomy)),
		"upgrade ovnsight":                     failure(OpenRecording(newer)),
		"is not a recording":                   failure(OpenRecording(t.TempDir())),
		"open a snapshot with --from":          failure(OpenRecording(file)),
		"open a recording with --history":      failure(OpenSnapshot(held)),
		"is not an ovnsight snapshot":          failure(OpenSnapshot(file)),
		"is there already, and is not a snaps": CheckSnapshotPath(file),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAStuckDiskCostsOnlyTheTimes(t *testing.T) {
	folder := t.TempDir()
	s := newRecording(t, folder, roomy, 0, asItIs)
	s.setMappings(1, nil)
	for range longestQueue {
		s.tape.South(row.Update{Link: live}, minute(2))
	}
	if len(s.tape.queue) > 3 {
		t.Errorf("%d updates wait", len(s.tape.queue))
	}
	ensure(s.flush(3))
	wantVerdicts(t, folder, map[int]string{0: "ok", 2: "unknown", 3: "lost"})
}

func TestADirectoryIsKeptAsItsChanges(t *testing.T) {
	old := api.Directory{Networks: []api.Network{{ID: "a"}, {ID: "b"}, {ID: "c"}}, Projects: []api.Project{{ID: "p"}}}
	next := api.Directory{Networks: []api.Network{{ID: "a"}, {ID: "c", Name: "renamed"}, {ID: "d"}}, Projects: old.Projects}
	changed, dropped := directoryChanges(old, next)
	if got := patchDirectory(old, changed, dropped); len(changed.Networks) != 2 || changed.Projects != nil || !reflect.DeepEqual(got, next) {
		t.Errorf("%+v less %v gave %+v", changed, dropped, got)
	}
}
