package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"ovnsight/test/ovsdbtest"
)

const (
	generator  = "test/big-cloud"
	northbound = "OVN_Northbound"
	southbound = "OVN_Southbound"
)

// served is a copy of the reference cloud behind real servers.
type served struct {
	tenants int
	nb, sb  *ovsdbtest.Server
	// generated holds the files as they were before any change.
	generated string
}

func (s *served) env() []string {
	return []string{"OVN_NB_DB=" + s.nb.Remote(), "OVN_SB_DB=" + s.sb.Remote()}
}

func (s *served) job(marker string, times int, args ...string) job {
	return job{args: args, env: s.env(), marker: marker, times: times, servers: []*ovsdbtest.Server{s.nb, s.sb}}
}

// lost counts the mappings that the generator leaves out.
func (s *served) lost() int { return (s.tenants + 99) / 100 }

// cloud starts servers for the row at hand. A server's heap fragments with every dump, which slows the later ones,
// so rows that shared servers would depend on their order.
func (b *bench) cloud(tenants int) *served {
	directory := filepath.Join(b.cache, fmt.Sprintf("%d-%.6x", tenants, sha256.Sum256(must(os.ReadFile(generator)))))
	if _, err := os.Stat(directory); err != nil {
		fmt.Fprintln(os.Stderr, "generating", directory)
		ovsdbtest.Run(b.harness, "python3", generator, directory+".partial", strconv.Itoa(tenants))
		ensure(os.Rename(directory+".partial", directory))
	}
	serve := func(file string) *ovsdbtest.Server { return ovsdbtest.Serve(b.harness, filepath.Join(directory, file)) }
	return &served{tenants, serve("nb.db"), serve("sb.db"), directory}
}

// writer is a connection to one database, for one goroutine.
type writer struct {
	client   *ovsdbtest.Client
	database string
}

func (b *bench) connect(server *ovsdbtest.Server, database string) writer {
	client := must(ovsdbtest.Dial(server.Socket()))
	b.Cleanup(client.Close)
	return writer{client, database}
}

func (w writer) transact(operations string) json.RawMessage {
	return must(w.client.Transact(w.database, operations))
}

// record holds the columns that the rows select.
type record struct {
	UUID [2]string `json:"_uuid"`
	Port string    `json:"logical_port"`
	Name string    `json:"name"`
}

func (r record) where() string { return fmt.Sprintf(`[["_uuid","==",["uuid",%q]]]`, r.UUID[1]) }

func (w writer) records(table, where, column string) []record {
	var results []struct{ Rows []record }
	selection := fmt.Sprintf(`{"op":"select","table":%q,"where":%s,"columns":["_uuid",%q]}`, table, where, column)
	ensure(json.Unmarshal(w.transact(selection), &results))
	return results[0].Rows
}

func setStatus(session record, status string) string {
	return fmt.Sprintf(`{"op":"update","table":"BFD","where":%s,"row":{"status":%q}}`, session.where(), status)
}

// loseMapping deletes a mapping that two members share, as the provider does.
func loseMapping(balancer record) string {
	return `{"op":"mutate","table":"Load_Balancer","where":` + balancer.where() +
		`,"mutations":[["ip_port_mappings","delete",["set",["10.0.0.12"]]]]}`
}
