package proof

import (
	"strings"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

func sessionOn(port int, reported cloud.SessionState) *cloud.Session {
	return &cloud.Session{Reported: reported, South: &row.Session{SourcePort: port, Status: reported.String(), Chassis: "gw1"}}
}

func TestARestartNeverReusesAPortOrBringsARouteBack(t *testing.T) {
	up, down, other := sessionOn(lowestPort, cloud.SessionUp), sessionOn(lowestPort+1, cloud.SessionDown), sessionOn(highestPort-1, cloud.SessionUp)
	snapshot := &cloud.Snapshot{Unattached: []*cloud.Session{up, down, other}}
	had := map[int]bool{up.South.SourcePort: true, down.South.SourcePort: true, other.South.SourcePort: true}
	for range 100 {
		writes := Restart(snapshot, []*cloud.Session{up, down})
		if writes[0].Status != "init" || writes[1].Status != "down" {
			t.Fatalf("got %+v", writes)
		}
		for _, write := range writes {
			if had[write.SourcePort] || write.SourcePort < lowestPort || write.SourcePort > highestPort {
				t.Fatalf("port %d is given out", write.SourcePort)
			}
			had[write.SourcePort], write.Row.SourcePort = true, write.SourcePort
		}
	}
}

func TestNoStatusIsWrittenWhereTheChassisCouldNotAnswer(t *testing.T) {
	live := row.Link{State: row.Live, Loaded: row.PartsSouth, SessionChassis: true}
	for name, test := range map[string]struct {
		south  row.Link
		access cloud.Access
		rowOn  string
		want   string
	}{
		"no RBAC":                    {live, cloud.Access{}, "", ""},
		"RBAC admits the chassis":    {live, cloud.Access{Restricted: true, BFDWritable: true}, "gw1", ""},
		"the row names another":      {live, cloud.Access{Restricted: true, BFDWritable: true}, "gw2", "RBAC"},
		"the row names none":         {live, cloud.Access{Restricted: true, BFDWritable: true}, "", "RBAC"},
		"RBAC has no rule for BFD":   {live, cloud.Access{Restricted: true}, "gw1", "RBAC"},
		"there is no such database":  {row.Link{}, cloud.Access{}, "", "was given"},
		"the database is not loaded": {row.Link{State: row.Connecting}, cloud.Access{}, "", "not connected"},
	} {
		session := sessionOn(lowestPort, cloud.SessionUp)
		session.South.Chassis = test.rowOn
		got := Obstacle(&cloud.Snapshot{Sources: cloud.Sources{SB: test.south}, Access: test.access}, session, "gw1")
		if (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
