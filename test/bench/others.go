package main

import (
	"fmt"
	"path/filepath"
	"time"

	"ovnsight/test/ovsdbtest"
)

// othersWait measures how long another client's write waits while a command loads the cloud.
func (b *bench) othersWait() []result {
	const onLoneServer, onCluster, electionTimer = 1500 * time.Millisecond, 250 * time.Millisecond, 10 * time.Second
	s := b.cloud(b.tenants)
	// A snapshot loads all that the recorder does, the ports' names too.
	everything := s.job("", 0, b.binary, "snapshot", filepath.Join(b.home, "cloud.snap"))
	peer := nbctlShow + ": " + spellTime(b.longestWait(s.nb, s.nbctlShow()))
	row := func(during string, server *ovsdbtest.Server, j job, under time.Duration, peer string) result {
		wait := b.longestWait(server, j)
		return result{
			what: "The longest wait of another client's write, during " + during, target: fmt.Sprintf("< %d ms", under.Milliseconds()),
			ours: spellTime(wait), peer: peer, verdict: metIf(wait < under),
		}
	}
	results := []result{
		row("`check` on a lone server", s.nb, b.checkJob(s), onLoneServer, peer),
		row("`snapshot` on a lone server", s.nb, everything, onLoneServer, peer),
	}

	s.nb.Stop()
	cluster := ovsdbtest.NewClusterWithTimer(b.harness, filepath.Join(s.generated, "nb.db"), electionTimer)
	leader, followers := cluster.Leader(), cluster.Followers()
	check := b.checkJob(s)
	check.servers = nil
	check.env = append(check.env, "OVN_NB_DB="+leader.Remote()+","+followers[0].Remote()+","+followers[1].Remote())
	return append(results, row("`check` on a cluster, with the leader listed first", leader, check, onCluster, ""))
}

// longestWait writes to a server twenty times a second while a command runs. It returns the worst of all runs.
func (b *bench) longestWait(server *ovsdbtest.Server, j job) (longest time.Duration) {
	nb := b.connect(server, northbound)
	stop := b.repeat(20, func(int) {
		began := time.Now()
		nb.transact(`{"op":"mutate","table":"NB_Global","where":[],"mutations":[["hv_cfg","+=",1]]}`)
		longest = max(longest, time.Since(began))
	})
	for range b.runs {
		b.runOnce(j)
	}
	stop()
	return longest
}
