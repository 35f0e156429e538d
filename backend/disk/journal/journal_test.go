package journal_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"ovnsight/backend/disk/journal"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
)

func sample(t *testing.T) []byte {
	t.Helper()
	content, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func holding(t *testing.T, content []byte) *journal.Journal {
	t.Helper()
	j := journal.In(t.TempDir())
	if err := os.WriteFile(j.Path(), content, 0o600); err != nil {
		t.Fatal(err)
	}
	return j
}

func read(t *testing.T, j *journal.Journal) []plan.Record {
	t.Helper()
	records, err := j.Read()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func finish(j *journal.Journal, record plan.Record) error {
	entry := j.Begin(record.ID)
	defer entry.Close()
	return entry.Save(record)
}

// The sample was written by the first release, and must open whole for ever.
func TestVersion1OpensWhole(t *testing.T) {
	records := read(t, holding(t, sample(t)))
	if len(records) != 2 || records[0].Outcome != plan.Unfinished || records[1].Outcome != plan.Done {
		t.Fatalf("the records are %+v", records)
	}
	var stored struct{ Record map[string]any }
	var reread map[string]any
	encoded, _ := json.Marshal(records[1])
	if err := errors.Join(json.Unmarshal(bytes.Split(sample(t), []byte("\n"))[1], &stored), json.Unmarshal(encoded, &reread)); err != nil {
		t.Fatal(err)
	}
	for field, value := range stored.Record {
		if !reflect.DeepEqual(reread[field], value) {
			t.Errorf("%s is %v, want %v", field, reread[field], value)
		}
	}
	for _, request := range append(records[1].Undo, records[1].Resume...) {
		if catalog.Lookup(request.Edit) == nil {
			t.Errorf("the edit %q is gone", request.Edit)
		}
	}
}

func TestAJournalSavedByAnEditorReadsTheSame(t *testing.T) {
	saved := append([]byte("\ufeff"), bytes.ReplaceAll(sample(t), []byte("\n"), []byte("\r\n\r\n"))...)
	if have, want := read(t, holding(t, saved)), read(t, holding(t, sample(t))); !reflect.DeepEqual(have, want) {
		t.Errorf("have %+v, want %+v", have, want)
	}
}

func TestALineThatCannotBeReadCostsNoOther(t *testing.T) {
	for line, says := range map[string]string{
		`{"version":1,"record":{"id":"cut`:     "line 4 is cut off",
		`{"version":3,"record":["new shape"]}`: "line 4 was written by a newer ovnsight",
	} {
		j := holding(t, append(sample(t), line...))
		if err := finish(j, plan.Record{ID: "next", Outcome: plan.Done}); err != nil {
			t.Fatal(err)
		}
		if records, err := j.Read(); len(records) != 3 || records[0].ID != "next" || err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%d records, %v", len(records), err)
		}
	}
}

func TestARecordRunsOnlyWhileItsLockIsHeld(t *testing.T) {
	j := journal.In(t.TempDir())
	entry := j.Begin("a")
	if err := entry.Save(plan.Record{ID: "a", Outcome: plan.Running}); err != nil {
		t.Fatal(err)
	}
	held := read(t, j)[0].Outcome
	entry.Close()
	if released := read(t, j)[0].Outcome; held != plan.Running || released != plan.Unfinished {
		t.Errorf("it is %s, then %s", held, released)
	}
	if info, err := os.Stat(j.Path()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v %v", info, err)
	}
}

func TestWritersDoNotMixTheirLines(t *testing.T) {
	j := journal.In(t.TempDir())
	var writers sync.WaitGroup
	for _, id := range strings.Split("abcdefgh", "") {
		writers.Go(func() {
			if err := finish(j, plan.Record{ID: id, Title: strings.Repeat(id, 1<<18), Outcome: plan.Done}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if records := read(t, j); len(records) != 8 {
		t.Errorf("%d records, want 8", len(records))
	}
}
