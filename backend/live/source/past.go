package source

import (
	"context"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/ovn/row"
)

// Tap is told of every update of the rows, in order. It must not block, or call the Cloud.
type Tap interface {
	North(row.Update, time.Time)
	South(row.Update, time.Time)
}

// Replay stands in for the databases' connections, where the rows come from a log.
type Replay func(context.Context) (Replayed, error)

// Replayed is a cloud that a log has been played into.
type Replayed struct {
	Builder *build.Builder
	// Judge has judged its earlier snapshots. It is nil unless the cloud has stopped.
	Judge *check.Judge
	// Stopped is the moment that all of it shows, the API's records too. It is zero if the API may still be read.
	Stopped time.Time
}

// replay takes the place of watch. The API is read afterwards, since until then there is no builder to tell.
func (c *Cloud) replay() {
	loading := row.Update{Link: row.Link{State: row.Connecting, Since: time.Now()}}
	c.update(func() { c.builder.North(loading, time.Now()) })
	c.tasks.Go(func() {
		replayed, err := c.config.Replay(c.ctx)
		c.update(func() {
			if err != nil {
				c.builder.North(row.Update{Link: row.Link{State: row.Failed, Since: time.Now(), Problem: err.Error()}}, time.Now())
				return
			}
			c.builder, c.replayed = replayed.Builder, replayed
			if c.usesAPI() {
				c.builder.SetAPI(cloud.APILink{State: row.Connecting, Since: time.Now()})
			}
		})
		if err == nil && c.usesAPI() {
			c.readAPI()
		}
	})
}

func (c *Cloud) usesAPI() bool { return c.config.Settings.Cloud != nil && c.config.Scope.UsesAPI() }

// Stopped returns the past moment that the cloud shows. It is zero for a present cloud, and until a past one has loaded.
func (c *Cloud) Stopped() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replayed.Stopped
}

// Records returns all that the APIs have told.
func (c *Cloud) Records() cloud.Records {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.builder.Records()
}

// Recall gives the BFD sessions what a history knows of them.
func (c *Cloud) Recall(past *cloud.Snapshot, until time.Time) {
	c.update(func() { c.builder.Recall(past, until) })
}
