package ovsdbtest

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const remotesSchema = `{"name": "Remotes", "version": "1.0.0", "tables": {
	"Root": {"isRoot": true, "columns": {"remotes": {"type": {"key": {"type": "uuid", "refTable": "Remote"}, "min": 0, "max": "unlimited"}}}},
	"Remote": {"columns": {"target": {"type": "string"}, "read_only": {"type": "boolean"}}}}}`

// ServeReadOnly is Serve, and also returns a second remote of the server on which it takes no writes.
func ServeReadOnly(t testing.TB, dbFile string) (server *Server, readOnly string) {
	t.Helper()
	schema := filepath.Join(t.TempDir(), "remotes.ovsschema")
	must(t, os.WriteFile(schema, []byte(remotesSchema), 0o600))
	s := Serve(t, dbFile, EmptyFile(t, schema), "--remote=db:Remotes,Root,remotes")
	socket := s.path("ro.sock")
	s.Transact(t, fmt.Sprintf(`["Remotes",
		{"op": "insert", "table": "Remote", "uuid-name": "r", "row": {"target": "punix:%s", "read_only": true}},
		{"op": "insert", "table": "Root", "row": {"remotes": ["named-uuid", "r"]}}]`, socket))
	s.await("open its read-only remote", func() bool { return accepts(socket) })
	return s, "unix:" + socket
}

// Dump saves a database that is served on a tcp: remote, such as the demo's, as a file for a real server.
func Dump(t testing.TB, remote, database string) string {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(remote, "tcp:"))
	must(t, err)
	client := &Client{Patience: patience, conn: conn, replies: json.NewDecoder(conn)}
	defer client.Close()
	var schema struct{ Result json.RawMessage }
	fmt.Fprintf(conn, `{"id": 0, "method": "get_schema", "params": [%q]}`, database)
	must(t, client.replies.Decode(&schema))
	schemaFile := filepath.Join(t.TempDir(), "dump.ovsschema")
	must(t, os.WriteFile(schemaFile, schema.Result, 0o600))
	var declared struct{ Tables map[string]json.RawMessage }
	must(t, json.Unmarshal(schema.Result, &declared))

	var inserts []string
	for table := range declared.Tables {
		selected, err := client.Transact(database, fmt.Sprintf(`{"op": "select", "table": %q, "where": []}`, table))
		must(t, err)
		var results []struct{ Rows []map[string]json.RawMessage }
		must(t, json.Unmarshal(selected, &results))
		for _, row := range results[0].Rows {
			var id [2]string
			must(t, json.Unmarshal(row["_uuid"], &id))
			delete(row, "_uuid")
			inserts = append(inserts, fmt.Sprintf(`{"op": "insert", "table": %q, "uuid": %q, "row": %s}`, table, id[1], marshal(t, row)))
		}
	}
	s := Empty(t, schemaFile)
	s.Transact(t, strings.Join(inserts, ","))
	s.Stop()
	return s.File()
}
