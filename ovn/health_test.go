package ovn

import (
	"os"
	"slices"
	"testing"
	"time"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

func (w *watcher) awaitServers(states ...row.ServerState) *row.Servers {
	w.t.Helper()
	return w.await("one with servers that are "+toJSON(w.t, states), func(l row.Link) bool {
		return l.Servers != nil && slices.EqualFunc(l.Servers.List, states, func(s row.Server, state row.ServerState) bool { return s.State == state })
	}).Servers
}

func TestAMemberThatIsBrieflyBehindStaysWell(t *testing.T) {
	t.Parallel()
	cluster := ovsdbtest.NewClusterWithTimer(t, ovsdbtest.CaseFile("healthy", "nb"), time.Minute)
	leader, followers := cluster.Leader(), cluster.Followers()
	slow := ovsdbtest.NewProxy(t, followers[0].Remote())
	w := watchLoaded(t, North, followers[1].Remote()+","+leader.Remote()+","+slow.Remote()+","+leader.Relay().Remote())
	well := w.awaitServers(row.ServerOK, row.ServerOK, row.ServerOK, row.ServerOK)
	slow.Delay(10 * brisk.Echo)
	for range 3 {
		cluster.Transact(t, insertBalancer("busy"))
		w.synced()
		if !w.Source.await(t.Context(), testPatience, func() bool {
			n := w.servers[2].session
			return n.member.Index >= w.highestIndex(n.member.Cluster)
		}) {
			t.Fatal("the slow member never caught up")
		}
	}
	if now := w.lastLink().Servers; now != well {
		t.Errorf("the servers went from %+v to %+v", well, now)
	}
}

func TestRowsNeverComeFromAnotherCluster(t *testing.T) {
	t.Parallel()
	ours, theirs := northCluster(t), northCluster(t)
	theirs.Transact(t, insertBalancer("theirs"))
	theirs.Settle()
	stranger := theirs.Followers()[0].Remote()
	w := watchLoaded(t, North, stranger+","+ours.Remote())
	servers := w.awaitServers(row.ServerForeign, row.ServerOK, row.ServerOK, row.ServerOK)
	w.await("live on one of ours", func(l row.Link) bool { return l.Current(row.PartsNorth) && l.Remote != stranger })
	if servers.Cluster != ours.ID() || servers.List[0].Cluster != theirs.ID() {
		t.Errorf("the servers are %+v", servers)
	}
	assertSameRows(t, w.synced(), watchLoaded(t, North, ours.Remote()).state())
	watch(t, Config{Source: stranger + "," + ours.Leader().Remote() + ",cid:" + ours.ID()}).awaitServers(row.ServerForeign, row.ServerOK)
}

func TestARenewedCertificateIsSeenOnAnOpenConnection(t *testing.T) {
	t.Parallel()
	root := ovsdbtest.NewCA(t, "root")
	server, timing := root.Intermediate("middle").Issue("db"), brisk
	client := root.Issue("old")
	timing.Renewal = brisk.Echo
	w := watch(t, Config{Source: serveTLS(t, server), TLS: asTLS(client, ""), Timing: timing})
	awaitCertificates := func(want ...string) {
		w.await("one with "+toJSON(t, want), func(l row.Link) bool {
			return l.Servers != nil && slices.EqualFunc(l.Servers.Certificates, want, func(c row.Certificate, words string) bool {
				return string(c.Use)+" "+c.Subject == words && time.Until(c.Ends) > 0
			})
		})
	}
	awaitCertificates("server db", "ca middle", "ca root", "client old")
	loaded, renewed := w.awaitCurrent(), root.Issue("new")
	must(t, os.Rename(renewed.PrivateKey, client.PrivateKey))
	must(t, os.Rename(renewed.Certificate, client.Certificate))
	awaitCertificates("server db", "ca middle", "ca root", "client new")
	if link := w.lastLink(); link.Since != loaded.Since {
		t.Errorf("the connection was made anew: %+v", link)
	}
}
