package journal

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"ovnsight/backend/model/plan"
)

const markerSuffix = ".lock"

// pointer is a marker's content: where its plan's first line is. It is only a hint, and the first release left it out.
type pointer struct {
	Version int   `json:"version"`
	Offset  int64 `json:"offset"`
}

func (j *Journal) markers() string { return filepath.Join(j.directory, "running") }

func (j *Journal) markerPath(id string) string {
	return filepath.Join(j.markers(), filepath.Base(id)+markerSuffix)
}

// mark locks a marker before it gives it its name, so that no reader takes it for a killed plan's.
func (j *Journal) mark(id string) (*os.File, error) {
	if err := os.MkdirAll(j.markers(), 0o700); err != nil {
		return nil, err
	}
	marker, err := os.CreateTemp(j.markers(), "new-")
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(marker.Fd()), syscall.LOCK_EX)
	if err == nil {
		err = os.Rename(marker.Name(), j.markerPath(id))
	}
	if err != nil {
		return nil, errors.Join(err, marker.Close(), os.Remove(marker.Name()))
	}
	return marker, nil
}

func (j *Journal) unmark(id string) { _ = os.Remove(j.markerPath(id)) }

func point(marker io.Writer, offset int64) {
	_ = json.NewEncoder(marker).Encode(pointer{Version, offset})
}

func (j *Journal) running(id string) bool {
	marker, err := os.Open(j.markerPath(id))
	if err != nil {
		return false
	}
	defer func() { _ = marker.Close() }()
	return errors.Is(syscall.Flock(int(marker.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// abandoned lists the ids of the markers that no process holds.
func (j *Journal) abandoned() []string {
	var ids []string
	files, _ := os.ReadDir(j.markers())
	for _, file := range files {
		if id, marker := strings.CutSuffix(file.Name(), markerSuffix); marker && !j.running(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Unfinished returns the plans that were killed, as they were when they began, newest first. It reads one line for
// each, and the whole journal only once for a marker that does not point at its line.
func (j *Journal) Unfinished() []plan.Record {
	var records []plan.Record
	for _, id := range j.abandoned() {
		record := j.marked(id)
		if record == nil {
			all, _ := j.Read()
			return slices.DeleteFunc(all, func(record plan.Record) bool { return record.Outcome != plan.Unfinished })
		}
		record.Outcome = plan.Unfinished
		records = append(records, *record)
	}
	slices.SortFunc(records, func(a, b plan.Record) int { return b.Started.Compare(a.Started) })
	return records
}

// marked returns the record that a marker points at, or nil.
func (j *Journal) marked(id string) *plan.Record {
	var at pointer
	content, err := os.ReadFile(j.markerPath(id))
	if err != nil || json.Unmarshal(content, &at) != nil {
		return nil
	}
	file, err := os.Open(j.Path())
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	var first line
	if json.NewDecoder(io.NewSectionReader(file, at.Offset, longestLine)).Decode(&first) != nil || first.Record == nil || first.Record.ID != id {
		return nil
	}
	return first.Record
}

// remark makes the markers agree with the whole journal, given where each unfinished plan's first line is.
func (j *Journal) remark(unfinished map[string]int64) {
	for _, id := range j.abandoned() {
		if _, due := unfinished[id]; !due {
			j.unmark(id)
		}
	}
	for id, offset := range unfinished {
		if j.marked(id) != nil || os.MkdirAll(j.markers(), 0o700) != nil {
			continue
		}
		if marker, err := os.OpenFile(j.markerPath(id), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600); err == nil {
			point(marker, offset)
			_ = marker.Close()
		}
	}
}
