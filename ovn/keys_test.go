package ovn

import (
	"reflect"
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

func TestOtherKeysAreKeptByAServerAFileAndARecording(t *testing.T) {
	t.Parallel()
	nb := ovsdbtest.Serve(t, ovsdbtest.CaseFile("healthy", "nb"))
	live := watchLoaded(t, North, nb.Remote())
	id := anyRow(t, live.synced().RouterPorts).UUID
	port := `"table":"Logical_Router_Port","where":[["_uuid","==",["uuid","` + id.String() + `"]]]`
	for _, step := range []struct {
		pairs string
		want  row.RouterPortIDs
	}{
		{`["a","1"],["neutron:is_ext_gw","True"],["z",""]`, row.RouterPortIDs{IsGateway: "True", OtherKeys: row.OtherKeys{"a": "1", "z": ""}}},
		{`["a","1"],["z",""]`, row.RouterPortIDs{OtherKeys: row.OtherKeys{"a": "1", "z": ""}}},
		{`["a","2"]`, row.RouterPortIDs{OtherKeys: row.OtherKeys{"a": "2"}}},
		{`["neutron:subnet_ids","s"]`, row.RouterPortIDs{Subnets: "s"}},
	} {
		nb.Transact(t, `{"op":"update",`+port+`,"row":{"external_ids":["map",[`+step.pairs+`]]}}`)
		writer := NewLogWriter(North, everyPart)
		logged := transactions(t, NewLog(North, everyPart), ovsdbtest.ReadDatabase(t, nb.File()))
		recording := writer.Begin(nil, "7.11.0", logged[0].At)
		for _, transaction := range logged {
			recording = writer.Append(recording, &transaction.Changes, transaction.At, "")
		}
		recorded := sum(transactions(t, NewLog(North, everyPart), recording))
		for source, rows := range map[string]row.Changes{"server": live.synced(), "file": sum(logged), "recording": recorded} {
			if got := rows.RouterPorts[id].ExternalIDs; !reflect.DeepEqual(got, step.want) {
				t.Errorf("after %s, the %s gave %+v", step.pairs, source, got)
			}
		}
	}
}
