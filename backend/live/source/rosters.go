package source

import (
	"context"
	"slices"
	"sync"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

const (
	rosterPeriod = 30 * time.Second
	// rosterRest keeps a flapping server from causing a stream of commands.
	rosterRest = time.Second
)

// watchRosters asks for the clusters' rosters now and then, and whenever a listed server's state or role has changed.
func (c *Cloud) watchRosters() {
	alike := func(a, b cloud.Database) bool {
		return slices.EqualFunc(a.List, b.List, func(a, b row.Server) bool { return a.State == b.State && a.Leader == b.Leader })
	}
	for pause(c.ctx, rosterRest) {
		asked := c.Sources()
		ctx, cancel := context.WithTimeout(c.ctx, rosterPeriod)
		c.askRosters(ctx)
		_ = c.await(ctx, func(s cloud.Sources) bool { return !slices.EqualFunc(s.Databases(), asked.Databases(), alike) })
		cancel()
	}
}

// askRosters returns once the sources show each cluster's roster, or why there is none. Without hosts it does nothing.
func (c *Cloud) askRosters(ctx context.Context) {
	if c.hosts == nil || c.config.narrows() {
		return
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	sources := c.Sources()
	for side, connection := range []*ovn.Source{c.north, c.south} {
		database := sources.Databases()[side]
		if database.Cluster == "" && database.Roster == nil {
			continue
		}
		asking.Go(func() {
			shown := connection.SetRoster(c.askRoster(ctx, database))
			_ = c.await(ctx, func(s cloud.Sources) bool { return s.Databases()[side].Roster == shown })
		})
	}
}

// askRoster asks the leader's host, which alone can tell who is heard, and only if that fails, another's.
func (c *Cloud) askRoster(ctx context.Context, database cloud.Database) *row.Roster {
	members := slices.DeleteFunc(slices.Clone(database.List), func(s row.Server) bool {
		return !s.Answers || s.ID == "" || s.Cluster != database.Cluster
	})
	if leader, found := database.Leader(); found {
		members = slices.Insert(slices.DeleteFunc(members, func(s row.Server) bool { return s == leader }), 0, leader)
	}
	var failure *row.Roster
	for _, member := range members {
		roster := c.hosts.AskCluster(ctx, database, member)
		if roster.Problem == "" {
			return roster
		}
		if failure == nil {
			failure = roster
		}
	}
	return failure
}
