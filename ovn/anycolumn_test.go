package ovn

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

// atomType and columnShape are a column's type, in the notation of RFC 7047, 3.2.
type atomType struct {
	Type, RefTable string
	Enum           json.RawMessage
	MinInteger     int
}

func (a *atomType) UnmarshalJSON(encoded []byte) error {
	if encoded[0] == '"' {
		return json.Unmarshal(encoded, &a.Type)
	}
	type plain atomType
	return json.Unmarshal(encoded, (*plain)(a))
}

type columnShape struct {
	Key   atomType
	Value *atomType
	Min   *int
	Max   json.RawMessage
}

func (c *columnShape) UnmarshalJSON(encoded []byte) error {
	if encoded[0] == '"' {
		return json.Unmarshal(encoded, &c.Key)
	}
	type plain columnShape
	return json.Unmarshal(encoded, (*plain)(c))
}

// columnChanger sets any column that a server's schema has, whether ovnsight reads it or not, to random values.
type columnChanger struct {
	*churn
	t      *testing.T
	client *ovsdbtest.Client
	db     Database
	schema struct {
		Tables map[string]struct {
			Columns map[string]struct{ Type columnShape }
		}
	}
}

func newColumnChanger(t *testing.T, db Database, server *ovsdbtest.Server) *columnChanger {
	t.Helper()
	client, err := ovsdbtest.Dial(server.Socket())
	must(t, err)
	t.Cleanup(client.Close)
	c := &columnChanger{churn: &churn{Rand: rand.New(rand.NewPCG(3, 4))}, t: t, client: client, db: db}
	must(t, json.Unmarshal([]byte(ovsdbtest.Run(t, "ovsdb-client", "get-schema", server.Remote(), db.facts().schema)), &c.schema))
	return c
}

func (c *columnChanger) rowsOf(table string) (references []string) {
	reply, err := c.client.Transact(c.db.facts().schema, fmt.Sprintf(`{"op":"select","table":%q,"where":[],"columns":["_uuid"]}`, table))
	must(c.t, err)
	var results []struct{ Rows []map[string]json.RawMessage }
	must(c.t, json.Unmarshal(reply, &results))
	for _, r := range results[0].Rows {
		references = append(references, string(r["_uuid"]))
	}
	slices.Sort(references)
	return references
}

// atoms lists the values to choose from. The strings include those that conditions and chosen keys look for.
func (c *columnChanger) atoms(a atomType) []string {
	c.serial++
	var enum []json.RawMessage
	var choices []string
	switch {
	case json.Unmarshal(a.Enum, &enum) == nil:
		must(c.t, json.Unmarshal(enum[1], &enum))
		for _, choice := range enum {
			choices = append(choices, string(choice))
		}
		return choices
	case a.Enum != nil:
		return []string{string(a.Enum)}
	case a.Type == "boolean":
		return []string{"true", "false"}
	case a.Type == "integer" || a.Type == "real":
		return []string{fmt.Sprint(a.MinInteger), fmt.Sprint(a.MinInteger + 1), fmt.Sprint(a.MinInteger + 2)}
	case a.Type == "uuid" && a.RefTable != "":
		return c.rowsOf(a.RefTable)
	case a.Type == "uuid":
		return []string{fmt.Sprintf(`["uuid","%s"]`, row.UUID{byte(c.serial)})}
	}
	return []string{
		`""`, `"unknown"`, `"virtual"`, `"chassisredirect"`, `"router-port"`, `"neutron:port_name"`, `"apply-after-lb"`,
		`"é\n\"\\"`, fmt.Sprintf(`"n%d"`, c.serial),
	}
}

func (c *columnChanger) value(shape columnShape) string {
	least, most := 1, 1
	if shape.Min != nil {
		least = *shape.Min
	}
	if shape.Max != nil && string(shape.Max) != "1" {
		most = 3
	}
	members := c.atoms(shape.Key)
	c.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	members = members[:min(len(members), least+c.IntN(most-least+1))]
	if shape.Value == nil {
		return `["set",[` + strings.Join(members, ",") + `]]`
	}
	var pairs []string
	if values := c.atoms(*shape.Value); len(values) > 0 {
		for _, key := range members {
			pairs = append(pairs, "["+key+","+pick(c.churn, values...)+"]")
		}
	}
	return `["map",[` + strings.Join(pairs, ",") + `]]`
}

// changeEveryColumn changes each column of a random row of a table, and returns how many changes the server took.
// It refuses those that break an index or a reference.
func (c *columnChanger) changeEveryColumn(table string) (taken int) {
	columns := c.schema.Tables[table].Columns
	for _, column := range slices.Sorted(maps.Keys(columns)) {
		rows := c.rowsOf(table)
		if len(rows) == 0 {
			break
		}
		operation := fmt.Sprintf(`{"op":"update","table":%q,"where":[["_uuid","==",%s]],"row":{%q:%s}}`,
			table, pick(c.churn, rows...), column, c.value(columns[column].Type))
		if _, err := c.client.Transact(c.db.facts().schema, operation); err == nil {
			taken++
		}
	}
	return taken
}

func TestAFileAgreesWithItsServerAfterChangesToAnyColumn(t *testing.T) {
	t.Parallel()
	for db, name := range map[Database]string{North: "nb", South: "sb"} {
		saved := ovsdbtest.CaseFile("security-groups", name)
		t.Run(name+", standalone", func(t *testing.T) {
			t.Parallel()
			changeAnyColumn(t, db, ovsdbtest.Serve(t, saved), func() {})
		})
		t.Run(name+", clustered", func(t *testing.T) {
			t.Parallel()
			cluster := ovsdbtest.NewCluster(t, saved)
			changeAnyColumn(t, db, cluster.Members[1], cluster.Settle)
		})
	}
}

// changeAnyColumn compares a server with its file, read whole and transaction by transaction, and with a recording of it.
func changeAnyColumn(t *testing.T, db Database, server *ovsdbtest.Server, settle func()) {
	t.Helper()
	parts := db.facts().parts
	w := watch(t, Config{Database: db, Source: server.Remote(), Parts: parts})
	w.awaitCurrent()
	changer, taken := newColumnChanger(t, db, server), 0
	for range 2 {
		// Children first, since a change of their parent's references deletes them.
		for _, table := range slices.Backward(newReplica(parts)) {
			taken += changer.changeEveryColumn(table.spec().name)
		}
		settle()
		served, file := w.synced(), ovsdbtest.ReadDatabase(t, server.File())
		whole, err := readLog(bytes.NewReader(file), db, parts)
		must(t, err)
		assertSameRows(t, whole.tables.export(), served)
		log := transactions(t, NewLog(db, parts), file)
		assertSameRows(t, sum(log), served)

		writer := NewLogWriter(db, parts)
		recording := writer.Begin(nil, "", log[0].At)
		for _, transaction := range log {
			recording = writer.Append(recording, &transaction.Changes, transaction.At, "")
		}
		assertSameRows(t, sum(transactions(t, NewLog(db, parts), recording)), served)
	}
	if taken < 100 {
		t.Errorf("the server took only %d changes", taken)
	}
}
