package ovn

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

func TestALoadDuringChangesEndsLikeTheServer(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	slow := ovsdbtest.NewProxy(t, nb.Remote())
	slow.Delay(4 * time.Millisecond)
	steady := watch(t, Config{Source: nb.Remote(), Parts: everyPart})
	steady.awaitCurrent()
	c := &churn{Rand: rand.New(rand.NewPCG(5, 6))}
	var late []*watcher
	for range 20 {
		w := watch(t, Config{Source: slow.Remote(), Parts: everyPart})
		late = append(late, w)
		for c.rows = steady.synced(); !w.lastLink().Current(w.config.parts()); c.rows = steady.state() {
			// An earlier one may have deleted a row that it refers to, which the server refuses.
			client, err := ovsdbtest.Dial(nb.Socket())
			must(t, err)
			_, _ = client.Transact(North.facts().schema, c.transaction())
			client.Close()
		}
	}
	for _, w := range late {
		assertSameRows(t, w.synced(), steady.synced())
	}
}

func TestCostlyRowsAreReadInPieces(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	var operations, ports []string
	for i := range rowsInAPiece + 100 {
		ports = append(ports, fmt.Sprintf(`["named-uuid","p%d"]`, i))
		operations = append(operations, fmt.Sprintf(`{"op":"insert","table":"Logical_Switch_Port","uuid-name":"p%d",`+
			`"row":{"name":"p%[1]d","external_ids":["map",[["neutron:port_name","vm%[1]d"]]]}}`, i))
	}
	nb.Transact(t, strings.Join(operations, ",")+`,{"op":"insert","table":"Logical_Switch","row":{"ports":["set",[`+strings.Join(ports, ",")+`]]}}`)
	w := watch(t, Config{Source: nb.Remote(), Parts: row.PartNames})
	w.awaitCurrent()
	fromFile := watch(t, Config{Source: nb.File(), Parts: row.PartNames})
	assertSameRows(t, w.synced(), fromFile.synced())
	n, err := w.live()
	must(t, err)
	if len(n.readers) != 3 {
		t.Errorf("the ports and the rules came in %d pieces", len(n.readers))
	}
}

// The server gives equal monitors one copy of each change, and crashes if a later one tests a column that the copy lacks.
func TestANarrowMonitorBesideAWholeOneLeavesTheServerRunning(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	for _, parts := range []row.Part{row.PartSwitches, row.PartNames, row.PartsNorth | row.PartNames} {
		whole := watch(t, Config{Source: nb.Remote(), Parts: parts})
		whole.awaitCurrent()
		narrow := watch(t, Config{Source: nb.Remote(), Parts: parts, Narrow: true})
		narrow.awaitCurrent()
		nb.Transact(t, fmt.Sprintf(`{"op":"update","table":"Logical_Switch_Port","where":[],"row":{"external_ids":["map",[["k","%d"]]]}}`, parts))
		if countRows(narrow.synced()) >= countRows(whole.synced()) {
			t.Errorf("with parts %b, the narrow monitor got every row", parts)
		}
	}
}
