package check

import (
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/test/cloudtest"
)

func TestAListedFindingGoesUnderACauseThatAppearsOnAnotherObject(t *testing.T) {
	var c compiler
	names, at := &namer{cloud: &cloud.Snapshot{}}, moment{now: cloudtest.Start}
	session := new(judge).suspect(bfdDown, cloud.Ref{Kind: cloud.KindSession, ID: "session", Owner: "router"}, "the session is down").
		stoppedBy(unheardOn(&cloud.Gateway{Network: "network"}))
	network := new(judge).suspect(bfdPeerDown, cloud.Ref{Kind: cloud.KindNetwork, ID: "network"}, "the peer is down").
		stopping("network", reach.PeerDown)
	expectOnly := func(want *suspect, hides int, ordered ...*suspect) {
		t.Helper()
		found := c.compile(ordered, nil, names, at).Findings
		if len(found) != 1 || found[0].Code != want.Code || found[0].Hides != hides {
			t.Fatalf("got %+v, want only %s, hiding %d", found, want.Code, hides)
		}
	}

	c.replace(nil, []*suspect{session})
	expectOnly(session, 0, session)
	if !session.listed.settled {
		t.Error("every report would link the session again")
	}
	c.replace(nil, []*suspect{network})
	expectOnly(network, 1, session, network)
	c.replace([]*suspect{network}, nil)
	expectOnly(session, 0, session)
}
