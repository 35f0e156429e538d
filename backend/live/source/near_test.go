package source_test

import (
	"bytes"
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/source"
	"ovnsight/backend/model/near"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
	"ovnsight/test/ovsdbtest"
)

// breakingConn hangs up in place of sending the first request, of any connection, that has some words.
type breakingConn struct {
	net.Conn
	words  string
	broken *atomic.Bool
}

func (c breakingConn) Write(request []byte) (int, error) {
	if bytes.Contains(request, []byte(c.words)) && !c.broken.Swap(true) {
		_ = c.Close()
	}
	return c.Conn.Write(request)
}

func TestALostConnectionDoesNotLoadTheWholeCloud(t *testing.T) {
	t.Parallel()
	nb, sb := ovsdbtest.Case(t, "healthy")
	for _, table := range []string{"Logical_Router_Port", "Gateway_Chassis"} {
		var broken atomic.Bool
		c, err := source.Open(t.Context(), source.Config{
			Settings: config.Settings{NB: config.Database{Source: nb.Remote()}, SB: config.Database{Source: sb.Remote()}}, Patience: time.Minute,
			Scope: source.Scope{Parts: row.PartsNorth | row.PartsSouth, About: near.Routers("edge")},
			Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := new(net.Dialer).DialContext(ctx, network, address)
				return breakingConn{conn, `"table":"` + table + `"`, &broken}, err
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Close)
		c.Start()
		snapshot, err := c.Load(t.Context())
		if err != nil || !broken.Load() || !snapshot.Confined {
			t.Fatalf("lost at %s (%t): confined is %t, with %v", table, broken.Load(), snapshot.Confined, err)
		}
		router, err := snapshot.FindRouter("edge")
		if err != nil {
			t.Fatal(err)
		}
		want := cloudtest.Case(t, "healthy").Router(router.ID)
		if len(router.Gateways) != len(want.Gateways) || len(router.Interfaces) != len(want.Interfaces) || len(router.Routes) != len(want.Routes) {
			t.Errorf("lost at %s: got %+v, want %+v", table, router, want)
		}
	}
}
