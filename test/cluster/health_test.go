package cluster_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ovnsight/cmd"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/terminal"
)

type finding struct {
	Code, Summary, Remedy string
	Evidence              []string
}

// verdict is what check prints of a northbound database.
type verdict struct {
	exit     int
	Findings []finding
	OVN      struct {
		Databases []struct {
			Members      int
			FailuresLeft *int `json:"failures_left"`
			Servers      []struct {
				Remote, State, Role string
				Behind              int
			}
		}
	}
}

func ovnsight(ctx context.Context, t *testing.T, out, remarks io.Writer, args ...string) (exit int) {
	variables := map[string]string{"HOME": t.TempDir(), "OVN_RUNDIR": t.TempDir()}
	return cmd.Run(ctx, args, nil, out, remarks, func(name string) string { return variables[name] })
}

func checkNorth(t *testing.T, remotes string, more ...string) (v verdict) {
	t.Helper()
	var out, remarks strings.Builder
	v.exit = ovnsight(t.Context(), t, &out, &remarks, append([]string{"check", "-o", "json", "--nb", remotes}, more...)...)
	if err := json.Unmarshal([]byte(out.String()), &v); err != nil {
		t.Fatalf("%v: %s", err, remarks.String())
	}
	return v
}

// only fails unless there is one finding, which names the server.
func (v verdict) only(t *testing.T, code, remote string) finding {
	t.Helper()
	if len(v.Findings) != 1 || v.exit == 0 || v.Findings[0].Code != code || !strings.Contains(fmt.Sprint(v.Findings[0]), remote) {
		t.Fatalf("want %s of %s, and check gives %+v", code, remote, v)
	}
	return v.Findings[0]
}

func (v verdict) failuresLeft() string {
	if left := v.OVN.Databases[0].FailuresLeft; left != nil {
		return fmt.Sprint(*left)
	}
	return "unknown"
}

func wantSound(t *testing.T, cluster *ovsdbtest.Cluster) {
	t.Helper()
	cluster.Settle()
	if v := checkNorth(t, cluster.Remote()); v.exit != 0 || len(v.Findings) > 0 || v.failuresLeft() != "1" {
		t.Fatalf("check gives %+v", v)
	}
	// A member that joined anew must have taken the place of its former self.
	eventually(t, "the cluster has three members", func() bool {
		return strings.Count(cluster.Leader().Control("cluster/status", northbound), " at unix:") == 3
	})
}

var quotedCommand = regexp.MustCompile("`([^`]+)`")

// follow runs those of a remedy's commands that hold a word, on a member and with the leader, as an operator would.
func follow(t *testing.T, f finding, word string, member, leader *ovsdbtest.Server) {
	t.Helper()
	fillIn := strings.NewReplacer("/run/ovn/ovnnb_db.ctl", leader.ControlSocket(), "FILE", member.File(),
		"LEADER_RAFT_ADDRESS", leader.RaftAddress(), "RAFT_ADDRESS", member.RaftAddress())
	lines := slices.DeleteFunc(quotedCommand.FindAllStringSubmatch(f.Remedy, -1), func(match []string) bool { return !strings.Contains(match[1], word) })
	if len(lines) != 1 {
		t.Fatalf("the remedy has %d commands with %s: %s", len(lines), word, f.Remedy)
	}
	for command := range strings.SplitSeq(fillIn.Replace(lines[0][1]), " && ") {
		words := strings.Fields(command)
		ovsdbtest.Run(t, words[0], words[1:]...)
	}
}

func rejoin(t *testing.T, f finding, cluster *ovsdbtest.Cluster, member *ovsdbtest.Server) {
	t.Helper()
	member.Stop()
	follow(t, f, "cluster/kick", member, cluster.Leader())
	follow(t, f, "join-cluster", member, cluster.Leader())
	member.Start()
}

// steadyCluster has no election unless one is asked for, and its members do not notice that they are cut off.
func steadyCluster(t *testing.T) *ovsdbtest.Cluster {
	return ovsdbtest.NewClusterWithTimer(t, ovsdbtest.CaseFile("healthy", "nb"), time.Minute)
}

func quickCluster(t *testing.T) *ovsdbtest.Cluster {
	return ovsdbtest.NewClusterWithTimer(t, ovsdbtest.CaseFile("healthy", "nb"), time.Second)
}

func TestSoundServersRaiseNothing(t *testing.T) {
	t.Parallel()
	cluster := steadyCluster(t)
	leader := cluster.Leader()
	relay, alias := leader.Relay().Remote(), leader.Listen("tcp", "127.0.0.1")
	for remotes, want := range map[string]string{
		cluster.Remote():                                                 "1",
		cluster.Remote() + "," + relay:                                   "1",
		cluster.Remote() + "," + alias:                                   "1",
		leader.Remote() + "," + alias + "," + relay:                      "unknown",
		cluster.Followers()[0].Remote():                                  "unknown",
		ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb")).Remote(): "unknown",
	} {
		if v := checkNorth(t, remotes); v.exit != 0 || len(v.Findings) > 0 || v.failuresLeft() != want || strings.Contains(fmt.Sprint(v), "checking") {
			t.Errorf("%s: check gives %+v", remotes, v)
		}
	}
}

