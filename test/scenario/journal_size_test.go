package scenario_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

func journalPath(c *scenario.Cloud) string {
	return filepath.Join(c.Env["HOME"], ".local/state/ovnsight/journal.jsonl")
}

func TestTheJournalGrowsWithTheEdit(t *testing.T) {
	t.Parallel()
	size := func(members int) int64 {
		c := scenario.Demo(t, demo.Options{})
		pool, subnet := c.Named(scenario.Octavia, "lbaas/pools", "shop-dns").ID, c.Named(scenario.Neutron, "subnets", "app").ID
		list := make([]string, members)
		for i := range list {
			list[i] = fmt.Sprintf(`{"name": "dns%d", "address": "10.0.0.%d", "protocol_port": 53, "subnet_id": %q}`, i, 105+i, subnet)
		}
		c.Call(scenario.Octavia, "PUT", "lbaas/pools/"+pool+"/members", `{"members": [`+strings.Join(list, ",")+`]}`)
		c.Await("the members", func() bool { return len(c.Members("shop-dns")) == members })
		c.Apply(words("pool set-port shop-dns 5353")...)
		info, err := os.Stat(journalPath(c))
		if steps := len(lastRecord(t, c).Steps); err != nil || steps < 2*members {
			t.Fatalf("%d steps, %v", steps, err)
		}
		return info.Size()
	}
	small, large := size(14), size(140)
	t.Logf("%d bytes for 14 members, and %d for 140", small, large)
	if large > 15*small {
		t.Error("that is more than 15 times as much")
	}
}

func TestATornOnlyLineIsPassedOver(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	if err := os.MkdirAll(filepath.Dir(journalPath(c)), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(journalPath(c), []byte(`{"version":1,"record":{"id":"cut`), 0o600); err != nil {
		t.Fatal(err)
	}
	c.Want(0, words("journal -o json"), `"records": []`, "line 1 is cut off")
	c.Apply(words("lb rename shop store")...)
	c.Want(0, words("journal undo --yes"), "line 1 is cut off", "Done and verified")
}

func TestNoUndoIsOfferedForAnEditThatIsNotInTheJournal(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(env map[string]string){
		"unwritable": func(env map[string]string) { env["XDG_STATE_HOME"] = filepath.Join(os.DevNull, "state") },
		"no home":    func(env map[string]string) { delete(env, "HOME") },
	} {
		c := scenario.Demo(t, demo.Options{})
		change(c.Env)
		if said := c.Want(0, words("lb rename shop store --yes"), "not in the journal").All(); strings.Contains(said, "journal undo") {
			t.Errorf("%s:\n%s", name, said)
		}
	}
}

// A placeholder is no name: it must be neither replaced in one, nor left in the journal to be taken for one.
func TestAPlaceholderIsNeverTakenForAName(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	c.Want(0, words("member add shop-http web3:8080 web3:9090 --name NEW-member-1-ID --yes"))
	c.WantMembers("shop-http", "NEW-member-1-ID:8080", "NEW-member-1-ID:9090", "web1:8080", "web2:8080")

	c.Want(0, words("pool create shop NEW-pool-1-ID --member web3:8080 --yes"), "lbaas/pools/NEW-pool-1-ID/members")
	c.Demo.Inject(demo.Fault{Method: "POST", PathContains: "pools", Status: 500})
	c.Want(1, words("pool create shop other --yes"))
	c.Run(words("journal undo --yes")...)
	c.WantMembers("NEW-pool-1-ID", "web3:8080")
}
