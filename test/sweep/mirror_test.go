package sweep

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// atom is one OVSDB value, as JSON: "text", 5, true or ["uuid","..."].
type atom string

func textAtom(text string) atom {
	encoded, _ := json.Marshal(text) // a string always encodes
	return atom(encoded)
}

func refAtom(uuid string) atom { return atom(`["uuid","` + uuid + `"]`) }

// text returns a string's content, a reference's UUID, or any other atom as it is.
func (a atom) text() string {
	if uuid, is := strings.CutPrefix(string(a), `["uuid","`); is {
		return strings.TrimSuffix(uuid, `"]`)
	}
	if text, err := strconv.Unquote(string(a)); err == nil {
		return text
	}
	return string(a)
}

// datum is a column's value: a set, in which a single value counts as one element, or a map.
type datum struct {
	keys, values []atom
	isMap        bool
}

func setOf(atoms ...atom) datum { return datum{keys: atoms} }

func (d *datum) UnmarshalJSON(encoded []byte) error {
	var pairs [][2]json.RawMessage
	var elements []json.RawMessage
	var err error
	if rest, is := bytes.CutPrefix(encoded, []byte(`["map",`)); is {
		d.isMap, err = true, json.Unmarshal(rest[:len(rest)-1], &pairs)
	} else if rest, is := bytes.CutPrefix(encoded, []byte(`["set",`)); is {
		err = json.Unmarshal(rest[:len(rest)-1], &elements)
	} else {
		elements = append(elements, encoded)
	}
	for _, pair := range pairs {
		d.keys, d.values = append(d.keys, atom(pair[0])), append(d.values, atom(pair[1]))
	}
	for _, element := range elements {
		d.keys = append(d.keys, atom(element))
	}
	return err
}

func (d datum) MarshalJSON() ([]byte, error) {
	kind, words := "set", make([]string, len(d.keys))
	for i, key := range d.keys {
		words[i] = string(key)
		if d.isMap {
			words[i] = "[" + string(key) + "," + string(d.values[i]) + "]"
		}
	}
	if d.isMap {
		kind = "map"
	}
	return []byte(`["` + kind + `",[` + strings.Join(words, ",") + "]]"), nil
}

func (d datum) equal(other datum) bool {
	return slices.Equal(d.keys, other.keys) && slices.Equal(d.values, other.values)
}

// text returns the first element, or "".
func (d datum) text() string {
	if len(d.keys) == 0 {
		return ""
	}
	return d.keys[0].text()
}

func (d datum) get(key string) string {
	if i := slices.Index(d.keys, textAtom(key)); i >= 0 {
		return d.values[i].text()
	}
	return ""
}

func (d datum) without(key atom) datum {
	if i := slices.Index(d.keys, key); i >= 0 {
		d.keys = slices.Delete(slices.Clone(d.keys), i, i+1)
		if d.isMap {
			d.values = slices.Delete(slices.Clone(d.values), i, i+1)
		}
	}
	return d
}

// with adds an element, or sets a key of a map.
func (d datum) with(key, value atom) datum {
	d = d.without(key)
	d.keys = append(slices.Clone(d.keys), key)
	if d.isMap {
		d.values = append(slices.Clone(d.values), value)
	}
	return d
}

type (
	// columns is a row. It is replaced, never changed.
	columns map[string]datum
	// table holds rows by UUID.
	table map[string]columns
	// database holds tables by name.
	database map[string]table
)

func (d database) clone() database {
	copied := database{}
	for name, rows := range d {
		copied[name] = maps.Clone(rows)
	}
	return copied
}

// operation is one step of a transaction.
type operation struct {
	Op, Table, UUID string
	Row             columns
}

func (o operation) MarshalJSON() ([]byte, error) {
	where := fmt.Sprintf(`"where":[["_uuid","==",%s]]`, refAtom(o.UUID))
	row, err := json.Marshal(o.Row)
	switch {
	case o.Op == "delete":
	case o.Op == "update":
		where += `,"row":` + string(row)
	case o.UUID == "":
		where = `"row":` + string(row)
	default:
		where = fmt.Sprintf(`"uuid":%q,"row":%s`, o.UUID, row)
	}
	return fmt.Appendf(nil, `{"op":%q,"table":%q,%s}`, o.Op, o.Table, where), err
}

