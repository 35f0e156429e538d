package check

import (
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

func TestOnlyAPlainNameStandsInForAnID(t *testing.T) {
	const id, other = "13bd7726-069e-407c-86ff-bb27ed20bff1", "6db767b8-e6e9-4e5a-a044-d23a05137a77"
	const remedy = "ovnsight router clean " + id + " && ovn-nbctl lr-route-list neutron-" + id
	for name, used := range map[text.Name]bool{
		"edge": true, "--yes": false, "my edge": false, "a;reboot": false, "a=b": false, "\x1b[2J": false, other: false, "13bd7726": false,
	} {
		router := &cloud.Router{Common: cloud.Common{ID: id, Name: name}}
		findings := []*Finding{{Object: router.Ref(), Remedy: remedy, Evidence: []string{"it has the id " + id}}}
		names := namer{cloud: &cloud.Snapshot{Routers: []*cloud.Router{router}, Directory: &cloud.Directory{}}}
		names.write(findings[0])
		want := remedy
		if used {
			want = strings.Replace(remedy, id, string(name), 1)
		}
		if got := findings[0]; got.Remedy != want || got.Evidence[0] != "it has the id "+id {
			t.Errorf("called %q, its remedy is %q and its evidence %q", name, got.Remedy, got.Evidence)
		}
	}
}

func TestAFindingKeepsItsPointerUntilANameInItChanges(t *testing.T) {
	const id, other = "13bd7726-069e-407c-86ff-bb27ed20bff1", "6db767b8-e6e9-4e5a-a044-d23a05137a77"
	router := func(id api.ID, name text.Name) *cloud.Router {
		return &cloud.Router{Common: cloud.Common{ID: id, Name: name}}
	}
	edge := router(id, "edge")
	own := &suspect{Finding: Finding{Object: edge.Ref(), Remedy: "clean " + id}}
	foreign := &suspect{Finding: Finding{Object: edge.Ref(), Remedy: "clean " + other}}
	var reports compiler
	reports.replace(nil, []*suspect{own, foreign})
	var names namer
	last := []*Finding{{}, {}}
	for _, step := range []struct {
		routers []*cloud.Router
		want    [2]string
	}{
		{[]*cloud.Router{edge}, [2]string{"edge", other}},
		{[]*cloud.Router{edge, router(other, "core")}, [2]string{"edge", "core"}},
		{[]*cloud.Router{edge, router(other, "spine")}, [2]string{"edge", "spine"}},
		{[]*cloud.Router{edge, router(other, "edge")}, [2]string{id, other}},
		{[]*cloud.Router{edge}, [2]string{"edge", other}},
		{[]*cloud.Router{router(id, "rim")}, [2]string{"rim", other}},
	} {
		names.update(&cloud.Snapshot{Routers: step.routers, Directory: &cloud.Directory{}})
		findings := reports.compile([]*suspect{own, foreign}, nil, &names, moment{}).Findings
		for i, f := range findings {
			if f.Remedy != "clean "+step.want[i] || (f == last[i]) != (f.Remedy == last[i].Remedy) {
				t.Errorf("%q follows %q, at the same pointer: %v; want %s", f.Remedy, last[i].Remedy, f == last[i], step.want[i])
			}
		}
		last = findings
	}
}
