package cluster_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// commit is one transaction in a cluster's log.
type commit struct {
	Comment   string                                `json:"_comment"`
	IsDiff    bool                                  `json:"_is_diff"`
	Balancers map[string]map[string]json.RawMessage `json:"Load_Balancer"`
}

// readLog returns the transactions in a member's file, without those that a later leader replaced.
func readLog(t *testing.T, file string) []commit {
	type entry struct {
		Index int
		Data  [2]*commit // a schema, and a transaction
	}
	var entries []entry
	for line := range bytes.Lines(must(os.ReadFile(file))) {
		var e entry
		if line[0] != '{' {
			continue
		}
		if err := json.Unmarshal(line, &e); err != nil {
			t.Fatal(err)
		}
		if e.Index > 0 {
			entries = append(slices.DeleteFunc(entries, func(earlier entry) bool { return earlier.Index >= e.Index }), e)
		}
	}
	var commits []commit
	for _, e := range entries {
		if e.Data[1] != nil && len(e.Data[1].Balancers) > 0 {
			commits = append(commits, *e.Data[1])
		}
	}
	return commits
}

// apply changes a column as the log does, and returns the keys that changed.
func (c column) apply(t *testing.T, diff json.RawMessage) []string {
	var changes column
	if diff != nil {
		if err := json.Unmarshal(diff, &changes); err != nil {
			t.Fatal(err)
		}
	}
	for key, value := range changes {
		if c[key] == value {
			delete(c, key)
		} else {
			c[key] = value
		}
	}
	return slices.Collect(maps.Keys(changes))
}

// audit replays the log, and judges each of ovnsight's writes by the row that it landed on.
// It returns the row at the end, and the number of those writes.
func audit(t *testing.T, healthy shop, commits []commit) (now shop, writes int) {
	now = shop{VIPs: maps.Clone(healthy.VIPs), Mappings: maps.Clone(healthy.Mappings)}
	for i, c := range commits {
		if !c.IsDiff || len(c.Balancers) != 1 {
			t.Fatalf("commit %d is not a change to one row: %+v", i, c)
		}
		columns := slices.Collect(maps.Values(c.Balancers))[0]
		now.VIPs.apply(t, columns["vips"])
		changed := now.Mappings.apply(t, columns["ip_port_mappings"])
		if !strings.HasPrefix(c.Comment, "ovnsight") {
			continue
		}
		writes++
		if len(columns) != 1 || len(changed) == 0 {
			t.Errorf("commit %d changed more than mappings: %s", i, columns)
		}
		for _, address := range changed {
			want := ""
			if now.serves(address) {
				want = healthy.Mappings[address]
			}
			if address == foreign || now.Mappings[address] != want {
				t.Errorf("commit %d made the mapping of %s %q, with vips %v", i, address, now.Mappings[address], now.VIPs)
			}
		}
	}
	return now, writes
}
