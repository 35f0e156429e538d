package sweep

import (
	"maps"
	"reflect"
	"sync"
	"testing"
	"time"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
	"ovnsight/test/cloudtest"
)

// replica keeps the rows that ovnsight's own client reads from a server.
type replica struct {
	source *ovn.Source
	mu     sync.Mutex
	link   row.Link
	rows   row.Changes
}

func newReplica(t *testing.T, database ovn.Database, remote string, parts row.Part) *replica {
	source, err := ovn.Open(ovn.Config{Database: database, Source: remote, Parts: parts, Timing: ovn.Timing{Silence: time.Minute, Abandon: time.Minute}})
	must(t, err)
	r, loaded := &replica{source: source}, make(chan struct{})
	done := sync.OnceFunc(func() { close(loaded) })
	var running sync.WaitGroup
	running.Go(func() {
		source.Run(t.Context(), func(update row.Update) {
			r.mu.Lock()
			defer r.mu.Unlock()
			merge(&r.rows, update.Changes)
			r.link = update.Link
			if r.link.Current(parts) || r.link.State == row.Failed {
				done()
			}
		})
	})
	t.Cleanup(running.Wait)
	<-loaded
	return r
}

func merge(into *row.Changes, changes row.Changes) {
	from, to := reflect.ValueOf(changes), reflect.ValueOf(into).Elem()
	for i := range from.NumField() {
		if to.Field(i).IsNil() {
			to.Field(i).Set(reflect.MakeMap(to.Field(i).Type()))
		}
		for uuid, value := range from.Field(i).Seq2() {
			if value.IsNil() {
				value = reflect.Value{}
			}
			to.Field(i).SetMapIndex(uuid, value)
		}
	}
}

// all returns every row, as if it had been read from a file at some time.
func (r *replica) all(t *testing.T, at time.Time) (update row.Update) {
	must(t, r.source.Sync(t.Context()))
	r.mu.Lock()
	defer r.mu.Unlock()
	merge(&update.Changes, r.rows)
	update.Link = r.link
	update.Link.State, update.Link.Since = row.File, at
	// Every controller keeps up with the sweep's use of nb_cfg.
	for _, global := range update.Changes.SouthGlobal {
		for uuid, heartbeat := range maps.Clone(update.Changes.Heartbeats) {
			current := *heartbeat
			current.Sequence, update.Changes.Heartbeats[uuid] = global.Sequence, &current
		}
	}
	return update
}

func (r *replica) label(uuid row.UUID) *row.PortLabel {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.rows.PortLabels[uuid]
}

// credentials is what OpenStack said of a sound cloud, and when. The zero value is a run without any.
type credentials struct {
	records *cloud.Records
	at      time.Time
}

func readCredentials(t *testing.T, snapshot string) credentials {
	archive, err := history.OpenSnapshot(snapshot)
	must(t, err)
	defer archive.Close()
	player, err := archive.Play(t.Context(), history.Options{Parts: row.PartsNorth | row.PartsSouth})
	must(t, err)
	defer player.Close()
	must(t, player.Seek(history.End))
	records := player.Builder().Records()
	readAgain(records.Networks)
	readAgain(records.Groups)
	return credentials{&records, player.Now()}
}

// readAgain does what check does with a record that is older than its rows. OpenStack's answer stays the same.
func readAgain[Tree any](records map[api.ID]cloud.Record[Tree]) {
	for id, record := range records {
		if !record.Overtaken.IsZero() {
			records[id] = cloud.Record[Tree]{Tree: record.Tree, Read: record.Overtaken}
		}
	}
}

// ours is ovnsight on a rig's databases.
type ours struct {
	t *testing.T
	// checking has the rows that check loads, and tracing the names too.
	checking, tracing, south *replica
}

func newOurs(r *rig) *ours {
	return &ours{
		r.t, newReplica(r.t, ovn.North, r.nb.Remote(), row.PartsNorth), newReplica(r.t, ovn.North, r.nb.Remote(), row.PartsNorth|row.PartNames),
		newReplica(r.t, ovn.South, r.sb.Remote(), row.PartsSouth),
	}
}

// look builds the cloud afresh, as a command does, so it knows nothing of the time before the damage.
func (o *ours) look(north *replica, c credentials) *check.State {
	builder, loaded, now := build.New(), cloudtest.Start, cloudtest.Start
	if c.records != nil {
		loaded, now = c.records.Loaded, c.at
	}
	rows := north.all(o.t, loaded)
	builder.North(rows, loaded)
	builder.South(o.south.all(o.t, loaded), loaded)
	if c.records != nil {
		builder.Restore(*c.records, true)
	}
	// A command fetches Neutron's notes on the few ports that a comparison asks about.
	noted := row.Table[row.PortLabel]{}
	for _, comparison := range builder.Snapshot(now).Compared {
		for _, uuid := range comparison.Noted {
			noted[uuid] = o.tracing.label(uuid)
		}
	}
	if north == o.checking && len(noted) > 0 {
		builder.North(row.Update{Link: rows.Link, Changes: row.Changes{PortLabels: noted}}, loaded)
	}
	return check.Look(builder.Snapshot(now), now)
}

// findings returns those at warning or worse.
func (o *ours) findings(c credentials) (found []*check.Finding) {
	must(o.t, o.tracing.source.Sync(o.t.Context()))
	for _, finding := range o.look(o.checking, c).Report.Findings {
		if finding.Severity.AtLeast(check.Warning) {
			found = append(found, finding)
		}
	}
	return found
}

// answer is what trace says of a flow.
type answer struct {
	verdict reach.Verdict
	why     string
	// beyondTracer is whether it blames what ovn-trace cannot judge: a packet after the first, or a load balancer that
	// a packet meets only on the router, where that depends on the client's chassis.
	beyondTracer bool
	// unhosted is whether it blames a gateway without a chassis. The request to a load balancer may pass that router, but
	// nothing translates the reply back.
	unhosted bool
}

func (o *ours) traces(c credentials, flows []flow) []answer {
	state, answers := o.look(o.tracing, c), make([]answer, len(flows))
	for i, f := range flows {
		words := trace.Words{From: f.from.port, To: f.to.String() + "/" + f.protocol}
		if f.from.wire != "" {
			words.From, words.Via = internet.String(), f.from.network
		}
		traced, err := trace.Ask(state.Snapshot, words)
		if err != nil { // such as a port that is gone: that claims nothing
			answers[i] = answer{verdict: reach.Unknown, why: err.Error()}
			continue
		}
		answers[i] = answerOf(traced)
	}
	return answers
}

func answerOf(traced *trace.Trace) answer {
	a, delivers := answer{verdict: traced.Verdict}, false
	for branch := range traced.Branches() {
		delivers = delivers || branch.Verdict == reach.Delivered
		if cause := branch.Cause; cause != nil {
			a.unhosted = a.unhosted || cause.Reason == reach.GatewayUnhosted
			a.why, a.beyondTracer = cause.Text(), a.beyondTracer || cause.Leg != reach.Request || cause.Reason == reach.BalancerDetached ||
				cause.Reason == reach.StatelessClient
		}
	}
	if a.verdict == reach.Partial && !delivers { // some are dropped, and the rest is unknown
		a.verdict = reach.Unknown
	}
	return a
}