func TestADeadMemberIsNamedAndMended(t *testing.T) {
	t.Parallel()
	cluster := quickCluster(t)
	dead := cluster.Followers()[0]
	dead.Stop()
	v := checkNorth(t, cluster.Remote())
	f := v.only(t, "db-server-unreachable", dead.Remote())
	if v.exit != 2 || v.failuresLeft() != "0" {
		t.Errorf("check gives %+v", v)
	}
	follow(t, f, "cluster/status", dead, cluster.Leader())
	dead.Start()
	wantSound(t, cluster)
	rejoin(t, f, cluster, dead)
	wantSound(t, cluster)
}

func TestAFrozenMemberIsNamed(t *testing.T) {
	t.Parallel()
	cluster := steadyCluster(t)
	frozen := cluster.Followers()[0]
	frozen.Freeze()
	checkNorth(t, cluster.Remote()).only(t, "db-server-unreachable", frozen.Remote()+": connected, but no OVSDB answer came within 6s")
}

func TestACutOffMemberIsNamedAndMended(t *testing.T) {
	t.Parallel()
	cluster := quickCluster(t)
	lonely := cluster.Followers()[0]
	lonely.Isolate()
	eventually(t, "it notices", func() bool {
		return strings.Contains(lonely.Control("cluster/status", northbound), "Status: disconnected")
	})
	f := checkNorth(t, cluster.Remote()).only(t, "db-server-cut-off", lonely.Remote())
	rejoin(t, f, cluster, lonely)
	wantSound(t, cluster)
}

func TestALaggingMemberIsNamedAndMended(t *testing.T) {
	t.Parallel()
	cluster := steadyCluster(t)
	slow := cluster.Followers()[0]
	slow.Isolate()
	for round := range 5 {
		cluster.Transact(t, put("external_ids", "other", fmt.Sprint(round)))
	}
	checkNorth(t, cluster.Remote()).only(t, "db-server-behind", slow.Remote()+" says that it is connected, and lacks about 5 ")
	slow.Stop()
	slow.Start()
	// With so long an election timer, only a write makes the leader speak soon.
	eventually(t, "it hears the leader", func() bool {
		cluster.Transact(t, put("external_ids", "other", time.Now().String()))
		return !strings.Contains(slow.Control("cluster/status", northbound), "Leader: unknown")
	})
	wantSound(t, cluster)
}

func TestAMemberOfAnotherClusterIsNamedAndMended(t *testing.T) {
	t.Parallel()
	cluster := quickCluster(t)
	stranger := cluster.Followers()[0]
	stranger.Stop()
	if err := os.Remove(stranger.File()); err != nil {
		t.Fatal(err)
	}
	ovsdbtest.Run(t, "ovsdb-tool", "create-cluster", stranger.File(), ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb")).File(), stranger.RaftAddress())
	stranger.Start()
	f := checkNorth(t, stranger.Remote()+","+cluster.Remote()).only(t, "db-server-foreign", stranger.Remote())
	rejoin(t, f, cluster, stranger)
	wantSound(t, cluster)
}

func TestALostQuorumIsOneFindingAndIsMended(t *testing.T) {
	t.Parallel()
	cluster := quickCluster(t)
	survivor, others := cluster.Members[0], cluster.Members[1:]
	cluster.Transact(t, put("external_ids", "other", "kept"))
	cluster.Settle()
	for _, other := range others {
		other.Stop()
	}
	eventually(t, "it notices", func() bool {
		return strings.Contains(survivor.Control("cluster/status", northbound), "Status: disconnected")
	})
	f := checkNorth(t, cluster.Remote()).only(t, "db-no-quorum", others[1].Remote())
	survivor.Stop()
	follow(t, f, "create-cluster", survivor, survivor)
	survivor.Start()
	for _, other := range others {
		if err := os.Remove(other.File()); err != nil {
			t.Fatal(err)
		}
		follow(t, f, "join-cluster", other, cluster.Leader())
		other.Start()
		cluster.Settle()
	}
	wantSound(t, cluster)
	if readShop(t, cluster).IDs["other"] != "kept" {
		t.Error("the new cluster lacks the last change")
	}
}

func TestTheLeadersHostTellsOfUnlistedMembers(t *testing.T) {
	t.Parallel()
	cluster := steadyCluster(t)
	leader, lost := cluster.Leader(), cluster.Followers()[0]
	prefix := filepath.Join(t.TempDir(), "on-host")
	script := fmt.Sprintf("[ \"$5\" = cluster/status ] && exec \"$1\" \"$2\" -t %s \"$5\" \"$6\"\n", leader.ControlSocket())
	if err := os.WriteFile(prefix, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	listed, south := leader.Listen("tcp", "127.0.0.1"), ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "sb"))
	check := func(want string) verdict {
		t.Helper()
		v := checkNorth(t, listed, "--sb", south.Remote(), "--host-exec", "sh "+prefix, "--code", "db-member-lost,db-server-unreachable")
		if got := fmt.Sprint(v.OVN.Databases[0].Members, " members, failures left: ", v.failuresLeft()); got != want {
			t.Fatalf("want %s, and check gives %s: %+v", want, got, v)
		}
		return v
	}
	if v := check("3 members, failures left: 1"); v.exit != 0 {
		t.Fatalf("check gives %+v", v)
	}
	lost.Stop()
	f := check("3 members, failures left: 0").only(t, "db-member-lost", lost.RaftAddress())
	follow(t, f, "cluster/kick", lost, leader)
	if v := check("2 members, failures left: 0"); v.exit != 0 {
		t.Fatalf("check gives %+v", v)
	}
}

