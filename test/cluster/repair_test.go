package cluster_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"ovnsight/cmd"
	"ovnsight/test/ovsdbtest"
)

func repair(t *testing.T, remote string) {
	t.Helper()
	variables := map[string]string{"HOME": t.TempDir(), "OVN_RUNDIR": t.TempDir()}
	var out strings.Builder
	args := []string{"repair", "--yes", "--nb", remote}
	if exit := cmd.Run(t.Context(), args, nil, &out, &out, func(name string) string { return variables[name] }); exit != 0 {
		t.Fatalf("repair exited %d:\n%s", exit, &out)
	}
}

func TestSecondRepairWritesNothing(t *testing.T) {
	nb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("batch-port-change", "nb"))
	size := func() int64 { return must(os.Stat(nb.File())).Size() }
	broken := size()
	repair(t, nb.Remote())
	repaired := size()

	remote, intercepted := intercept(t, nb, func() {})
	repair(t, remote)
	if mappings := readShop(t, nb).Mappings; len(mappings) != 2 || repaired == broken || size() != repaired || intercepted() {
		t.Errorf("the log went from %d to %d to %d bytes, a second write was sent: %v, mappings: %v",
			broken, repaired, size(), intercepted(), mappings)
	}
}

func TestRepairNeverOverwritesARival(t *testing.T) {
	healthy := readShop(t, ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb")))
	const theirs = "port:10.0.0.7:az1"
	for name, c := range map[string]struct {
		damage, rival string
		want          column
	}{
		"writes the same key": {
			lose(web1), putMapping(web1, theirs), column{web1: theirs, web2: healthy.Mappings[web2]},
		},
		"writes another key": {
			lose(web1), putMapping(foreign, theirs), column{web1: healthy.Mappings[web1], web2: healthy.Mappings[web2], foreign: theirs},
		},
		"removes the members of a lost mapping":  {lose(web1), healthy.members(web1), column{web2: healthy.Mappings[web2]}},
		"adds members back to a surplus mapping": {healthy.members(web1), healthy.members(""), healthy.Mappings},
	} {
		t.Run(name, func(t *testing.T) {
			nb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb"))
			nb.Transact(t, c.damage)
			rival := must(ovsdbtest.Dial(nb.Socket()))
			defer rival.Close()
			remote, intercepted := intercept(t, nb, func() {
				if _, err := rival.Transact(northbound, c.rival); err != nil {
					t.Error(err)
				}
			})
			repair(t, remote)
			if got := readShop(t, nb).Mappings; !intercepted() || !maps.Equal(got, c.want) {
				t.Errorf("raced: %v; the mappings are %v, want %v", intercepted(), got, c.want)
			}
		})
	}
}

// intercept forwards one connection to the server, and calls first while it holds back the client's first write.
func intercept(t *testing.T, server *ovsdbtest.Server, first func()) (remote string, intercepted func() bool) {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	upstream := must(new(net.Dialer).DialContext(t.Context(), "unix", server.Socket()))
	var tasks sync.WaitGroup
	var seen bool
	tasks.Go(func() {
		defer upstream.Close()
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		tasks.Go(func() { _, _ = io.Copy(client, upstream) })
		var message json.RawMessage
		for requests := json.NewDecoder(client); requests.Decode(&message) == nil; {
			if !seen && bytes.Contains(message, []byte(`"ip_port_mappings"`)) && bytes.Contains(message, []byte(`"mutate"`)) {
				seen = true
				first()
			}
			_, _ = upstream.Write(message)
		}
	})
	t.Cleanup(func() { _ = listener.Close() })
	return "tcp:" + listener.Addr().String(), func() bool {
		tasks.Wait()
		return seen
	}
}
