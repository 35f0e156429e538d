package ovn

import (
	"errors"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

func TestASessionIsWrittenOnlyAsItWasRead(t *testing.T) {
	t.Parallel()
	server := ovsdbtest.Empty(t, ovsdbtest.CaseSchema(t, "sb"))
	server.Transact(t, `
	{"op":"insert","table":"BFD","row":{"logical_port":"a","dst_ip":"peer","src_port":49152,"status":"up"}},
	{"op":"insert","table":"BFD","row":{"logical_port":"b","dst_ip":"peer","src_port":49153,"status":"up"}}`)
	south := watchLoaded(t, South, server.Remote())
	read := func() *row.Session {
		return find(t, south.synced().Sessions, func(session *row.Session) bool { return session.Port == "a" })
	}
	write := func(change row.SetSession) error {
		return south.Writer("alice").Write(t.Context(), "for a test", change)
	}

	first := read()
	must(t, write(row.SetSession{Row: first, Status: row.StatusInit}))
	second := read()
	if second.Status != "init" || second.SourcePort != 49152 {
		t.Fatalf("got %+v", second)
	}
	must(t, write(row.SetSession{Row: second, Status: row.StatusInit, SourcePort: 60000}))
	third := read()
	for name, refused := range map[string]row.SetSession{
		"an old status":      {Row: first, Status: row.StatusDown},
		"an old source port": {Row: second, Status: row.StatusDown},
		"a port in use":      {Row: third, Status: row.StatusDown, SourcePort: 49153},
	} {
		if err := write(refused); !errors.Is(err, ErrChanged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if last := read(); last.Status != "init" || last.SourcePort != 60000 {
		t.Errorf("got %+v", last)
	}
}

func TestASouthboundRehearsalFindsAReadOnlyListener(t *testing.T) {
	t.Parallel()
	server, readOnly := ovsdbtest.ServeReadOnly(t, ovsdbtest.CaseFile("healthy", "sb"))
	must(t, watchLoaded(t, South, server.Remote()).Writer("alice").Rehearse(t.Context()))
	if err := watchLoaded(t, South, readOnly).Writer("alice").Rehearse(t.Context()); !errors.Is(err, ErrNoWrites) {
		t.Errorf("got %v", err)
	}
}

func TestAdvancingTheSequenceAddsOne(t *testing.T) {
	t.Parallel()
	server := emptyNorth(t)
	server.Transact(t, `{"op":"insert","table":"NB_Global","row":{"nb_cfg":7}}`)
	north := watchLoaded(t, North, server.Remote())
	must(t, north.Writer("alice").Write(t.Context(), "for a test", row.AdvanceSequence{}))
	if sequence := anyRow(t, north.synced().Global).Sequence; sequence != 8 {
		t.Errorf("nb_cfg is %d", sequence)
	}
}
