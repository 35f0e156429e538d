package ovn

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

// touchy calls a link silent quickly. Its tests must bear a false alarm on a busy machine.
func touchy() Timing {
	timing := brisk
	timing.Silence = 300 * time.Millisecond
	return timing
}

func TestDefaultsShowSilenceWithinTenSeconds(t *testing.T) {
	if defaults := (Timing{}).withDefaults(); defaults.Echo+defaults.Silence >= 10*time.Second {
		t.Errorf("a link can be silent for %v before it is stale", defaults.Echo+defaults.Silence)
	}
}

func TestReconnectDeliversOnlyTheDifference(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	nb.Transact(t, insertBalancer("doomed"))
	proxy := ovsdbtest.NewProxy(t, nb.Remote())
	w := watchLoaded(t, North, proxy.Remote())
	before := w.state()

	proxy.Cut()
	w.awaitProblem(row.Stale, proxy.Remote())
	assertSameRows(t, w.state(), before)
	if err := w.Sync(t.Context()); !errors.Is(err, ErrNotConnected) {
		t.Errorf("Sync without a connection gave %v", err)
	}
	nb.Transact(t, insertBalancer("new")+`,{"op":"delete","table":"Load_Balancer","where":[["name","==","doomed"]]},
		{"op":"insert","table":"Logical_Switch","row":{"name":"last part"}}`)
	seen := len(w.history())
	proxy.Restore()
	w.awaitCurrent()

	assertSameRows(t, w.state(), fileRows(t, North, nb.File()))
	changed := 0
	for _, update := range w.history()[seen:] {
		changed += countRows(update.Changes)
		if update.Link.State == row.Live && changed < 3 || update.Link.Loaded != row.PartsNorth {
			t.Errorf("the link was %+v after %d of 3 changes", update.Link, changed)
		}
	}
	if changed != 3 {
		t.Errorf("%d rows were delivered for 3 changes", changed)
	}
}

func TestServerThatStartsLateAndRestarts(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	nb.Stop()
	w := watch(t, Config{Source: nb.Remote()})
	w.awaitProblem(row.Failed, "connection refused; check that ovsdb-server runs")
	for range 3 {
		nb.Start()
		w.awaitCurrent()
		nb.Stop()
		w.awaitProblem(row.Stale, "refused")
	}
}

func TestFailedOnlyAfterEveryRemote(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "healthy")
	bad := "unix:" + filepath.Join(filepath.Dir(nb.Socket()), "absent") + ", " + sb.Remote()
	w := watchLoaded(t, North, bad+", "+nb.Remote())
	if slices.ContainsFunc(w.history(), func(u row.Update) bool { return u.Link.State == row.Failed }) {
		t.Error("the link failed although the last remote works")
	}
	link := watch(t, Config{Source: bad}).awaitProblem(row.Failed, "")
	assertContains(t, link.Problem, "no such socket", "this is the southbound database", "swapped")
}

func TestSilentLinkIsStaleAndRecoversInPlace(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	proxy := ovsdbtest.NewProxy(t, nb.Remote())
	w := watch(t, Config{Source: proxy.Remote(), Timing: touchy()})
	w.awaitCurrent()
	proxy.Silence()
	w.awaitProblem(row.Stale, "silent")
	nb.Transact(t, insertBalancer("meanwhile"))
	proxy.Restore()
	w.awaitCurrent()
	balancerNamed(t, w.state(), "meanwhile")
	if proxy.Accepted() != 1 {
		t.Errorf("a pause cost %d connections", proxy.Accepted())
	}
}

func TestSilentServerIsLeftForAnother(t *testing.T) {
	t.Parallel()
	servers := []*ovsdbtest.Server{serveNorth(t), serveNorth(t)}
	w := watch(t, Config{Source: servers[0].Remote() + "," + servers[1].Remote(), Timing: touchy()})
	if w.awaitCurrent().Remote != servers[0].Remote() {
		slices.Reverse(servers)
	}
	servers[0].Freeze()
	w.await("live on the other", func(l row.Link) bool { return l.State == row.Live && l.Remote == servers[1].Remote() })
}

func TestRoundTripTimeFollowsTheLink(t *testing.T) {
	t.Parallel()
	proxy := ovsdbtest.NewProxy(t, serveNorth(t).Remote())
	w := watchLoaded(t, North, proxy.Remote())
	proxy.Delay(100 * time.Millisecond)
	w.await("slow", func(l row.Link) bool { return l.RTT >= 80*time.Millisecond })
}

func TestIdleLinkDeliversNothing(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	w := watchLoaded(t, North, nb.Remote())
	w.await("known to be well", func(l row.Link) bool { return l.Servers.List[0].State == row.ServerOK })
	seen := len(w.history())
	for range 50 {
		nb.Transact(t, `{"op":"mutate","table":"NB_Global","where":[],"mutations":[["hv_cfg","+=",1]]}`)
		w.synced()
	}
	for i, update := range w.history()[seen:] {
		if countRows(update.Changes) > 0 || (update.Link.RTT-w.history()[seen+i-1].Link.RTT).Abs() < 5*time.Millisecond {
			t.Errorf("an update had no news: %+v, with %+v, after %+v", update.Link, update.Link.Servers, w.history()[seen+i-1].Link.Servers)
		}
	}
}

func TestSchemaConversionReloads(t *testing.T) {
	t.Parallel()
	nb := serveNorth(t)
	w := watchLoaded(t, North, nb.Remote())
	hosted := func(p *row.RouterPort) bool { return p.Status["hosting-chassis"] != "" }
	port := find(t, w.state().RouterPorts, hosted)
	ovsdbtest.Run(t, "ovsdb-client", "convert", nb.Remote(), ovsdbtest.ZedSchema(t, "nb"))
	w.await("live on the old schema", func(l row.Link) bool { return l.State == row.Live && l.Schema != "7.11.0" })
	if hosted(w.state().RouterPorts[port.UUID]) {
		t.Error("a dropped column kept its value")
	}
	if !slices.ContainsFunc(w.history(), func(u row.Update) bool { return strings.Contains(u.Link.Problem, "new schema") }) {
		t.Error("the reload was not explained")
	}
	assertSameRows(t, w.state(), fileRows(t, North, nb.File()))
}

func TestSomethingElseListensThere(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	mute := fakeServer(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	says := func(words string) string {
		return fakeServer(t, func(conn net.Conn) {
			_, _ = io.WriteString(conn, words)
			_, _ = io.Copy(io.Discard, conn)
		})
	}
	other := ovsdbtest.Empty(t, writeFile(t, []byte(`{"name":"Open_vSwitch","tables":{}}`)))
	timing := touchy()
	timing.Abandon = time.Second
	for remote, want := range map[string]string{
		says("SSH-2.0-OpenSSH_9.2\r\n"):                      "does not speak OVSDB",
		says(`{"hello":"\u001b[2J"}`):                        "does not speak OVSDB",
		says("HTTP/1.1 400 Bad Request\r\n"):                 "does not speak OVSDB",
		"tcp:" + web.Listener.Addr().String():                "no OVSDB answer",
		mute:                                                 "no OVSDB answer",
		fakeServer(t, func(net.Conn) {}):                     "hung up",
		other.Remote():                                       "no OVN_Northbound database",
		strings.Replace(other.Remote(), "db.sock", "ctl", 1): "not an OVSDB server",
	} {
		w := watch(t, Config{Source: remote, Timing: timing})
		defer w.stop()
		defer w.awaitProblem(row.Failed, want)
	}
}
