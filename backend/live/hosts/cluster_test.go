package hosts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ovnsight/ovn/row"
)

const leaderStatus = `aaaa
Name: OVN_Northbound
Cluster ID: c1c1 (c1c1-full)
Server ID: aaaa (aaaa-full)
Role: leader
Election timer: 10000
Connections: <-bbbb ->bbbb (->cccc) <-dddd
Servers:
    dddd (dddd at ssl:10.0.0.4:6643) next_index=9 match_index=8 last msg 10001 ms ago
    aaaa (aaaa at ssl:10.0.0.1:6643) (self) next_index=2 match_index=8 last msg 999999 ms ago
    bbbb (bbbb at ssl:[fd00::2]:6643) next_index=9 match_index=8 last msg 7000 ms ago
    cccc (cccc at ssl:10.0.0.3:6643) next_index=9 match_index=8 last msg 50 ms ago
`

func TestARosterIsReadOnlyFromTheMemberThatWasAsked(t *testing.T) {
	asked := row.Server{Cluster: "c1c1-full", ID: "aaaa-full"}
	want := []row.RosterMember{
		{ID: "aaaa", Address: "ssl:10.0.0.1:6643", Heard: true}, {ID: "cccc", Address: "ssl:10.0.0.3:6643"},
		{ID: "dddd", Address: "ssl:10.0.0.4:6643"}, {ID: "bbbb", Address: "ssl:[fd00::2]:6643", Heard: true},
	}
	for _, output := range []string{leaderStatus, "a banner\n" + strings.ReplaceAll(leaderStatus, "\n", "\r\n") + "\r\n"} {
		if roster, err := parseRoster(output, asked); err != nil || !roster.FromLeader || !slices.Equal(roster.Members, want) {
			t.Errorf("got %+v, %v", roster, err)
		}
	}
	head, _, _ := strings.Cut(leaderStatus, "Servers:")
	for what, output := range map[string]string{
		"nothing":         "",
		"cut short":       head,
		"another cluster": strings.Replace(leaderStatus, "c1c1-full", "c2c2-full", 1),
		"another member":  strings.Replace(leaderStatus, "aaaa-full", "bbbb-full", 1),
		"an escape":       strings.Replace(leaderStatus, "10.0.0.3", "\x1b[2J", 1),
		"an option":       strings.Replace(leaderStatus, "ssl:10.0.0.3", "--help", 1),
		"too many":        leaderStatus + strings.Repeat("    eeee (eeee at tcp:e:1)\n", mostMembers),
	} {
		if roster, err := parseRoster(output, asked); err == nil || strings.Contains(fmt.Sprint(err), "\x1b") {
			t.Errorf("%s gives %+v, %v", what, roster, err)
		}
	}
}
