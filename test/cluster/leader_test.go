package cluster_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ovnsight/backend"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/plan"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/terminal"
)

const (
	kills    = 20
	patience = 30 * time.Second
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	tick, deadline := time.Tick(5*time.Millisecond), time.After(patience)
	for !holds() {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// meddle loses mappings, removes and adds members, and changes keys of its own, through any member, until ctx ends.
func meddle(ctx context.Context, members []*ovsdbtest.Server, healthy shop) {
	random := rand.New(rand.NewPCG(1, 2))
	for round, tick := 0, time.Tick(15*time.Millisecond); ctx.Err() == nil; round++ {
		choices := []string{
			lose(web1), lose(web2), healthy.members(web2), healthy.members("") + "," + putMapping(web2, healthy.Mappings[web2]),
			putMapping(foreign, fmt.Sprint("port:10.0.0.7:az", round)), put("external_ids", "other", fmt.Sprint(round)),
		}
		// A member may be dead or leaderless. The log tells what came of each try.
		if client, err := ovsdbtest.Dial(members[random.IntN(len(members))].Socket()); err == nil {
			client.Patience = 200 * time.Millisecond
			_, _ = client.Transact(northbound, choices[random.IntN(len(choices))])
			client.Close()
		}
		<-tick
	}
}

// repairOnce reports whether there was something to repair, and it was done and verified.
func repairOnce(t *testing.T, b *backend.Backend) bool {
	made, err := b.Plan(t.Context(), plan.Ask(plan.Repair))
	if err != nil || made.Empty() {
		return false
	}
	job := b.Apply(made, backend.Consent{})
	select {
	case <-job.Done():
	case <-time.After(patience):
		t.Errorf("a repair hangs: %+v", job.Record())
	}
	return job.Record().Succeeded()
}

func TestRepairsOutliveTwentyLeaders(t *testing.T) {
	cluster := ovsdbtest.NewCluster(t, ovsdbtest.CaseFile("healthy", "nb"))
	healthy := readShop(t, cluster)

	program := exec.Command(os.Args[0], "--nb", cluster.Remote())
	program.Env = []string{asProgram + "=1", "HOME=" + t.TempDir(), "OVN_RUNDIR=" + t.TempDir()}
	console := terminal.Start(t, program, 120, 30)
	console.Await("Overview")
	console.Keys("1")
	console.Await("10.0.0.100")
	console.Keys("enter")
	console.AwaitLine(web2+":8443", "ok, used by 2")

	settings := config.Settings{NB: config.Database{Source: cluster.Remote()}}
	b := must(backend.Open(t.Context(), backend.Options{Settings: settings, Scope: backend.Everything, Patience: time.Second}))
	defer b.Close()
	must(b.Load(t.Context()))
	// A load waits for only two members, and the connection to the third has goroutines too.
	eventually(t, "every member is connected", func() bool {
		stacks := make([]byte, 1<<20)
		return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), ").watchLag(") == len(cluster.Members)
	})
	goroutines := runtime.NumGoroutine()

	ctx, stop := context.WithCancel(t.Context())
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer stop()
	var repairs atomic.Int64
	tasks.Go(func() { meddle(ctx, cluster.Members, healthy) })
	tasks.Go(func() {
		for ctx.Err() == nil {
			changed := b.Changed()
			if repairOnce(t, b) {
				repairs.Add(1)
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	})
	for kill := range kills {
		killed, before := cluster.KillLeader(), repairs.Load()
		// The first may have been verified before the kill.
		eventually(t, fmt.Sprint("repairs go on after kill ", kill+1), func() bool { return repairs.Load() >= before+2 })
		killed.Start()
		cluster.Settle()
	}
	stop()
	tasks.Wait()
	eventually(t, "no goroutine is left over", func() bool { return runtime.NumGoroutine() <= goroutines })

	cluster.Transact(t, healthy.members(web2)+","+lose(web1))
	console.AwaitThat("web1 without its mapping, and no web2", func(screen string) bool {
		return strings.Contains(screen, "MISSING") && !strings.Contains(screen, web2+":") && !strings.Contains(screen, "stale")
	})
	eventually(t, "the last repair is done", func() bool { return repairOnce(t, b) })
	console.AwaitLine(web1+":8443", "ok, used by 2")
	console.AwaitGone("MISSING")

	cluster.Settle()
	replayed, writes := audit(t, healthy, readLog(t, cluster.Leader().File()))
	final := readShop(t, cluster).Mappings
	if !maps.Equal(replayed.Mappings, final) || writes < kills {
		t.Errorf("the log has %d repairs and ends with %v, but the database has %v", writes, replayed.Mappings, final)
	}
	if final[web1] != healthy.Mappings[web1] || final[web2] != "" || final[foreign] == "" {
		t.Errorf("the mappings end as %v", final)
	}
	t.Logf("%d writes of %d verified repairs", writes, repairs.Load())
}
