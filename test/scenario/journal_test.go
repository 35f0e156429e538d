package scenario_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/backend/model/plan"
	"ovnsight/test/scenario"
	"ovnsight/test/terminal"
)

// paced makes the demo's edits last long enough to be interrupted.
var paced = demo.Options{Pace: 40 * time.Millisecond}

func openPaced(t *testing.T) *scenario.Cloud { return scenario.OpenAs(t, scenario.Shop, paced) }

func journalRecords(t *testing.T, c *scenario.Cloud) []plan.Record {
	t.Helper()
	var journal struct{ Records []plan.Record }
	if err := json.Unmarshal([]byte(c.Want(0, words("journal -o json")).Out), &journal); err != nil {
		t.Fatal(err)
	}
	return journal.Records
}

func lastRecord(t *testing.T, c *scenario.Cloud) plan.Record {
	t.Helper()
	return journalRecords(t, c)[0]
}

func TestTheJournalTellsWhoDidWhatAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Apply(words("member remove shop-http web1")...)
	record := lastRecord(t, c)
	if record.User == "" || record.APIUser != "admin" || record.Cloud.NB == "" || !strings.HasPrefix(record.Steps[0].RequestID, "req-") || record.Ended.IsZero() {
		t.Errorf("the record lacks something: %+v", record)
	}
	c.Want(0, words("journal show"), "Before\n  pool shop-http: member web1 10.0.0.11:8080, enabled")
	c.Want(0, words("journal"), record.ID, "done", "remove web1 10.0.0.11:8080 from shop-http")
	stored, err := os.ReadFile(filepath.Join(c.Env["HOME"], ".local/state/ovnsight/journal.jsonl"))
	if err != nil || !strings.HasPrefix(string(stored), `{"version":1,`) || strings.Contains(string(stored), `"`+demo.Password+`"`) {
		t.Errorf("the journal is %s, %v", stored, err)
	}
}

func TestAnotherCloudsRecordsAreOutOfReach(t *testing.T) {
	t.Parallel()
	first, second := scenario.Demo(t, demo.Options{}), scenario.Demo(t, demo.Options{})
	second.Env["HOME"] = first.Env["HOME"]
	first.Apply(words("member remove shop-http web1")...)
	second.Want(1, words("journal undo --yes"), "no edit of this cloud")
}

func TestAKilledEditIsFoundAndFinished(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, paced)
	c.Demo.Inject(demo.Fault{Method: "DELETE", PathContains: "members", Applied: true, Hang: true})
	term := terminal.Start(t, c.Command(words("pool set-port shop-http 9090 --yes")...), 100, 50)
	term.Await("3. [done]")
	if outcome := lastRecord(t, c).Outcome; outcome != plan.Running {
		t.Fatalf("a live edit is %s", outcome)
	}
	c.Await("the first removal", func() bool { return len(c.Members("shop-http")) == 3 })
	term.Signal(syscall.SIGKILL)
	term.Wait()
	c.WriteNorth(`{"op": "update", "table": "Load_Balancer", "where": [], "row": {"ip_port_mappings": ["map", []]}}`)

	id := lastRecord(t, c).ID
	c.Want(0, words("lb rename shop store --dry-run"), "left unfinished", "ovnsight journal resume "+id)
	c.Apply("journal", "resume")
	wantShopOn(c, "9090")
	c.Want(0, words("journal"), "recovered")
	c.Want(1, words("journal resume --yes"), "no edit of this cloud")
}

func TestARepairSaysThatItHasNoInverse(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Batch("shop", "shop-http", 9090)
	c.Apply("repair", "shop")
	c.Want(1, words("journal undo --yes"), "cannot be undone")
}

func TestAnEditWorksWithoutAWritableHome(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Env["XDG_STATE_HOME"] = filepath.Join(os.DevNull, "state")
	c.Want(0, words("member remove shop-http web1 --yes"), "not in the journal", "XDG_STATE_HOME")
	c.WantMembers("shop-http", "web2:8080")
}
