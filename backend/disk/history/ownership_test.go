package history

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func plant(path string) {
	ensure(os.MkdirAll(filepath.Dir(path), 0o700))
	ensure(os.WriteFile(path, []byte("OVSDB JSON the user's"), 0o600))
}

func TestTheRecorderRemovesOnlyWhatItWrote(t *testing.T) {
	folder, elsewhere := t.TempDir(), t.TempDir()
	first := minute(0).UTC().Format(segmentLayout) + "-1"
	theirs := []string{
		"draft/notes.txt", "draft/nb.db", "notes.txt", draftPrefix + "1/notes.txt",
		"20010101T000000.000Z/nb.db", "20010101T000000.000Z/sb.db", "29990101T000000.000Z/nb.db",
		"20010101T000000.000Z-7/nb.db.zst", "20010101T000000.000Z-7/events.zst",
	}
	for _, name := range theirs {
		plant(filepath.Join(folder, name))
	}
	killed := filepath.Join(folder, draftPrefix+"2")
	plant(filepath.Join(killed, "nb.db"))
	other := newRecording(t, elsewhere, roomy, -500, asItIs)
	ensure(os.Symlink(filepath.Join(elsewhere, other.current.name), filepath.Join(folder, other.current.name)))

	s := newRecording(t, folder, Limits{Age: 80 * time.Minute, Size: roomy.Size}, 0, asItIs)
	theirs = append(theirs, first+"/notes.txt")
	plant(filepath.Join(folder, first, "notes.txt"))
	for at := range 200 {
		ensure(s.flush(at))
	}
	for _, name := range theirs {
		if content, err := os.ReadFile(filepath.Join(folder, name)); string(content) != "OVSDB JSON the user's" {
			t.Errorf("%s holds %q: %v", name, content, err)
		}
	}
	if left := succeed(os.ReadDir(filepath.Join(folder, first))); len(left) != 1 {
		t.Errorf("the first segment still holds %v", left)
	}
	if _, err := os.Stat(killed); err == nil {
		t.Error("a killed recorder's draft stayed")
	}
	wantVerdicts(t, folder, map[int]string{0: "outside", 199: "ok", 200: "outside"})
	wantVerdicts(t, elsewhere, map[int]string{-500: "ok"})
}

func TestAnotherFileOfTheManifestsNameIsNotReplaced(t *testing.T) {
	folder := t.TempDir()
	ensure(os.WriteFile(filepath.Join(folder, manifestFile), []byte(`{"version":1,"contexts":{}}`), 0o600))
	if _, err := NewRecorder(folder, roomy); err == nil || !strings.Contains(err.Error(), "no recorder wrote") {
		t.Errorf("got %v", err)
	}
}

func bytesIn(folder string) (size int64) {
	ensure(filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			size += succeed(entry.Info()).Size()
		}
		return err
	}))
	return size
}

func TestTheRecorderLeavesAReserve(t *testing.T) {
	const size = 1 << 20
	folder := t.TempDir()
	s := newRecording(t, folder, Limits{Age: roomy.Age, Size: size + size/8}, 0, asItIs)
	var others int64
	var dropped []Dropped
	s.space = func(string) (diskSpace, error) { return diskSpace{size, size - others - bytesIn(folder)}, nil }
	s.dropped = func(d Dropped) { dropped = append(dropped, d) }
	for at := range 100 {
		s.setMappings(at, map[string]string{"10.9.9.9": noise(at, 40_000)})
		ensure(s.flush(at))
		if space := succeed(s.space(folder)); space.free < size/4 {
			t.Fatalf("at minute %d only %d bytes are free", at, space.free)
		}
	}
	if len(dropped) == 0 || dropped[0].Reason != DiskReserve {
		t.Fatalf("dropped %+v", dropped)
	}
	wantVerdicts(t, folder, map[int]string{50: "unknown", 99: "lost"})

	others = size * 3 / 4
	for at := 100; at < 103; at++ {
		before := bytesIn(folder)
		s.setMappings(at, s.cloud.Shop().Mappings)
		if err := s.flush(at); err == nil || !strings.Contains(err.Error(), "nearly full") || bytesIn(folder) > before {
			t.Fatalf("on a disk that others filled, the recording went from %d to %d bytes: %v", before, bytesIn(folder), err)
		}
	}
	if left := ownSegments(folder); len(left) != 1 {
		t.Errorf("%d segments are left", len(left))
	}
	others = 0
	ensure(s.flush(105))
	wantVerdicts(t, folder, map[int]string{99: "lost", 101: "unknown", 105: "ok"})
}

func TestTheReserveFollowsTheDisk(t *testing.T) {
	for size, want := range map[int64]int64{64 << 20: 16 << 20, 2 << 30: 256 << 20, 10 << 30: 1 << 30, 1 << 40: 2 << 30} {
		if got := (diskSpace{size: size}).reserve(); got != want {
			t.Errorf("a disk of %d bytes has a reserve of %d, want %d", size, got, want)
		}
	}
	if space := succeed(spaceAt(t.TempDir())); space.free <= 0 || space.free > space.size {
		t.Errorf("this disk reads as %+v", space)
	}
}
