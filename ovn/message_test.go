package ovn

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ovnsight/ovn/row"
)

// fakeServer is for what a real ovsdb-server cannot be made to do on cue.
func fakeServer(t *testing.T, serve func(net.Conn)) (remote string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var workers sync.WaitGroup
	workers.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			workers.Go(func() {
				defer conn.Close()
				serve(conn)
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		workers.Wait()
	})
	return "tcp:" + listener.Addr().String()
}

type fakeRequest struct {
	ID, Result json.RawMessage
	Method     string
	Params     []json.RawMessage
}

// scripted greets a client, with members in the order that is hardest to stream, and leaves the rest to handle.
func scripted(handle func(net.Conn, fakeRequest)) func(net.Conn) {
	results := map[string]string{
		"list_dbs":   `["OVN_Northbound"]`,
		"get_schema": `{"name":"OVN_Northbound","tables":{"Load_Balancer":{"columns":{"name":{}}},"BFD":{"columns":{"status":{}}}}}`,
		"echo":       `[]`,
	}
	return func(conn net.Conn) {
		for requests := json.NewDecoder(conn); ; {
			var request fakeRequest
			if requests.Decode(&request) != nil {
				return
			}
			if result, known := results[request.Method]; known {
				_, _ = fmt.Fprintf(conn, `{"result":%s,"error":null,"id":%s}`, result, request.ID)
			} else {
				handle(conn, request)
			}
		}
	}
}

func fakeRow(verb, name string) string {
	return fmt.Sprintf(`{"Load_Balancer":{"00000000-0000-0000-0000-000000000001":{%q:{"name":%q}}}}`, verb, name)
}

// isReader reports whether a request brings rows, and answers the other requests of a load.
func isReader(conn net.Conn, request fakeRequest) bool {
	if request.Method != "monitor_cond_change" {
		_, _ = fmt.Fprintf(conn, `{"id":%s,"result":{}}`, request.ID)
	}
	return request.Method == "monitor_cond_change"
}

func answerWithRow(conn net.Conn, request fakeRequest, name string) {
	_, _ = fmt.Fprintf(conn, `{"params":[%s,%s],"method":"update2","id":null} {"result":{},"id":%s}`,
		request.Params[1], fakeRow("insert", name), request.ID)
}

func TestMembersInAnyOrderAndEchoesAnswered(t *testing.T) {
	t.Parallel()
	answered := make(chan fakeRequest, 1)
	remote := fakeServer(t, scripted(func(conn net.Conn, request fakeRequest) {
		if request.Method == "" {
			answered <- request
		} else if isReader(conn, request) {
			answerWithRow(conn, request, "old")
			_, _ = fmt.Fprintf(conn, `{"params":["ovnsight-0",%s],"method":"update2","id":null}`, fakeRow("modify", "new"))
			_, _ = io.WriteString(conn, `{"id":"echo","method":"echo","params":["ping"]}`)
		}
	}))
	w := watch(t, Config{Source: remote, Parts: row.PartBalancers})
	if answer := <-answered; string(answer.ID) != `"echo"` || string(answer.Result) != `["ping"]` {
		t.Errorf("the echo was answered with id %s and result %s", answer.ID, answer.Result)
	}
	w.awaitCurrent()
	balancerNamed(t, w.synced(), "new")
}

func TestAMessageThatBreaksOffChangesNothing(t *testing.T) {
	t.Parallel()
	var connections atomic.Int32
	remote := fakeServer(t, scripted(func(conn net.Conn, request fakeRequest) {
		if isReader(conn, request) {
			answerWithRow(conn, request, map[bool]string{true: "old", false: "new"}[connections.Add(1) == 1])
		} else if request.Method == "monitor_cancel" && connections.Load() == 1 {
			update := fakeRow("modify", "new")
			_, _ = fmt.Fprintf(conn, `{"method":"update2","params":["ovnsight-0",%s`, update[:len(update)-1])
			_ = conn.(*net.TCPConn).CloseWrite()
		}
	}))
	w := watch(t, Config{Source: remote, Parts: row.PartBalancers})
	w.await("live again", func(l row.Link) bool { return l.State == row.Live && anyRow(t, w.state().LoadBalancers).Name == "new" })
	for _, update := range w.history() {
		if update.Link.State == row.Stale && countRows(update.Changes) > 0 {
			t.Error("part of a message was delivered")
		}
	}
}

func TestAPartWithARefusedPieceIsNotDelivered(t *testing.T) {
	t.Parallel()
	remote := fakeServer(t, scripted(func(conn net.Conn, request fakeRequest) {
		if isReader(conn, request) {
			_, _ = fmt.Fprintf(conn, `{"id":%s,"error":"no"}`, request.ID)
		}
	}))
	if link := watch(t, Config{Source: remote, Parts: row.PartBalancers}).awaitProblem(row.Failed, `answered "no"`); link.Loaded != 0 {
		t.Errorf("parts %b are loaded", link.Loaded)
	}
}

func TestABusyServerGetsTimeButItsDataIsNotLive(t *testing.T) {
	t.Parallel()
	var pieces atomic.Int32
	composed := make(chan struct{})
	remote := fakeServer(t, scripted(func(conn net.Conn, request fakeRequest) {
		if !isReader(conn, request) {
			return
		}
		if pieces.Add(1) == 2 {
			select {
			case <-composed:
			case <-t.Context().Done():
			}
		}
		_, _ = fmt.Fprintf(conn, `{"id":%s,"result":{}}`, request.ID)
	}))
	timing := brisk
	timing.Silence, timing.Abandon = time.Second, time.Second
	w := watch(t, Config{Source: remote, Parts: row.PartBalancers | row.PartBFD, Timing: timing})
	if link := w.awaitProblem(row.Stale, "silent"); link.Loaded != row.PartBalancers {
		t.Errorf("parts %b are loaded", link.Loaded)
	}
	close(composed)
	w.awaitCurrent()
	if pieces.Load() != 2 {
		t.Errorf("%d pieces were asked for, so the first connection was given up", pieces.Load())
	}
}
