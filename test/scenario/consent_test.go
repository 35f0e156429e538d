package scenario_test

import (
	"strings"
	"testing"
	"time"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

func TestYesCoversOnlyAnOutageThatTheCommandNames(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		// before is applied first; its edits are separated by semicolons. accept is empty if --yes is enough.
		before, edit, accept string
	}{
		{"", "lb delete shop", ""},
		{"", "lb disable shop", ""},
		{"", "listener delete 80", ""},
		{"", "listener disable 80", ""},
		{"", "pool delete shop-http", ""},
		{"", "pool disable shop-http", ""},
		{"", "gateway remove plain ext-a", ""},
		{"", "gateway set plain none", ""},
		{"", "member remove shop-http web1 web2", "last-healthy-member"},
		{"member remove shop-http web1", "member remove shop-http web2", "last-healthy-member"},
		{"member disable shop-http web1", "member disable shop-http web2", "last-healthy-member"},
		{"", "member take-out web1", "last-healthy-member"},
		{"pool create shop spare", "listener set-pool 80 spare", "last-healthy-member"},
		{"", "router set plain --snat off", "snat-off"},
		{"lb create blog app --port 80 --member web3 --member-port 8080", "journal undo", "deletion"},
		{"listener disable 80; listener enable 80", "journal undo", "port-closes"},
		{"gateway add tenant ext-a", "journal undo", "last-gateway"},
	} {
		t.Run(test.before+"; "+test.edit, func(t *testing.T) {
			t.Parallel()
			c := scenario.Demo(t, demo.Options{})
			for edit := range strings.SplitSeq(test.before, ";") {
				if edit != "" {
					c.Apply(words(edit)...)
				}
			}
			listed := strings.Contains(c.Want(0, words(test.edit+" --dry-run -o json"), `"outage"`).Out, `"must_accept": true`)
			if listed != (test.accept != "") {
				t.Errorf("must_accept is %t", listed)
			}
			line := test.edit + " --yes"
			if test.accept != "" {
				writes := c.Demo.Writes()
				c.Want(1, words(line), "OUTAGE", "add --accept "+test.accept)
				c.Want(1, words(line+" --accept slow-link"), "add --accept "+test.accept)
				if c.Demo.Writes() != writes {
					t.Fatal("a refused edit wrote something")
				}
				line += " --accept " + test.accept
			}
			c.Want(0, words(line), "OUTAGE", "Done and verified")
		})
	}
}

// Both are planned while the pool has two members, so the outage shows only when the later one is planned again.
func TestTwoRemovalsAtOnceLeaveThePoolAMember(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{Pace: 50 * time.Millisecond})
	results := make(chan scenario.Result)
	for _, member := range []string{"web1", "web2"} {
		go func() { results <- c.Run("member", "remove", "shop-http", member, "--yes") }()
	}
	first, second := <-results, <-results
	if first.Code+second.Code != 1 || !strings.Contains(first.Err+second.Err, "last-healthy-member") {
		t.Errorf("want one done and one refused:\n%s\n%s", first.All(), second.All())
	}
	if answers := c.Answers("shop", 80); len(answers) != 1 {
		t.Errorf("%q answer", answers)
	}
}
