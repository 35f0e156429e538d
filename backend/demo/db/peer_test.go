package db

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/test/ovsdbtest"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// peer is a bare JSON-RPC client.
type peer struct {
	socket  net.Conn
	decoder *json.Decoder
}

func dial(t *testing.T, network, address string) *peer {
	t.Helper()
	socket, err := new(net.Dialer).DialContext(t.Context(), network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	return &peer{socket: socket, decoder: json.NewDecoder(socket)}
}

func serveOurs(t *testing.T, schema Schema) (*Server, *peer) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := Serve(listener, New(schema))
	t.Cleanup(server.Close)
	return server, dial(t, "tcp", listener.Addr().String())
}

// serveReal starts ovsdb-server on our schema, which also proves that the schema is valid.
func serveReal(t *testing.T, schema Schema) *peer {
	t.Helper()
	dir := t.TempDir()
	document, err := json.Marshal(schema.document())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "schema"), document, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dial(t, "unix", ovsdbtest.Empty(t, filepath.Join(dir, "schema")).Socket())
}

// exchange sends a request and returns, in a form fit for comparison, the notifications that came
// before the reply and then the reply.
func (p *peer) exchange(t failer, method, params string) string {
	t.Helper()
	_ = p.socket.SetDeadline(time.Now().Add(20 * time.Second))
	if _, err := fmt.Fprintf(p.socket, `{"id":1,"method":%q,"params":[%s]}`, method, params); err != nil {
		t.Fatalf("send %s: %v", method, err)
	}
	var heard []string
	for {
		var message object
		if err := p.decoder.Decode(&message); err != nil {
			t.Fatalf("read the reply to %s %s: %v", method, params, err)
		}
		switch message["method"] {
		case "echo":
		case "update2":
			heard = append(heard, canonical(message["params"]))
		default:
			slices.Sort(heard)
			return strings.Join(append(heard, canonical([]any{message["result"], message["error"]})), "\n")
		}
	}
}

// canonical drops row versions and the wording of errors, and sorts what has no order.
func canonical(value any) string {
	var visit func(value any)
	sorted := func(list []any) {
		slices.SortFunc(list, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	visit = func(value any) {
		switch v := value.(type) {
		case object:
			delete(v, "details")
			delete(v, "syntax")
			delete(v, "_version")
			for _, member := range v {
				visit(member)
			}
			if rows, ok := v["rows"].([]any); ok {
				sorted(rows)
			}
		case []any:
			for _, element := range v {
				visit(element)
			}
			if elements, ok := tagged[[]any](v, "set"); ok {
				sorted(elements)
			}
		}
	}
	visit(value)
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// twins puts each request to both servers.
type twins struct{ ours, real *peer }

func (both twins) agree(t failer, method, params string) string {
	t.Helper()
	// Row ids are written @0 to @9, and both servers are told which to use.
	for n := range 10 {
		params = strings.ReplaceAll(params, fmt.Sprint("@", n), fmt.Sprintf(`"00000000-0000-4000-8000-00000000000%d"`, n))
	}
	got, want := both.ours.exchange(t, method, params), both.real.exchange(t, method, params)
	if got != want {
		t.Fatalf("%s %s\nours:\n%s\novsdb-server:\n%s", method, params, got, want)
	}
	return got
}

func (both twins) transact(t failer, operations string) string {
	t.Helper()
	return both.agree(t, "transact", `"OVN_Northbound",`+operations)
}
