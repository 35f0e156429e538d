package views

import (
	"slices"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/views/widget"
)

func TestARawRowShowsEveryKeyOfAMap(t *testing.T) {
	port := row.RouterPort{ExternalIDs: row.RouterPortIDs{IsGateway: "True", Subnets: "a b", OtherKeys: row.OtherKeys{"owner": "ops"}}}
	got := each(northRow("Logical_Router_Port", &port), widget.Line.String)
	want := []string{"  external_ids: ", "    neutron:is_ext_gw = True", "    neutron:subnet_ids = a b", "    owner = ops"}
	if !slices.Equal(got[len(got)-len(want):], want) {
		t.Errorf("got %q", got)
	}
}
