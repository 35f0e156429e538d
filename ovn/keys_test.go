package ovn

import (
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

func TestChosenKeysFollowAMapsChanges(t *testing.T) {
	t.Parallel()
	nb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("security-groups", "nb"))
	const parts = row.PartsNorth | row.PartNames
	live := watch(t, Config{Source: nb.Remote(), Parts: parts})
	live.await("every part", func(link row.Link) bool { return link.Current(parts) })
	id := find(t, live.synced().PortLabels, func(l *row.PortLabel) bool { return l.ExternalIDs.Name == "web1" }).UUID
	port := `"table":"Logical_Switch_Port","where":[["_uuid","==",["uuid","` + id.String() + `"]]]`
	for _, step := range []struct {
		pairs string
		want  row.PortIDs
	}{
		{`["neutron:port_name","renamed"],["neutron:cidrs","10.0.0.11/24"]`, row.PortIDs{Name: "renamed", CIDRs: "10.0.0.11/24"}},
		{`["neutron:port_name","renamed"],["other","x"]`, row.PortIDs{Name: "renamed"}},
		{`["neutron:port_name",""]`, row.PortIDs{}},
		{`["neutron:port_name","back"]`, row.PortIDs{Name: "back"}},
	} {
		nb.Transact(t, `{"op":"update",`+port+`,"row":{"external_ids":["map",[`+step.pairs+`]]}}`)
		rows := live.synced()
		if got := rows.PortLabels[id].ExternalIDs; got != step.want {
			t.Errorf("after %s: got %+v", step.pairs, got)
		}
		file := watch(t, Config{Source: nb.File(), Parts: parts})
		file.awaitCurrent()
		assertSameRows(t, rows, file.synced())
	}
}
