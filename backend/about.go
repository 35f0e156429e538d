package backend

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ovnsight/backend/live/source"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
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
	if slices.ContainsFunc(requests, func(request plan.Request) bool { return request.Edit == plan.ChassisTakeOut }) {
		_ = b.LoadNames(ctx) // without them, the servers that are left go by their ports' ids
	}
	p, err := b.Editor.Plan(ctx, requests...)
	if err != nil {
		return p, err
	}
	loaded, told := b.LoadNetworksOf(ctx, p), b.askHostsOf(ctx, p)
	if b.probeFor(ctx, p) || loaded || told {
		return b.Editor.Plan(ctx, requests...)
	}
	return p, nil
}

// PlanUndo is the editor's, with a probe of the uplinks that gateways would go back to.
func (b *Backend) PlanUndo(ctx context.Context, record plan.Record) (*plan.Plan, error) {
	return b.planProbed(ctx, record, b.Editor.PlanUndo)
}

// PlanResume is the editor's, with a probe of the uplinks that gateways would move to.
func (b *Backend) PlanResume(ctx context.Context, record plan.Record) (*plan.Plan, error) {
	return b.planProbed(ctx, record, b.Editor.PlanResume)
}

func (b *Backend) planProbed(ctx context.Context, record plan.Record, makePlan func(context.Context, plan.Record) (*plan.Plan, error)) (*plan.Plan, error) {
	p, err := makePlan(ctx, record)
	if err != nil || len(p.MovesOn) == 0 || b.CannotProbe() != nil {
		return p, err
	}
	b.AskHosts(ctx, b.Snapshot().GatewayChassis()...)
	b.probeFor(ctx, p)
	return makePlan(ctx, record)
}

// probeFor probes the networks whose gateways a plan moves, and reports whether there were any.
func (b *Backend) probeFor(ctx context.Context, p *plan.Plan) bool {
	if len(p.MovesOn) == 0 || b.CannotProbe() != nil {
		return false
	}
	b.ProbeUplinks(ctx, p.MovesOn...)
	return true
}

// askHostsOf asks the hosts on a plan's paths, and for a router's, all that it could move to. It reports whether they
// have told anything that the plan did not know.
func (b *Backend) askHostsOf(ctx context.Context, p *plan.Plan) (news bool) {
	if !b.AsksHosts() {
		return false
	}
	before := b.Snapshot()
	names := before.ChassisUnder(p.Subjects...)
	if len(p.MovesOn) > 0 || slices.ContainsFunc(p.Subjects, func(subject cloud.Ref) bool { return subject.Kind != cloud.KindBalancer }) {
		names = append(names, before.GatewayChassis()...)
	}
	b.AskHosts(ctx, names...)
	after := b.Snapshot()
	return !slices.EqualFunc(before.Hosts, after.Hosts, (*cloud.Chassis).Like) || !slices.Equal(before.Faulty, after.Faulty)
}

// Trace follows a connection through a loaded cloud. OpenStack is asked for just the records that matter.
func (b *Backend) Trace(ctx context.Context, words trace.Words) (*trace.Trace, error) {
	t, err := b.traceByName(ctx, words)
	if err != nil {
		return nil, err
	}
	if t.Cloud.Sources.API.State == row.Live {
		// A record may take the path to another address.
		read := map[cloud.Ref]bool{}
		for objects := unread(t, read); len(objects) > 0; objects = unread(t, read) {
			if err := b.readAlong(ctx, t, objects); err != nil {
				t.Unread = err
				break
			}
			t, err = trace.Ask(b.Snapshot(), words)
			if err != nil {
				return nil, err
			}
		}
	}
	if b.AsksHosts() {
		b.AskHosts(ctx, t.Chassis()...)
		unread := t.Unread
		t, err = trace.Ask(b.Snapshot(), words)
		if err != nil {
			return nil, err
		}
		t.Unread = unread
		t.Compare(b.FollowOnHosts(ctx, t))
	}
	if !t.Clear() {
		t.Report = check.LookAtPath(t.Cloud, time.Now()).Report
	}
	return t, nil
}

// traceByName asks Octavia about the words that name nothing in OVN.
func (b *Backend) traceByName(ctx context.Context, words trace.Words) (*trace.Trace, error) {
	snapshot := b.Snapshot()
	t, err := trace.Ask(snapshot, words)
	var asked []string
	for unknown := new(trace.NotFoundError); snapshot.Sources.API.State == row.Live && errors.As(err, &unknown) && !slices.Contains(asked, unknown.Word); {
		asked = append(asked, unknown.Word)
		snapshot, _, _ = b.LoadBalancer(ctx, unknown.Word) // Ask has the better words for one that is not there
		t, err = trace.Ask(snapshot, words)
	}
	return t, err
}

// unread lists the records that could change a trace or explain it, each only once.
func unread(t *trace.Trace, read map[cloud.Ref]bool) []cloud.Ref {
	return slices.DeleteFunc(t.Records(), func(object cloud.Ref) bool {
		known := read[object]
		read[object] = true
		return known
	})
}

func (b *Backend) readAlong(ctx context.Context, t *trace.Trace, objects []cloud.Ref) error {
	var reads errgroup.Group
	var trees []cloud.Ref
	var compared []api.ID
	for _, object := range objects {
		switch object.Kind {
		case cloud.KindFloatingIP:
			reads.Go(func() error { return b.LoadFloatingIP(ctx, t.Question.To.Addr()) })
		case cloud.KindPort, cloud.KindNetwork:
			compared = append(compared, object.ID)
		default:
			trees = append(trees, object)
		}
	}
	reads.Go(func() error { return b.Read(ctx, trees...) })
	if len(compared) > 0 {
		reads.Go(func() error { return b.Compare(ctx, compared...) })
	}
	return reads.Wait()
}
