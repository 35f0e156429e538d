package apply_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/demo"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/apply"
	"ovnsight/backend/live/source"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
	"ovnsight/test/scenario"
)

// meddled is a cloud in which a test can act at the very moment of a call.
type meddled struct {
	*source.Cloud
	sent atomic.Int32
	// before and after run around the call with that number, counted from 1. An error of before's is the call's answer.
	before map[int32]func() error
	after  map[int32]func()
	// readOnly makes the northbound database refuse writes.
	readOnly atomic.Bool
	compiled func() []map[string]string
	// lag is how many reads after a deletion find Octavia as it was before, and lagging how many of those are left.
	lag     int32
	lagging atomic.Int32
	// listed, when set, is the snapshot while reads lag.
	listed atomic.Pointer[cloud.Snapshot]
}

func (m *meddled) Snapshot() *cloud.Snapshot {
	if listed := m.listed.Load(); listed != nil && m.lagging.Load() >= 0 {
		return listed
	}
	return m.Cloud.Snapshot()
}

func (m *meddled) Read(ctx context.Context, objects ...cloud.Ref) error {
	if m.lagging.Add(-1) >= 0 {
		return nil
	}
	return m.Cloud.Read(ctx, objects...)
}

func (m *meddled) Send(ctx context.Context, call api.Call) (api.Reply, error) {
	number := m.sent.Add(1)
	if before := m.before[number]; before != nil {
		if err := before(); err != nil {
			return api.Reply{}, err
		}
	}
	reply, err := m.Cloud.Send(ctx, call)
	if call.Deletes() != "" {
		m.lagging.Store(m.lag)
	}
	if after := m.after[number]; after != nil {
		after()
	}
	return reply, err
}

func (m *meddled) Rehearse(ctx context.Context) error {
	if m.readOnly.Load() {
		return ovn.ErrNoWrites
	}
	return m.Cloud.Rehearse(ctx)
}

func (m *meddled) Write(ctx context.Context, reason string, writes ...row.Write) error {
	if m.readOnly.Load() {
		return ovn.ErrNoWrites
	}
	return m.Cloud.Write(ctx, reason, writes...)
}

func (m *meddled) CompiledVIPs(ctx context.Context, id api.ID) ([]map[string]string, error) {
	if m.compiled != nil {
		return m.compiled(), nil
	}
	return m.Cloud.CompiledVIPs(ctx, id)
}

// operator is one ovnsight process.
type operator struct {
	*apply.Editor
	t     *testing.T
	cloud *meddled
}

func newOperator(t *testing.T, c *scenario.Cloud, patience time.Duration) operator {
	t.Helper()
	settings, err := config.Resolve(config.Flags{}, func(name string) string { return c.Env[name] })
	if err != nil {
		t.Fatal(err)
	}
	sources, err := source.Open(t.Context(), source.Config{Settings: settings, Scope: backend.Everything, Patience: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sources.Close)
	sources.Start()
	if _, err := sources.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	m := &meddled{Cloud: sources, before: map[int32]func() error{}, after: map[int32]func(){}}
	editor := apply.NewEditor(m, apply.Config{Patience: patience, Disposable: true, CloudID: func() plan.CloudID { return plan.CloudID{} }})
	return operator{editor, t, m}
}

func start(t *testing.T) (*scenario.Cloud, operator) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	return c, newOperator(t, c, time.Minute)
}

func (o operator) plan(requests ...plan.Request) *plan.Plan {
	o.t.Helper()
	p, err := o.Plan(o.t.Context(), requests...)
	if err != nil {
		o.t.Fatal(err)
	}
	return p
}

// run applies a plan as --yes would.
func (o operator) run(p *plan.Plan, accepted ...plan.RiskName) plan.Record {
	job := o.Apply(p, apply.Consent{Unattended: true, Accepted: accepted})
	<-job.Done()
	return job.Record()
}

// meanwhile does something before a call, and lets the call through.
func meanwhile(do func()) func() error {
	return func() error { do(); return nil }
}

func (o operator) wants(record plan.Record, outcome plan.Outcome, calls int32, says string) {
	o.t.Helper()
	account := fmt.Sprint(record.Problem, record.Differences, record.Warnings)
	if sent := o.cloud.sent.Load(); record.Outcome != outcome || sent != calls || !strings.Contains(account, says) {
		o.t.Errorf("%s after %d calls, want %s after %d, and %q in: %s", record.Outcome, sent, outcome, calls, says, account)
	}
}

func removal(member string) plan.Request {
	return plan.Ask(plan.MemberRemove).With(plan.FieldPool, "shop-http").With(plan.FieldMember, member)
}

var move = plan.Ask(plan.PoolSetPort).With(plan.FieldPool, "shop-http").With(plan.FieldPort, "9090")

