package source

import (
	"context"
	"time"

	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

const (
	// agentPeriod is the least pause between two lists of Neutron's agents. Neutron questions the chassis at most
	// every 37 s, however often it is asked, so this costs them no more than any other monitoring does.
	agentPeriod = 20 * time.Second
	// answersWait is how long a load waits for the list and the chassis's answers. It does without what comes later.
	answersWait = 3 * time.Second
)

// wantsAgents reports whether there are credentials, and the scope says anything of chassis.
func (c *Cloud) wantsAgents() bool {
	account := c.config.Settings.Cloud
	return c.config.Replay == nil && account != nil && !account.NeedsPassword() && c.config.Scope.Parts.Has(row.PartHosting) &&
		(c.config.Scope.UsesAPI() || c.config.Scope.Agents)
}

// readAgentsAlone serves a scope that needs nothing else of the API, and so does not fail with it.
func (c *Cloud) readAgentsAlone() {
	client, err := c.connect()
	if err != nil {
		c.agentsListed()
		return
	}
	defer client.Close()
	c.readAgents(client)
}

// readAgents lists Neutron's agents, and for the console keeps doing so. A quiet cloud has no other sign of life.
// If the list fails, as it may for a tenant, the chassis are simply left unproven.
func (c *Cloud) readAgents(client *openstack.Client) {
	for {
		began := time.Now()
		if controllers, err := client.Controllers(c.ctx); err == nil {
			c.setLink(func(link *cloud.APILink) { link.Controllers = controllers })
		}
		c.agentsListed()
		if !c.config.Scope.Follow || !pause(c.ctx, max(agentPeriod, listShare*time.Since(began))) {
			return
		}
	}
}

// awaitChassisAnswers waits briefly for the chassis to report back: listing the agents makes Neutron raise nb_cfg.
func (c *Cloud) awaitChassisAnswers(ctx context.Context) {
	sources := c.Sources()
	if !c.wantsAgents() || sources.API.State == row.Failed {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, answersWait)
	defer cancel()
	c.awaitAgents(ctx)
	if c.Sources().API.Controllers != nil && sources.NB.State == row.Live && sources.SB.State == row.Live {
		c.Sync(ctx)
		c.awaitSnapshot(ctx, func(s *cloud.Snapshot) bool { return s.NorthdLag == 0 && !s.Undecided })
	}
}

func (c *Cloud) awaitAgents(ctx context.Context) {
	select {
	case <-c.agentsPending.Done():
	case <-ctx.Done():
	}
}

// awaitChassis waits for the verdict on each chassis that owes an answer, and on each gateway that has just moved.
func (c *Cloud) awaitChassis(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, cloud.AnswerWait+time.Second)
	defer cancel()
	if c.wantsAgents() && c.Sources().API.State == row.Live {
		c.awaitAgents(ctx) // a load does without a slow list, but a verdict must not
	}
	c.awaitSnapshot(ctx, func(s *cloud.Snapshot) bool { return !s.Undecided })
}

func (c *Cloud) awaitSnapshot(ctx context.Context, ready func(*cloud.Snapshot) bool) {
	for changed := c.Changed(); !ready(c.Snapshot()); changed = c.Changed() {
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// wakeAt has those who wait look again when time alone will have changed the snapshot. The caller holds c.mu.
func (c *Cloud) wakeAt(due time.Time) {
	if c.alarm != nil {
		c.alarm.Stop()
	}
	if !due.IsZero() && c.ctx.Err() == nil {
		c.alarm = time.AfterFunc(time.Until(due), c.Wake)
	}
}
