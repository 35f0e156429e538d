package history

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

func succeed[T any](value T, err error) T {
	ensure(err)
	return value
}

func ensure(err error) {
	if err != nil {
		panic(err)
	}
}

// state is a cloud's rows, and in words, what the model makes of them.
type state struct {
	rows  row.Changes
	model string
}

func stateAt(t *testing.T, archive *Archive, at time.Time) state {
	t.Helper()
	tape := NewTape(Parts)
	player := succeed(archive.Play(t.Context(), Options{Parts: Parts, From: at, Tap: tape}))
	defer player.Close()
	ensure(player.Seek(at))
	moment := player.Moment()
	return state{withoutDeleted(tape.Rows()), describe(moment.State)}
}

func withoutDeleted(rows row.Changes) row.Changes {
	for _, table := range reflect.ValueOf(&rows).Elem().Fields() {
		for id, r := range table.Seq2() {
			if r.IsNil() {
				table.SetMapIndex(id, reflect.Value{})
			}
		}
		if table.Len() == 0 {
			table.SetZero()
		}
	}
	return rows
}

func describe(state *check.State) string {
	var words strings.Builder
	for _, lb := range state.Balancers {
		fmt.Fprintln(&words, lb.Name, lb.Health, lb.Summary, lb.Serving, lb.Members)
		for member := range lb.AllMembers() {
			fmt.Fprintln(&words, member.Address, member.Probe, member.Traffic)
		}
	}
	for _, router := range state.Routers {
		fmt.Fprintln(&words, router.Name, router.Health, router.Summary, len(router.Routes))
	}
	for gateway := range state.Gateways() {
		fmt.Fprintln(&words, gateway.Label(), gateway.Active, gateway.Hosted, gateway.Health)
	}
	for session := range state.Sessions() {
		fmt.Fprintln(&words, session.ID, session.State, session.Flaps)
	}
	for _, finding := range state.Report.Findings {
		fmt.Fprintln(&words, finding.Code, finding.Severity, finding.Summary)
	}
	return words.String()
}

// randomChange returns operations for the healthy case, and whether they are southbound.
func randomChange(random *rand.Rand, n int) (operations string, south bool) {
	one := func(words ...string) string { return words[random.IntN(len(words))] }
	address, peer := one("10.0.0.11", "10.0.0.12"), one("192.0.2.1", "198.51.100.1")
	mutate := func(table, mutation string) string {
		return `{"op":"mutate","table":"` + table + `","where":[],"mutations":[` + mutation + `]}`
	}
	update := func(table, where, columns string) string {
		return `{"op":"update","table":"` + table + `","where":[` + where + `],"row":{` + columns + `}}`
	}
	switch random.IntN(9) {
	case 0:
		return mutate("Load_Balancer", `["ip_port_mappings","delete",["set",["`+address+`"]]]`), false
	case 1:
		return mutate("Load_Balancer", fmt.Sprintf(`["ip_port_mappings","insert",["map",[["%s","port-%d:10.0.0.9"]]]]`, address, n)), false
	case 2:
		return update("Logical_Switch_Port", `["type","==","`+one("", "virtual")+`"]`, `"type":"`+one("", "virtual")+`","enabled":`+one("true", "false", `["set",[]]`)), false
	case 3:
		return fmt.Sprintf(`{"op":"insert","table":"Logical_Router_Static_Route","uuid-name":"r","row":{"ip_prefix":"10.9.%d.0/24","nexthop":"%s"}},`, n, peer) +
			`{"op":"mutate","table":"Logical_Router","where":[],"mutations":[["static_routes","insert",["named-uuid","r"]]]}`, false
	case 4:
		return fmt.Sprintf(`{"op":"insert","table":"Logical_Switch","row":{"name":"n-%d","external_ids":["map",[["a","\"é\n"]]]}},`, n) +
			fmt.Sprintf(`{"op":"delete","table":"Logical_Switch","where":[["name","==","n-%d"]]}`, random.IntN(n+1)), false
	case 5:
		return update("BFD", `["dst_ip","==","`+peer+`"]`, `"min_tx":`+one("300", `["set",[]]`)), false
	case 6:
		return update("Service_Monitor", `["ip","==","`+address+`"]`, `"status":"`+one("online", "offline")+`"`), true
	case 7:
		return update("Port_Binding", `["type","==","`+one("", "virtual")+`"]`, `"type":"`+one("", "virtual")+`"`), true
	}
	return update("BFD", `["dst_ip","==","`+peer+`"]`, `"status":"`+one("up", "down", "init")+`"`), true
}

