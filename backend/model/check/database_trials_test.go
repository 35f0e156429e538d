package check

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

const ourCluster, otherCluster = "c1c1c1c1-0000", "c2c2c2c2-0000"

// members lists a server in each state, on the hosts db1, db2 and so on. The first leads.
func members(port int, states ...row.ServerState) *row.Servers {
	servers := &row.Servers{Cluster: ourCluster}
	for i, state := range states {
		server := row.Server{
			Remote: fmt.Sprintf("ssl:db%d:%d", i+1, port), State: state, Answers: true,
			Model: row.Clustered, Cluster: ourCluster, ID: fmt.Sprint("id", i+1), Leader: i == 0 && state == row.ServerOK,
		}
		switch state {
		case row.ServerUnreachable:
			server.Answers, server.Problem = false, "connection refused"
		case row.ServerForeign:
			server.Cluster = otherCluster
		case row.ServerBehind:
			server.Behind = 40
		default:
		}
		servers.List = append(servers.List, server)
	}
	return servers
}

func databaseTrials() []trial {
	const ok, dead, cutOff = row.ServerOK, row.ServerUnreachable, row.ServerCutOff
	north := func(states ...row.ServerState) change {
		return func(c *cloudtest.Cloud) { c.NB.Servers = members(6641, states...) }
	}
	south := func(states ...row.ServerState) change {
		return func(c *cloudtest.Cloud) { c.SB.Servers = members(6642, states...) }
	}
	ending := func(left time.Duration) change {
		return func(c *cloudtest.Cloud) {
			for _, servers := range []*row.Servers{c.NB.Servers, c.SB.Servers} {
				servers.Certificates = []row.Certificate{{
					Use: row.CACertificate, Where: servers.List[0].Remote, Fingerprint: "0a0b", Subject: "ovn\x1b-ca", Ends: cloudtest.Start.Add(left),
				}}
			}
		}
	}
	northdTook := func(took time.Duration) change {
		return func(c *cloudtest.Cloud) {
			global := cloudtest.Get(c.North.Global, "global")
			global.Sequence, global.Compiled, global.Stamp = 10, 10, int(cloudtest.Start.UnixMilli())
			global.CompiledStamp = global.Stamp + int(took.Milliseconds())
			cloudtest.Get(c.South.Heartbeats, "gw1").Stamp = global.Stamp + 15_000 // its clock is ahead
		}
	}
	roster := func(heard ...bool) change {
		return func(c *cloudtest.Cloud) {
			c.NB.Servers.Roster = &row.Roster{Cluster: ourCluster, FromLeader: true}
			for i, is := range heard {
				member := row.RosterMember{ID: fmt.Sprint("id", i+1), Address: fmt.Sprintf("ssl:db%d:6643", i+1), Heard: is}
				c.NB.Servers.Roster.Members = append(c.NB.Servers.Roster.Members, member)
			}
		}
	}
	neverSeen := func(remote string) change {
		return func(c *cloudtest.Cloud) {
			c.NB.Servers.List[2] = row.Server{Remote: remote, State: dead, Problem: "connection refused"}
		}
	}
	emptyHost := func(c *cloudtest.Cloud) { c.AddChassis("node2", "") }
	const day = 24 * time.Hour
	return []trial{{
		rule: serverUnreachable, fault: north(ok, ok, dead), nearMiss: north(ok, ok, row.ServerChecking),
		says: []string{"northbound server ssl:db3:6641 does not answer", "connection refused", "none to spare", "cluster/kick OVN_Northbound id3"},
	}, {
		rule: serverUnreachable, name: "one host, both databases", fault: all(north(ok, dead, ok, ok, ok), south(ok, dead, ok)),
		says: []string{"northbound and southbound servers on db2", "northbound members are known to be healthy: 1 to spare", "ovnsb_db.ctl"},
	}, {
		rule: serverUnreachable, name: "a part of the cluster", fault: north(ok, dead), nearMiss: north(ok), says: []string{"is unknown"},
	}, {
		rule: serverUnreachable, name: "active and backup", want: []string{"info db-server-unreachable"},
		fault: func(c *cloudtest.Cloud) {
			c.NB.Servers.List = append(c.NB.Servers.List, row.Server{Remote: "tcp:backup:6641", State: dead, Problem: "connection refused"})
		},
	}, {
		rule: serverUnreachable, name: "only from here", fault: all(north(ok, ok, ok), neverSeen("ssl:db3:6641"), roster(true, true, true)),
		says: []string{"the leader hears it", "1 to spare", "firewall"},
	}, {
		rule: serverUnreachable, name: "under another name", fault: all(north(ok, ok, ok), neverSeen("ssl:other:6641"), roster(true, true, false)),
		says: []string{"ssl:db3:6643, which may be this one", "none to spare"},
	}, {
		rule: memberLost, given: north(ok, ok, ok), fault: roster(true, true, true, false), nearMiss: roster(true, true, true, true),
		says: []string{"ssl:db4:6643", "3 of the 4", "none to spare", "cluster/kick OVN_Northbound id4"},
	}, {
		rule: serverCutOff, fault: south(ok, cutOff, ok), nearMiss: south(ok, ok, ok), says: []string{"southbound server ssl:db2:6642 is cut off"},
	}, {
		rule: serverCutOff, name: "the only one listed", fault: north(cutOff),
	}, {
		rule: serverBehind, fault: north(ok, ok, row.ServerBehind), nearMiss: north(ok, ok, ok), says: []string{"ssl:db3:6641", "about 40"},
	}, {
		rule: serverForeign, fault: north(ok, ok, row.ServerForeign), says: []string{"c2c2c2c2", "join-cluster"},
		nearMiss: func(c *cloudtest.Cloud) {
			servers := members(6641, ok, ok, ok)
			servers.List = slices.Concat(servers.List, []row.Server{{Remote: "ssl:db1:16641", State: ok, Answers: true, Model: row.Relay}})
			c.NB.Servers = servers
		},
	}, {
		rule: serverForeign, name: "one against one", fault: north(ok, row.ServerForeign), says: []string{"which has the right data"},
	}, {
		rule: quorumLost, fault: north(cutOff, dead, dead), says: []string{"ssl:db3:6641", "cluster-to-standalone"},
		// The one that answers is in touch with a majority, so it is our way to the others that is broken.
		nearMiss: north(ok, dead, dead), spared: []string{"warning db-server-unreachable", "warning db-server-unreachable"},
	}, {
		rule: certificateEnding, fault: ending(13 * day), nearMiss: ending(15 * day), says: []string{"the CA certificate", "tcp:db:6641 and tcp:db:6642"},
	}, {
		rule: certificateEnding, name: "ended", fault: ending(-day), want: []string{"critical certificate-ending"},
	}, {
		rule: changesSlow, fault: northdTook(12 * time.Second), nearMiss: northdTook(time.Second), says: []string{"12s to reach ovn-northd"},
	}, {
		rule: emptyChassisSilent, given: emptyHost, fault: fallBehind("node2"), nearMiss: all(), says: []string{"ovn-sbctl chassis-del node2"},
	}}
}
