package ovsdbtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// electionTimer makes elections quick, yet rare on a busy machine.
const electionTimer = 300 * time.Millisecond

// Cluster is a RAFT cluster of three. Stop and Start a member to kill and restart it.
type Cluster struct {
	Members []*Server
	t       testing.TB
}

// NewCluster serves a standalone database file, which may be gzipped, from a cluster. It waits until all have joined.
func NewCluster(t testing.TB, dbFile string) *Cluster {
	t.Helper()
	return NewClusterWithTimer(t, dbFile, electionTimer)
}

// NewClusterWithTimer is NewCluster with an election timer of its own. A member notices that it is cut off only after
// two of those.
func NewClusterWithTimer(t testing.TB, dbFile string, timer time.Duration) *Cluster {
	t.Helper()
	c := &Cluster{t: t}
	first := newServer(t, nil)
	copyDatabase(t, dbFile, first.path("seed.db"))
	first.name = Run(t, "ovsdb-tool", "db-name", first.path("seed.db"))
	Run(t, "ovsdb-tool", fmt.Sprint("--election-timer=", timer.Milliseconds()), "create-cluster",
		first.File(), first.path("seed.db"), first.RaftAddress())
	first.Start()
	c.Members = []*Server{first}
	c.Settle()
	for range 2 {
		next := newServer(t, nil)
		next.name = first.name
		Run(t, "ovsdb-tool", "join-cluster", next.File(), next.name, next.RaftAddress(), first.RaftAddress())
		next.Start()
		c.Members = append(c.Members, next)
		c.Settle()
	}
	return c
}

// RaftAddress is where a member listens for its peers. They call it by the socket's name, so each has its own.
func (s *Server) RaftAddress() string { return "unix:" + s.path(filepath.Base(s.dir)+".raft") }

// Isolate keeps a member running and serving, but away from its peers, until it is restarted.
func (s *Server) Isolate() { s.Control("cluster/failure-test", "stop-raft-rpc") }

// Remote lists every member.
func (c *Cluster) Remote() string {
	var remotes []string
	for _, member := range c.Members {
		remotes = append(remotes, member.Remote())
	}
	return strings.Join(remotes, ",")
}

// ID is the cluster's id, for a cid: remote.
func (c *Cluster) ID() string {
	c.t.Helper()
	return Run(c.t, "ovsdb-tool", "db-cid", c.Members[0].File())
}

// Leader waits until a running member leads, and returns it.
func (c *Cluster) Leader() (leader *Server) {
	c.t.Helper()
	c.Members[0].await("elect a leader", func() bool {
		for _, member := range c.Members {
			if status := member.status(); status.Leader && status.Connected {
				leader = member
			}
		}
		return leader != nil
	})
	return leader
}

// Followers lists the members that do not lead.
func (c *Cluster) Followers() []*Server {
	c.t.Helper()
	leader := c.Leader()
	return slices.DeleteFunc(slices.Clone(c.Members), func(member *Server) bool { return member == leader })
}

// BackUp copies every member's file. restore stops all members, puts the copies back, and starts them again.
func (c *Cluster) BackUp() (restore func()) {
	c.t.Helper()
	c.Settle()
	copies := map[*Server][]byte{}
	for _, member := range c.Members {
		copies[member] = ReadDatabase(c.t, member.File())
	}
	return func() {
		c.t.Helper()
		for member, content := range copies {
			member.Stop()
			must(c.t, os.WriteFile(member.File(), content, 0o600))
		}
		for _, member := range c.Members {
			member.Start()
		}
		c.Settle()
	}
}

// KillLeader stops the leader and returns it, to be started again.
func (c *Cluster) KillLeader() *Server {
	c.t.Helper()
	leader := c.Leader()
	leader.Stop()
	return leader
}

// Settle waits until every running member is connected and has applied all that the leader had.
func (c *Cluster) Settle() {
	c.t.Helper()
	index := c.Leader().status().Index
	for _, member := range c.Members {
		member.await("catch up with its cluster", func() bool {
			status := member.status()
			return !member.Running() || status.Connected && status.Index >= index
		})
	}
}

// Transact is Server.Transact on the leader.
func (c *Cluster) Transact(t testing.TB, operations string) string {
	t.Helper()
	return c.Leader().Transact(t, operations)
}

type memberStatus struct {
	Connected, Leader bool
	Index             int
}

// status is zero for a server that does not answer.
func (s *Server) status() memberStatus {
	if !s.Running() {
		return memberStatus{}
	}
	reply, _ := s.transact([]any{"_Server", map[string]any{
		"op": "select", "table": "Database", "where": [][]string{{"name", "==", s.name}},
		"columns": []string{"connected", "leader", "index"},
	}})
	var results []struct{ Rows []memberStatus }
	// An unset index is not a number. That is an error, after which the other columns are still decoded.
	_ = json.Unmarshal(reply, &results)
	if len(results) == 0 || len(results[0].Rows) == 0 {
		return memberStatus{}
	}
	return results[0].Rows[0]
}