func TestACertificateThatEndsSoonIsNamed(t *testing.T) {
	t.Parallel()
	ca := ovsdbtest.NewCA(t, "short-lived CA")
	server, client := ca.Issue("db"), ca.Issue("operator")
	remote := ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb"), server.ServerArgs()...).Listen("ssl", "127.0.0.1")
	v := checkNorth(t, remote, "--private-key", client.PrivateKey, "--certificate", client.Certificate, "--ca-cert", client.CACert)
	for _, words := range []string{`our certificate "operator" ends`, `the server certificate "db" ends`, `the CA certificate "short-lived CA" ends`} {
		if v.exit != 2 || len(v.Findings) != 3 || !strings.Contains(fmt.Sprint(v), words) {
			t.Errorf("check does not say %s: %+v", words, v)
		}
	}
}

// sharedText is output that a test reads while it is written.
type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func TestLeadersAndLossesShowInTheConsoleTheMetricsAndTheRecording(t *testing.T) {
	t.Parallel()
	cluster, recording, log := quickCluster(t), t.TempDir(), &sharedText{}
	ctx, stop := context.WithCancel(t.Context())
	var guard sync.WaitGroup
	defer guard.Wait()
	defer stop()
	guard.Go(func() {
		ovnsight(ctx, t, log, log, "guard", "--dry-run", "--nb", cluster.Remote(), "--record", recording, "--metrics", "127.0.0.1:0")
	})
	var url string
	eventually(t, "the guard serves metrics", func() bool {
		url = regexp.MustCompile(`http://[0-9.:]+/metrics`).FindString(log.String())
		return url != ""
	})
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	awaitMetric := func(format string, arguments ...any) {
		t.Helper()
		line := "ovnsight_database_" + fmt.Sprintf(format, arguments...) + "\n"
		eventually(t, line, func() bool {
			response, err := client.Get(url)
			if err != nil {
				return false
			}
			defer response.Body.Close()
			return strings.Contains(string(must(io.ReadAll(response.Body))), line)
		})
	}
	program := exec.Command(os.Args[0], "--nb", cluster.Remote())
	program.Env = []string{asProgram + "=1", "HOME=" + t.TempDir(), "OVN_RUNDIR=" + t.TempDir()}
	console := terminal.Start(t, program, 160, 30)
	console.AwaitLine("OVN itself", "NB ● 3 ok", "1 to spare")
	awaitMetric(`failures_left{database="nb"} 1`)
	events := func() string {
		var out strings.Builder
		ovnsight(t.Context(), t, &out, io.Discard, "events", "--history", recording)
		return out.String()
	}
	eventually(t, "the recording has begun", func() bool {
		return ovnsight(t.Context(), t, io.Discard, io.Discard, "events", "--history", recording) == 0
	})

	first := cluster.Leader()
	first.Control("cluster/failure-test", "transfer-leadership") // as it does before a snapshot
	awaitMetric(`server_leader{database="nb",server=%q} 0`, first.Remote())
	second := cluster.Leader()
	awaitMetric(`server_leader{database="nb",server=%q} 1`, second.Remote())
	console.Await("leads now")
	second.Stop()
	third := cluster.Leader()
	awaitMetric(`server_state{database="nb",server=%q,state="unreachable"} 1`, second.Remote())
	awaitMetric(`server_leader{database="nb",server=%q} 1`, third.Remote())
	awaitMetric(`failures_left{database="nb"} 0`)
	console.AwaitLine("OVN itself", "1 unreachable", "none to spare")
	console.Await("NB ▲ 2/3")
	stop()
	guard.Wait()

	told := events()
	handOver, _, _ := strings.Cut(told, "follows")
	for _, words := range []string{
		second.Remote() + " leads now, and " + first.Remote() + " follows",
		third.Remote() + " leads now, after the loss of " + second.Remote(),
		"db-server-unreachable",
	} {
		if !strings.Contains(told, words) || strings.Contains(handOver, "unknown") || strings.Contains(handOver, "warning") {
			t.Fatalf("the events lack %q, or call the hand-over trouble:\n%s", words, told)
		}
	}
}