// tick returns a time that is in a later millisecond than all before, and an earlier one than all after.
func tick() time.Time {
	next := func() time.Time {
		for was := time.Now().UnixMilli(); time.Now().UnixMilli() == was; {
			runtime.Gosched()
		}
		return time.Now()
	}
	defer next()
	return next()
}

// watch monitors two servers onto a tape. It returns once they have loaded, with a wait for all changes so far.
func watch(ctx context.Context, tasks *sync.WaitGroup, tape *Tape, nb, sb *ovsdbtest.Server) (catchUp func()) {
	var monitors []*ovn.Source
	for database, server := range map[ovn.Database]*ovsdbtest.Server{ovn.North: nb, ovn.South: sb} {
		source := succeed(ovn.Open(ovn.Config{Database: database, Source: server.Remote(), Parts: Parts}))
		monitors = append(monitors, source)
		tape.add(queued{database: side(database), at: time.Now(), Update: row.Update{Link: row.Link{State: row.Connecting}}})
		tasks.Go(func() {
			source.Run(ctx, func(update row.Update) { tape.add(queued{database: side(database), at: time.Now(), Update: update}) })
		})
	}
	tape.Await(ctx)
	return func() {
		for _, source := range monitors {
			ensure(source.Sync(ctx))
		}
	}
}

func TestThePastIsTheDatabaseThatStoppedThen(t *testing.T) {
	const changes = 14
	for seed, kind := range []string{"standalone", "clustered"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			nb, sb := ovsdbtest.Case(t, "healthy")
			if kind == "clustered" {
				nb = ovsdbtest.NewCluster(t, ovsdbtest.CaseFile("healthy", "nb")).Leader()
			}
			var tasks sync.WaitGroup
			t.Cleanup(tasks.Wait)
			tape, folder := NewTape(Parts), t.TempDir()
			catchUp := watch(t.Context(), &tasks, tape, nb, sb)
			recorder := succeed(NewRecorder(folder, roomy))
			defer recorder.Close()
			random, stopped := rand.New(rand.NewPCG(uint64(seed), 12)), map[time.Time]state{}
			for n := range changes {
				operations, south := randomChange(random, n)
				map[bool]*ovsdbtest.Server{false: nb, true: sb}[south].Transact(t, operations)
				catchUp()
				at := tick().Truncate(time.Millisecond)
				if n%5 == 4 {
					recorder.current.state = -1 << 40 // it has outgrown its start
				}
				ensure(recorder.Flush(tape, withoutAPI{}, true, at))
				stopped[at] = stoppedNow(t, &tasks, nb, sb)
			}
			if segments := succeed(listSegments(os.DirFS(folder))); len(segments) != 3 {
				t.Fatalf("the recording has %d segments", len(segments))
			}
			for at, want := range stopped {
				for _, archive := range []*Archive{OpenFiles(nb.File(), sb.File()), succeed(OpenRecording(folder))} {
					if got := stateAt(t, archive, at); got.model != want.model || !reflect.DeepEqual(got.rows, want.rows) {
						t.Fatalf("the %s at %v gives other rows, or the model\n%s\nwant\n%s", archive.Kind, at, got.model, want.model)
					}
				}
			}
		})
	}
}

// stoppedNow has the rows that the servers give a new client, and the model of their files as they are.
func stoppedNow(t *testing.T, tasks *sync.WaitGroup, nb, sb *ovsdbtest.Server) state {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	tape, copies := NewTape(Parts), t.TempDir()
	watch(ctx, tasks, tape, nb, sb)
	for name, server := range map[string]*ovsdbtest.Server{"nb": nb, "sb": sb} {
		ensure(os.WriteFile(filepath.Join(copies, name), succeed(os.ReadFile(server.File())), 0o600))
	}
	return state{withoutDeleted(tape.Rows()), stateAt(t, OpenFiles(filepath.Join(copies, "nb"), filepath.Join(copies, "sb")), End).model}
}
