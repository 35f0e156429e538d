package backend

import (
	"context"
	"errors"
	"slices"

	"ovnsight/backend/live/source"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/near"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
)

// What a Scope can be about. The backend then loads as little as gives the same answer as the whole cloud.
var (
	AboutBalancers = near.Balancers
	AboutRouters   = near.Routers
	AboutCheck     = near.Check
	AboutEdit      = near.Edit
	AboutFind      = near.Find
	AboutTrace     = near.Trace
)

// The errors of Load that a command can tell apart.
type (
	APIError  = source.APIError
	WordError = near.WordError
)

// Plan reads what the requests touch, and plans them as one.
func (b *Backend) Plan(ctx context.Context, requests ...plan.Request) (*plan.Plan, error) {
	p, err := b.Editor.Plan(ctx, requests...)
	if err == nil && b.LoadNetworksOf(ctx, p) {
		return b.Editor.Plan(ctx, requests...)
	}
	return p, err
}

// Trace follows a connection through a loaded cloud. Only Octavia knows load balancers' names, and it is asked
// for just those that matter.
func (b *Backend) Trace(ctx context.Context, words trace.Words) (*trace.Trace, error) {
	snapshot := b.Snapshot()
	t, err := trace.Ask(snapshot, words)
	if snapshot.Sources.API.State != row.Live {
		return t, err
	}
	var asked []string
	for unknown := new(trace.NotFoundError); errors.As(err, &unknown) && !slices.Contains(asked, unknown.Word); {
		asked = append(asked, unknown.Word)
		snapshot, _, _ = b.LoadBalancer(ctx, unknown.Word) // Ask has the better words for one that is not there
		t, err = trace.Ask(snapshot, words)
	}
	if err != nil {
		return nil, err
	}
	if nameless := namelessBalancers(t); len(nameless) > 0 && b.Read(ctx, nameless...) == nil {
		return trace.Ask(b.Snapshot(), words)
	}
	return t, nil
}

func namelessBalancers(t *trace.Trace) (refs []cloud.Ref) {
	for _, object := range t.Objects() {
		if lb := t.Cloud.Balancer(object.ID); lb != nil && lb.Origin == cloud.OVNProvider && lb.Asked == nil {
			refs = append(refs, lb.Ref())
		}
	}
	return refs
}