// terraform removes members of shop-http through Octavia, and takes no lock.
func terraform(t *testing.T, c *scenario.Cloud, doomed func(scenario.Object) bool) {
	pool := c.Named(scenario.Octavia, "lbaas/pools", "shop-http").ID
	for _, member := range c.Members("shop-http") {
		if doomed(member) {
			_ = c.Demo.Idle(t.Context())
			c.Call(scenario.Octavia, "DELETE", "lbaas/pools/"+pool+"/members/"+member.ID, "")
		}
	}
	_ = c.Demo.Idle(t.Context())
}

func named(name string) func(scenario.Object) bool {
	return func(member scenario.Object) bool { return member.Name == name }
}

var errBusy = &api.Error{Service: api.Octavia, Status: 409, Reason: "Load Balancer is immutable and cannot be updated."}

func TestRacingRemovalsNeverEmptyThePool(t *testing.T) {
	c, first := start(t)
	operators := []operator{first, newOperator(t, c, time.Minute)}
	for run := range 50 {
		plans := []*plan.Plan{operators[0].plan(removal("web1")), operators[1].plan(removal("web2"))}
		records := make([]plan.Record, 2)
		var race sync.WaitGroup
		for i, o := range operators {
			race.Go(func() { records[i] = o.run(plans[i]) })
		}
		race.Wait()
		won := slices.IndexFunc(records, plan.Record.Succeeded)
		if left := c.Members("shop-http"); len(left) != 1 || won < 0 || !strings.Contains(fmt.Sprint(records[1-won].Differences), "no healthy member") {
			t.Fatalf("run %d left %d members:\n%+v\n%+v", run, len(left), records[0], records[1])
		}
		if back := operators[won].run(operators[won].plan(records[won].Undo...)); !back.Succeeded() {
			t.Fatalf("run %d could not be undone: %+v", run, back)
		}
	}
}

func TestScriptsThatEditOneLoadBalancerAtOnceTakeTurns(t *testing.T) {
	c, o := start(t)
	other := newOperator(t, c, time.Minute)
	add := func(pool string) plan.Request {
		return plan.Ask(plan.MemberAdd).With(plan.FieldPool, pool).With(plan.FieldMember, "web3")
	}
	mine, theirs := o.plan(add("shop-http")), other.plan(add("shop-https"))
	other.wants(other.run(theirs), plan.Done, 1, "")
	o.wants(o.run(mine), plan.Done, 1, "")
}

func TestACallIsNotSentAgainOnceItWouldEmptyThePool(t *testing.T) {
	c, o := start(t)
	o.cloud.before[1] = func() error { terraform(t, c, named("web2")); return errBusy }
	o.wants(o.run(o.plan(removal("web1"))), plan.Failed, 1, "no healthy member")
	c.WantMembers("shop-http", "web1:8080")
}

func TestACallIsSentAgainAfterAHarmlessEditByAnother(t *testing.T) {
	c, o := start(t)
	c.Apply("member", "add", "shop-http", "web3")
	o.cloud.before[1] = func() error { terraform(t, c, named("web3")); return errBusy }
	o.wants(o.run(o.plan(removal("web1"))), plan.Done, 2, "")
	c.WantAnswers("shop", 80, "web2:8080")
}

func TestOldMembersStayWhenAnotherRemovesTheNewOnes(t *testing.T) {
	c, o := start(t)
	o.cloud.before[3] = func() error {
		terraform(t, c, func(member scenario.Object) bool { return member.Port == 9090 })
		return errBusy
	}
	o.wants(o.run(o.plan(move)), plan.Failed, 3, "it would now have to add")
	c.WantAnswers("shop", 80, "web1:8080", "web2:8080")
}

func TestAPoolEmptiedInTheLastInstantIsNotVerified(t *testing.T) {
	c, o := start(t)
	o.cloud.before[1] = meanwhile(func() { terraform(t, c, named("web2")) })
	o.wants(o.run(o.plan(removal("web1"))), plan.Differs, 1, "no member left")
	c.Want(2, []string{"check", "shop"}, "TCP 80 has no member left")
}

// The provider can report a load balancer and its member ACTIVE while the member's deletion is still under way.
func TestAMemberIsMadeAnewAlthoughOctaviaIsSlowToDropIt(t *testing.T) {
	c, o := start(t)
	c.Apply("member", "disable", "shop-http", "web2")
	old := c.Named(scenario.Octavia, "lbaas/pools/"+c.Named(scenario.Octavia, "lbaas/pools", "shop-http").ID+"/members", "web2").ID
	o.cloud.lag = 8
	record := o.run(o.plan(plan.Ask(plan.MemberEnable).With(plan.FieldPool, "shop-http").With(plan.FieldMember, "web2")))
	if record.Outcome != plan.Done || slices.ContainsFunc(c.Members("shop-http"), func(member scenario.Object) bool { return member.ID == old }) {
		t.Errorf("web2 was not made anew: %+v", record)
	}
	c.WantMembers("shop-http", "web1:8080", "web2:8080")
}

