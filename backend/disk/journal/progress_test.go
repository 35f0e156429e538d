package journal_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend/disk/journal"
	"ovnsight/backend/model/plan"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// killedAfter saves a plan of ten steps as it gets through some of them, and returns its last state.
func killedAfter(t *testing.T, j *journal.Journal, id string, steps int) plan.Record {
	t.Helper()
	record := plan.Record{ID: id, Title: "edit " + id, Outcome: plan.Running, Steps: make([]plan.StepRecord, 10)}
	entry := j.Begin(id)
	defer entry.Close()
	check(t, entry.Save(record))
	for i := range steps {
		record.Steps, record.Kept = slices.Clone(record.Steps), append(record.Kept, fmt.Sprint("10.0.0.", i))
		record.Steps[i] = plan.StepRecord{State: plan.StepDone, RequestID: fmt.Sprint("req-", i)}
		record.Undo = append([]plan.Request{plan.Ask(plan.PoolDelete).With(plan.FieldPool, fmt.Sprint(i))}, record.Undo...)
		check(t, entry.Save(record))
	}
	record.Outcome = plan.Unfinished
	return record
}

func ids(records []plan.Record) (ids string) {
	for _, record := range records {
		ids += record.ID
	}
	return ids
}

func TestAKilledPlanReadsBackAsFarAsItGot(t *testing.T) {
	j := journal.In(t.TempDir())
	want := killedAfter(t, j, "a", 4)
	if have := read(t, j)[0]; !reflect.DeepEqual(have, want) {
		t.Errorf("have %+v, want %+v", have, want)
	}
}

// The sample holds a finished edit and a killed one, and must open whole for ever.
func TestVersion2OpensWhole(t *testing.T) {
	content, err := os.ReadFile("testdata/version2.jsonl")
	check(t, err)
	records := read(t, holding(t, content))
	if len(records) != 2 || records[0].Outcome != plan.Unfinished || records[1].Outcome != plan.Done {
		t.Fatalf("the records are %+v", records)
	}
	killed, err := json.Marshal(records[0])
	check(t, err)
	var last struct {
		Progress struct{ Steps map[int]json.RawMessage }
	}
	lines := bytes.Split(bytes.TrimSpace(content), []byte("\n"))
	check(t, json.Unmarshal(lines[len(lines)-1], &last))
	for _, step := range last.Progress.Steps {
		if !bytes.Contains(killed, step) {
			t.Errorf("the record lacks %s", step)
		}
	}
	if len(last.Progress.Steps) == 0 || records[0].Steps[0].State != plan.StepDone {
		t.Errorf("its progress was not read: %+v", records[0].Steps)
	}
}

func TestFindingKilledPlansReadsOnlyTheirLines(t *testing.T) {
	allocations := func(copies int) float64 {
		finished, _, _ := bytes.Cut(sample(t)[bytes.IndexByte(sample(t), '\n')+1:], []byte("\n"))
		j := holding(t, bytes.Repeat(append(finished, '\n'), copies))
		killedAfter(t, j, "a", 2)
		return testing.AllocsPerRun(1, func() {
			if found := ids(j.Unfinished()); found != "a" {
				t.Errorf("found %q", found)
			}
		})
	}
	if short, long := allocations(1), allocations(500); long > 2*short {
		t.Errorf("%v allocations beside 1 record, and %v beside 500", short, long)
	}
}

func TestMarkersFollowTheJournal(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*journal.Journal) error
		want   string
	}{
		"it is recovered": {func(j *journal.Journal) error { return j.MarkRecovered("a") }, ""},
		"it is emptied":   {func(j *journal.Journal) error { return os.WriteFile(j.Path(), nil, 0o600) }, ""},
		"an editor saves it": {func(j *journal.Journal) error {
			content, _ := os.ReadFile(j.Path())
			return os.WriteFile(j.Path(), []byte("\ufeff"+strings.ReplaceAll(string(content), "\n", "\r\n")), 0o600)
		}, "a"},
		"the first release left the marker": {func(j *journal.Journal) error {
			return os.WriteFile(filepath.Join(filepath.Dir(j.Path()), "running", "a.lock"), nil, 0o600)
		}, "a"},
	} {
		j := journal.In(t.TempDir())
		killedAfter(t, j, "a", 1)
		check(t, finish(j, plan.Record{ID: "b", Outcome: plan.Done}))
		check(t, c.change(j))
		first, second := ids(j.Unfinished()), j.Unfinished()
		markers, err := os.ReadDir(filepath.Join(filepath.Dir(j.Path()), "running"))
		check(t, err)
		// Only a record's first line, to which a mended marker points, shows no progress.
		if first != c.want || ids(second) != c.want || len(markers) != len(c.want) || (len(second) > 0 && len(second[0].Kept) > 0) {
			t.Errorf("%s: found %q, then %+v, with %d markers", name, first, second, len(markers))
		}
	}
}
