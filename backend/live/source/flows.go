package source

import (
	"context"
	"time"

	"ovnsight/backend/live/hosts"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/trace"
)

const (
	// choicesTime is how long further packets are tried, to see each way that a group can choose.
	choicesTime = 700 * time.Millisecond
	// installTime lets a controller install a change that the databases already have.
	installTime = 400 * time.Millisecond
)

func (c *Cloud) runner(ctx context.Context) hosts.Runner {
	return func(chassis text.Name, command hosts.Command) ([]byte, host.Problem) {
		return c.RunOnHost(ctx, chassis, command)
	}
}

// FollowOnHosts looks a trace's first packet up in the flows of the hosts on its path that have answered. Where they
// part from the databases, it looks again. It is nil without AsksHosts.
func (c *Cloud) FollowOnHosts(ctx context.Context, t *trace.Trace) *trace.Flows {
	if c.hosts == nil {
		return nil
	}
	ask, began := hosts.Follower(c.runner(ctx)), time.Now()
	flows := t.Follow(ask, func() bool { return time.Since(began) < choicesTime })
	if flows.Part() && pause(ctx, installTime) {
		return flows.Again(ask)
	}
	return flows
}
