package ovsdbtest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ovnsight/test/repo"
)

// CaseFile is the gzipped database, "nb" or "sb", of a saved cloud in test/cases.
func CaseFile(name, db string) string {
	return repo.Path("test", "cases", name, db+".db.gz")
}

// CaseSchema writes the "nb" or "sb" schema of most saved clouds (OVN 25.03) to a file.
// It leaves out each "Table" and "Table.column" of without.
func CaseSchema(t testing.TB, db string, without ...string) string {
	t.Helper()
	return schemaOf(t, "healthy", db, without...)
}

// ZedSchema is CaseSchema for OVN 23.03.
func ZedSchema(t testing.TB, db string) string {
	t.Helper()
	return schemaOf(t, "zed-healthy", db)
}

// NextSchema is CaseSchema for OVN 26.03.
func NextSchema(t testing.TB, db string) string {
	t.Helper()
	return schemaOf(t, "next-healthy", db)
}

func schemaOf(t testing.TB, savedCloud, db string, without ...string) string {
	t.Helper()
	lines := bytes.SplitN(ReadDatabase(t, CaseFile(savedCloud, db)), []byte("\n"), 3)
	var schema struct {
		Name    string                                `json:"name"`
		Version string                                `json:"version"`
		Tables  map[string]map[string]json.RawMessage `json:"tables"`
	}
	must(t, json.Unmarshal(lines[1], &schema))
	for _, name := range without {
		table, column, isColumn := strings.Cut(name, ".")
		var columns map[string]json.RawMessage
		must(t, json.Unmarshal(schema.Tables[table]["columns"], &columns))
		if !isColumn {
			delete(schema.Tables, table)
			continue
		}
		if columns[column] == nil {
			t.Fatalf("the schema has no column %s", name)
		}
		delete(columns, column)
		schema.Tables[table]["columns"] = marshal(t, columns)
	}
	path := filepath.Join(t.TempDir(), db+".ovsschema")
	must(t, os.WriteFile(path, marshal(t, schema), 0o600))
	return path
}

// addedSince2103 has every column that ovnsight reads and OVN 21.03 lacks, and some that it does not read.
var addedSince2103 = map[string][]string{
	"nb": {
		"Logical_Switch.load_balancer_group", "Logical_Router.load_balancer_group", "Load_Balancer_Group",
		"Logical_Router_Static_Route.route_table", "Logical_Router_Static_Route.selection_fields",
		"Logical_Router_Policy.bfd_sessions", "Logical_Router_Port.status", "NAT.gateway_port",
	},
	"sb": {"BFD.chassis_name", "Service_Monitor.chassis_name"},
}

// OldSchema is CaseSchema without the columns that ovnsight would miss on OVN 21.03.
func OldSchema(t testing.TB, db string) string {
	t.Helper()
	return CaseSchema(t, db, addedSince2103[db]...)
}

// EmptyFile creates a database with no rows.
func EmptyFile(t testing.TB, schemaFile string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "empty.db")
	Run(t, "ovsdb-tool", "create", path, schemaFile)
	return path
}

// Converted returns a copy of a database in another schema. Columns that the schema lacks are dropped.
func Converted(t testing.TB, dbFile, schemaFile string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "converted.db")
	copyDatabase(t, dbFile, path)
	Run(t, "ovsdb-tool", "convert", path, schemaFile)
	return path
}

// ReadDatabase returns a file's content, gunzipped if need be.
func ReadDatabase(t testing.TB, dbFile string) []byte {
	t.Helper()
	content, err := os.ReadFile(dbFile)
	must(t, err)
	if unzipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
		content, err = io.ReadAll(unzipped)
		must(t, err)
	}
	return content
}

func copyDatabase(t testing.TB, from, to string) {
	t.Helper()
	must(t, os.WriteFile(to, ReadDatabase(t, from), 0o600))
}

// Run runs one of Open vSwitch's or OVN's programs, and returns its trimmed output. A failure fails the test.
func Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command(program(t, name), args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(output))
}

func program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed; the packages ovn-central and openvswitch-common have what the tests need", name)
	return ""
}

func marshal(t testing.TB, value any) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	must(t, err)
	return encoded
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
