package guard

import (
	"testing"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/test/cloudtest"
)

// Its host's word makes it down, while OVN keeps its route: only the guard's write withdraws that.
func TestASessionThatHearsNothingIsStillRestarted(t *testing.T) {
	snapshot, p := cloudtest.Healthy().Snapshot(), newProver(false)
	session := snapshot.Router("edge").Sessions[0]
	session.State, session.Unheard = cloud.SessionDown, true
	p.decide(snapshot, cloudtest.Start)
	if d := p.decide(snapshot, cloudtest.Start.Add(moveGrace+time.Second)); len(d.restart) != 1 || d.restart[0] != session {
		t.Errorf("it restarts %v", d.restart)
	}
}
