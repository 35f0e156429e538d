package ovn

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

const everyPart = ^row.Part(0)

func transactions(t *testing.T, log *Log, file []byte) (all []Transaction) {
	t.Helper()
	_, err := log.Read(bytes.NewReader(file), func(transaction Transaction) error {
		all = append(all, transaction)
		return nil
	})
	must(t, err)
	return all
}

func sum(transactions []Transaction) (state row.Changes) {
	for _, transaction := range transactions {
		apply(&state, transaction.Changes)
	}
	return state
}

func TestALogAddsUpToItsFileAndSurvivesRewriting(t *testing.T) {
	for db, name := range map[Database]string{North: "nb", South: "sb"} {
		file := ovsdbtest.ReadDatabase(t, ovsdbtest.CaseFile("night", name))
		whole, err := readLog(bytes.NewReader(file), db, db.facts().parts)
		must(t, err)
		original := transactions(t, NewLog(db, everyPart), file)
		assertSameRows(t, sum(original), whole.tables.export())

		writer := NewLogWriter(db, everyPart)
		copied := writer.Begin(nil, "7.11.0", original[0].At)
		for i, transaction := range original {
			copied = writer.Append(copied, &transaction.Changes, transaction.At, transaction.Comment)
			if i%10 == 0 || i == len(original)-1 {
				assertSameRows(t, sum(transactions(t, NewLog(db, everyPart), copied)), sum(original[:i+1]))
			}
		}
		assertContains(t, ovsdbtest.Run(t, "ovsdb-tool", "-mm", "show-log", writeFile(t, copied)), `"ovn-northd"`, "table BFD")

		log := NewLog(db, everyPart)
		transactions(t, log, copied)
		if next := transactions(t, log, writer.Begin(nil, "7.11.0", time.Now())); len(next) != 1 || countRows(next[0].Changes) != 0 {
			t.Errorf("a file that starts where the last ended gave %+v", next)
		}
	}
}

func TestALogTellsWhenAndWho(t *testing.T) {
	file := records("JSON", tinySchema,
		`{"_date":2000,`+setBalancer(`"name":"a"`)+`}`,
		`{`+setBalancer(`"name":"b"`)+`,"_comment":"someone","_date":1000}`)
	got := transactions(t, NewLog(North, everyPart), file)
	if len(got) != 2 || got[0].Comment != "" || got[1].Comment != "someone" || !got[1].At.Equal(time.UnixMilli(2000)) {
		t.Errorf("a clock that went back gave %+v", got)
	}
}

func TestARowThatLeavesAConditionIsDeleted(t *testing.T) {
	port := func(kind string) string { return `{"Logical_Switch_Port":{` + firstID + `:{"type":"` + kind + `"}}}` }
	got := transactions(t, NewLog(North, everyPart), records("JSON", tinySchema, port("localnet"), port("router")))
	if len(sum(got[:1]).PortDetails) != 1 || len(sum(got).PortDetails) != 0 || len(sum(got).SwitchPorts) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestARecordingWithoutATableHasNotLoadedItsPart(t *testing.T) {
	file := NewLogWriter(North, row.PartBalancers).Begin(nil, "", time.Now())
	if loaded := transactions(t, NewLog(North, everyPart), file)[0].Link.Loaded; loaded != row.PartBalancers {
		t.Errorf("loaded %b", loaded)
	}
}

// endless is a string that never closes. It counts what was asked of it.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += copy(p, bytes.Repeat([]byte("a"), len(p)))
	return len(p), nil
}

func TestAHugeValueIsRefusedWithoutBeingRead(t *testing.T) {
	rest, start := &endless{}, string(records("JSON", tinySchema))+"OVSDB JSON 1200000000 00\n"+`{"_comment":"`
	_, err := readLog(io.MultiReader(strings.NewReader(start), rest), North, row.PartsNorth)
	if err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") || rest.read > MaxValueSize+2*readBufferSize {
		t.Errorf("after %d bytes: %v", rest.read, err)
	}
}
