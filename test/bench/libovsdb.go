package main

import (
	"context"
	"fmt"
	"os"

	"ovnsight/test/libovsdbtest"
)

// asLibovsdb, in the environment, makes this program load that remote with libovsdb's client, and end.
const asLibovsdb = "BENCH_AS_LIBOVSDB"

func loadWithLibovsdb(remote string) error {
	cache, err := libovsdbtest.Open(context.Background(), remote)
	if err == nil {
		fmt.Println(cache.Cache().Table("Load_Balancer").Len(), "load balancers")
	}
	return err
}

// libovsdb compares the two clients on the northbound database's same columns.
func (b *bench) libovsdb() []result {
	const what, peerName = "Loading NB, with `list lbs` on top: ", "libovsdb's client"
	s := b.cloud(b.tenants)
	list, load := s.job("10.0.0.100", s.tenants, b.binary, "list", "lbs"), s.job(fmt.Sprint(s.tenants, " load balancers"), 1, must(os.Executable()))
	list.env, load.env = []string{"OVN_NB_DB=" + s.nb.Remote()}, []string{asLibovsdb + "=" + s.nb.Remote()}
	ours, peer := b.alternate(b.runner(list), b.runner(load))
	return []result{
		timed(what+"time", peerName, ours, peer, 1),
		compared(what+"CPU time", peerName, ours.cpu, peer.cpu, 1, spellTime),
		compared(what+"peak memory", peerName, ours.peak, peer.peak, 1, spellMemory),
	}
}