func TestAnothersRouterEditIsNotAdopted(t *testing.T) {
	c, o := start(t)
	edge := c.Named(scenario.Neutron, "routers", "edge").ID
	o.cloud.after[1] = func() {
		c.Call(scenario.Neutron, "PUT", "routers/"+edge, `{"router": {"enable_default_route_ecmp": false}}`)
	}
	p := o.plan(plan.Ask(plan.GatewayRemove).With(plan.FieldRouter, "edge").With(plan.FieldGateway, "ext-a"))
	o.wants(o.run(p, plan.RiskStepOutage), plan.Failed, 1, "someone else changed edge")
}

func TestAnEditWaitsForTheLockOnlySoLong(t *testing.T) {
	c, holder := start(t)
	o := newOperator(t, c, 50*time.Millisecond)
	p := o.plan(removal("web1"))
	if _, err := holder.cloud.TryLock(t.Context(), p.Subjects[0].ID); err != nil {
		t.Fatal(err)
	}
	o.wants(o.run(p), plan.Refused, 0, "another ovnsight is still editing shop")
}

func TestNothingIsSentOnceMappingsCannotBePutBack(t *testing.T) {
	c, o := start(t)
	o.cloud.after[2] = func() { o.cloud.readOnly.Store(true) }
	o.wants(o.run(o.plan(move)), plan.Failed, 2, "takes no writes")
	c.WantAnswers("shop", 443, "web1:8443", "web2:8443")
}

func TestARestoreThatFailsStopsThePlanAndSaysWhy(t *testing.T) {
	_, o := start(t)
	o.cloud.before[3] = meanwhile(func() { o.cloud.readOnly.Store(true) })
	o.wants(o.run(o.plan(move)), plan.Failed, 3, "takes no writes")
}

func TestAPanicFailsTheEditAndKeepsTheMappings(t *testing.T) {
	c, o := start(t)
	o.cloud.after[1] = func() { panic("a bug") }
	o.wants(o.run(o.plan(removal("web1"))), plan.Failed, 1, "a bug")
	c.WantRightMappings("shop")
}

func TestAnEditThatNorthdHasNotCompiledIsNotVerified(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	o := newOperator(t, c, 3*time.Second)
	var frozen []map[string]string
	for _, r := range o.cloud.Snapshot().Balancers[0].Rows {
		frozen = append(frozen, r.Raw.VIPs)
	}
	o.cloud.compiled = func() []map[string]string { return frozen }
	o.wants(o.run(o.plan(removal("web1"))), plan.Differs, 1, "still sends 10.0.0.100:80 to 10.0.0.11:8080")
}

// stuckListener shows Octavia's record with a listener that stays pending from the first call on.
type stuckListener struct{ *meddled }

func (s stuckListener) Snapshot() *cloud.Snapshot {
	snapshot := *s.meddled.Snapshot()
	if s.sent.Load() > 0 {
		lb, tree := *snapshot.Balancers[0], *snapshot.Balancers[0].Asked
		tree.Listeners = slices.Clone(tree.Listeners)
		tree.Listeners[0].Provisioning, lb.Asked = "PENDING_UPDATE", &tree
		snapshot.Balancers = []*cloud.Balancer{&lb}
	}
	return &snapshot
}

func TestAnObjectLeftPendingIsNotDone(t *testing.T) {
	_, o := start(t)
	o.Editor = apply.NewEditor(stuckListener{o.cloud}, apply.Config{Patience: 3 * time.Second, CloudID: func() plan.CloudID { return plan.CloudID{} }})
	if record := o.run(o.plan(removal("web1"))); record.Succeeded() || !strings.Contains(fmt.Sprint(record.Differences), "PENDING_UPDATE") {
		t.Errorf("got %+v", record)
	}
}

// longPending shows the load balancer as pending since long ago.
type longPending struct{ *meddled }

func (l longPending) Snapshot() *cloud.Snapshot {
	snapshot := *l.meddled.Snapshot()
	lb, tree := *snapshot.Balancers[0], *snapshot.Balancers[0].Asked
	tree.Provisioning, tree.Updated, lb.Asked = "PENDING_UPDATE", "2020-01-01T00:00:00", &tree
	snapshot.Balancers = []*cloud.Balancer{&lb}
	return &snapshot
}

func TestAStuckLoadBalancerIsRefusedWhileItIsPlanned(t *testing.T) {
	_, o := start(t)
	editor := apply.NewEditor(longPending{o.cloud}, apply.Config{Patience: time.Hour, CloudID: func() plan.CloudID { return plan.CloudID{} }})
	want := "UPDATE load_balancer SET provisioning_status='ACTIVE' WHERE id='" + string(o.cloud.Snapshot().Balancers[0].ID)
	if _, err := editor.Plan(t.Context(), removal("web1")); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}
