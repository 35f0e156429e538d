package ovn

import (
	"testing"

	"ovnsight/test/ovsdbtest"
)

func TestSmoke(t *testing.T) {
	nb, sb := ovsdbtest.Case(t, "healthy")
	w := watchLoaded(t, North, nb.Remote())
	assertSameRows(t, w.state(), fileRows(t, North, ovsdbtest.CaseFile("healthy", "nb")))
	assertSameRows(t, watchLoaded(t, South, sb.Remote()).state(), fileRows(t, South, ovsdbtest.CaseFile("healthy", "sb")))
	t.Logf("%+v %+v", w.lastLink(), anyRow(t, w.state().LoadBalancers))
}
