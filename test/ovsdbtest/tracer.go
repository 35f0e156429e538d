package ovsdbtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
)

// Tracer is ovn-trace as a daemon. It loads the flows once, so it never sees a later change.
type Tracer struct {
	t       testing.TB
	conn    net.Conn
	replies *json.Decoder
}

// NewTracer starts a daemon for which every lookup of a connection gives the state. Each --ct serves one lookup,
// and a daemon never starts its list again, so it must be told how many to expect at most.
func NewTracer(t testing.TB, sb *Server, state string, lookups int) *Tracer {
	t.Helper()
	sb.tracers++
	socket := sb.path(fmt.Sprint("trace", sb.tracers, ".ctl"))
	args := []string{"--db=" + sb.Remote(), "--no-friendly-names", "--detach", "--unixctl=" + socket}
	Run(t, "ovn-trace", append(args, slices.Repeat([]string{"--ct=" + state}, lookups)...)...)
	conn, err := net.Dial("unix", socket)
	must(t, err)
	return &Tracer{t, conn, json.NewDecoder(conn)}
}

// Trace takes ovn-trace's options of output, a datapath if one is wanted, and a microflow.
func (d *Tracer) Trace(args ...string) string {
	d.t.Helper()
	output, err := d.call("trace", args)
	if err != nil || strings.Contains(output, "use --ct to customize") {
		d.t.Fatalf("ovn-trace %q: %v\n%s", args, err, output)
	}
	return output
}

// Close ends the daemon. It also ends by itself when its database does.
func (d *Tracer) Close() {
	_, _ = d.call("exit", []string{})
	_ = d.conn.Close()
}

func (d *Tracer) call(method string, params []string) (string, error) {
	request := struct {
		Method string   `json:"method"`
		Params []string `json:"params"`
		ID     int      `json:"id"`
	}{method, params, 1}
	var reply struct{ Result, Error string }
	err := errors.Join(json.NewEncoder(d.conn).Encode(request), d.replies.Decode(&reply))
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply.Result, err
}