func update(table, uuid, column string, value datum) operation {
	return operation{Op: "update", Table: table, UUID: uuid, Row: columns{column: value}}
}

// restoring returns the operations that make a database what it was. Deleted rows get their UUIDs back.
func restoring(now, was database) (operations []operation) {
	for name, rows := range was {
		for uuid, row := range rows {
			current, exists := now[name][uuid]
			changed := maps.Clone(row)
			maps.DeleteFunc(changed, func(column string, value datum) bool {
				return exists && (value.equal(current[column]) || isCounter(name, column))
			})
			switch {
			case !exists:
				operations = append(operations, operation{Op: "insert", Table: name, UUID: uuid, Row: row})
			case len(changed) > 0:
				operations = append(operations, operation{Op: "update", Table: name, UUID: uuid, Row: changed})
			}
		}
	}
	return operations
}

// isCounter reports whether a column is nb_cfg or one of its kin, by which the sweep waits for northd.
func isCounter(table, column string) bool {
	return table == "NB_Global" && strings.Contains(column, "_cfg")
}

// mirror is a copy of some tables of a server, with every column. It shares no code with the client under test.
type mirror struct {
	t        *testing.T
	name     string
	conn     net.Conn
	messages *json.Decoder
	tables   database
}

type message struct {
	ID            json.RawMessage
	Method        string
	Params        []json.RawMessage
	Result, Error json.RawMessage
}

func newMirror(t *testing.T, remote, name string, tables []string) *mirror {
	network, address, _ := strings.Cut(remote, ":")
	conn, err := net.Dial(network, address)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	m := &mirror{t: t, name: name, conn: conn, messages: json.NewDecoder(conn), tables: database{}}
	requests := map[string]struct{}{}
	for _, name := range tables {
		requests[name], m.tables[name] = struct{}{}, table{}
	}
	m.apply(m.call("monitor", name, nil, requests))
	return m
}

func (m *mirror) call(method string, params ...any) json.RawMessage {
	must(m.t, json.NewEncoder(m.conn).Encode(map[string]any{"id": 1, "method": method, "params": params}))
	for {
		if reply := m.read(); reply.Method == "" && string(reply.ID) == "1" {
			if string(reply.Error) != "null" {
				m.t.Fatalf("%s %s: %s", m.name, method, reply.Error)
			}
			return reply.Result
		}
	}
}

func (m *mirror) read() (next message) {
	_ = m.conn.SetDeadline(time.Now().Add(time.Minute))
	if err := m.messages.Decode(&next); err != nil {
		m.t.Fatalf("waiting for %s: %v", m.name, err)
	}
	switch next.Method {
	case "update":
		m.apply(next.Params[1])
	case "echo":
		_, err := m.conn.Write([]byte(`{"id":"echo","result":[],"error":null}`))
		must(m.t, err)
	}
	return next
}

func (m *mirror) apply(encoded json.RawMessage) {
	var updates map[string]map[string]struct{ New columns }
	must(m.t, json.Unmarshal(encoded, &updates))
	for name, rows := range updates {
		for uuid, row := range rows {
			delete(row.New, "_version")
			m.tables[name][uuid] = row.New
			if row.New == nil {
				delete(m.tables[name], uuid)
			}
		}
	}
}

// wake makes read return. It is for another goroutine.
func (m *mirror) wake() { _, _ = m.conn.Write([]byte(`{"id":2,"method":"echo","params":[]}`)) }

// catchUp relies on the server sending what its monitors have pending before it reads another request.
func (m *mirror) catchUp() { m.call("echo", "") }

// transact returns the server's reason if it refuses.
func (m *mirror) transact(operations []operation) error {
	params := []any{m.name}
	for _, step := range operations {
		params = append(params, step)
	}
	var results []struct{ Error, Details string }
	must(m.t, json.Unmarshal(m.call("transact", params...), &results))
	m.catchUp()
	for _, result := range results {
		if result.Error != "" {
			return fmt.Errorf("%s: %s", result.Error, result.Details)
		}
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sorted[Map ~map[string]Value, Value any](m Map) []string { return slices.Sorted(maps.Keys(m)) }
