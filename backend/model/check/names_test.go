package check

import (
	"strings"
	"testing"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

func TestOnlyAPlainNameStandsInForAnID(t *testing.T) {
	const id, other = "13bd7726-069e-407c-86ff-bb27ed20bff1", "6db767b8-e6e9-4e5a-a044-d23a05137a77"
	const remedy = "ovnsight router clean " + id + " && ovn-nbctl lr-route-list neutron-" + id
	for name, used := range map[text.Name]bool{
		"edge": true, "--yes": false, "my edge": false, "a;reboot": false, "a=b": false, "\x1b[2J": false, other: false, "13bd7726": false,
	} {
		router := &cloud.Router{Standing: cloud.Standing{ID: id, Name: name}}
		findings := []Finding{{Object: router.Ref(), Remedy: remedy, Evidence: []string{"it has the id " + id}}}
		nameFindings(&cloud.Snapshot{Routers: []*cloud.Router{router}, Directory: &cloud.Directory{}}, findings)
		want := remedy
		if used {
			want = strings.Replace(remedy, id, string(name), 1)
		}
		if got := findings[0]; got.Remedy != want || got.Evidence[0] != "it has the id "+id {
			t.Errorf("called %q, its remedy is %q and its evidence %q", name, got.Remedy, got.Evidence)
		}
	}
}
