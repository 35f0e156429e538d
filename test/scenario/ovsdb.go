package scenario

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
)

// Row is an OVSDB row in the protocol's own notation.
type Row map[string]json.RawMessage

// North returns a table of the northbound database.
func (c *Cloud) North(table string) []Row { return c.table(c.nb, "OVN_Northbound", table) }

// South returns a table of the southbound database.
func (c *Cloud) South(table string) []Row { return c.table(c.sb, "OVN_Southbound", table) }

func (c *Cloud) table(remote, database, table string) []Row {
	c.t.Helper()
	return c.transact(remote, database, fmt.Sprintf(`{"op": "select", "table": %q, "where": []}`, table))
}

// WriteNorth runs operations, separated by commas, on the northbound database, as ovn-nbctl would.
func (c *Cloud) WriteNorth(operations string) {
	c.t.Helper()
	c.transact(c.nb, "OVN_Northbound", operations)
}

func (c *Cloud) transact(remote, database, operations string) []Row {
	c.t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(remote, "tcp:"))
	if err != nil {
		c.t.Fatal(err)
	}
	defer connection.Close()
	fmt.Fprintf(connection, `{"id": 1, "method": "transact", "params": [%q, %s]}`, database, operations)
	var reply struct {
		Result []struct {
			Rows           []Row
			Error, Details string
		}
	}
	if err := json.NewDecoder(connection).Decode(&reply); err != nil || len(reply.Result) == 0 {
		c.t.Fatalf("%s: no result: %v", operations, err)
	}
	for _, result := range reply.Result {
		if result.Error != "" {
			c.t.Fatalf("%s: %s: %s", operations, result.Error, result.Details)
		}
	}
	return reply.Result[0].Rows
}

// tagged splits ["set", [...]], ["map", [...]] and ["uuid", "..."]. The tag of a bare atom is empty.
func tagged(value json.RawMessage) (string, json.RawMessage) {
	var pair []json.RawMessage
	if json.Unmarshal(value, &pair) != nil || len(pair) != 2 {
		return "", value
	}
	return strings.Trim(string(pair[0]), `"`), pair[1]
}

func atom(value json.RawMessage) string {
	_, value = tagged(value)
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// Set returns a column's values as text: strings, numbers or UUIDs.
func (r Row) Set(column string) []string {
	tag, content := tagged(r[column])
	elements := []json.RawMessage{content}
	if tag == "set" {
		elements = nil
		_ = json.Unmarshal(content, &elements)
	}
	values := make([]string, len(elements))
	for i, element := range elements {
		values[i] = atom(element)
	}
	return values
}

// Text returns a column of at most one value; "_uuid" is one.
func (r Row) Text(column string) string { return strings.Join(r.Set(column), ",") }

// Map returns a map column.
func (r Row) Map(column string) map[string]string {
	_, content := tagged(r[column])
	var pairs [][2]json.RawMessage
	_ = json.Unmarshal(content, &pairs)
	entries := map[string]string{}
	for _, pair := range pairs {
		entries[atom(pair[0])] = atom(pair[1])
	}
	return entries
}
