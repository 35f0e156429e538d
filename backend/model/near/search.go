package near

import "ovnsight/ovn/row"

var (
	flooded     = row.Match{Column: "addresses", Test: row.Has, Text: "unknown"}
	addressless = row.Match{Column: "addresses", Test: row.IsEmpty}
)

// Where OVN keeps addresses and MACs. Neutron's notes are large, and are read only of the ports whose own columns may not tell.
var (
	inPorts   = row.Query{Slot: row.InSwitchPorts, Within: [3]string{"addresses", "port_security", "dynamic_addresses"}}
	inRouters = row.Query{Slot: row.InRouterPorts, Within: [3]string{"networks", "mac"}}

	macPlaces     = []row.Query{inPorts, inRouters}
	addressPlaces = []row.Query{
		inPorts, inRouters,
		{Slot: row.InSwitchPorts, Within: [3]string{"external_ids"}, Where: [3]row.Match{flooded}},
		{Slot: row.InSwitchPorts, Within: [3]string{"external_ids"}, Where: [3]row.Match{addressless}},
		{Slot: row.InNATs, Within: [3]string{"external_ip", "logical_ip"}},
		{Slot: row.InRoutes, Within: [3]string{"nexthop"}},
		{Slot: row.InLoadBalancers, Within: [3]string{"vips", "external_ids"}},
	}
	// subnetPlaces leaves out the gateways, which are on an external subnet by the thousand.
	subnetPlaces = []row.Query{
		{Slot: row.InRouterPorts, Within: [3]string{"networks"}, Where: [3]row.Match{
			{Column: "gateway_chassis", Test: row.IsEmpty}, {Column: "ha_chassis_group", Test: row.IsEmpty},
		}},
		{Slot: row.InSwitchPorts, Within: [3]string{"external_ids"}, Where: [3]row.Match{is("type", "localport")}},
	}
)

// search asks for every row that holds or uses what the subject mentions, and for the ports of their servers.
func (s *Survey) search() {
	s.searching = false
	for _, server := range s.subject.servers {
		s.find(row.Query{Slot: row.InSwitchPorts, Where: [3]row.Match{noted("neutron:device_id", server)}})
	}
	if s.leftFor.IsValid() {
		for _, query := range []row.Query{inPorts, inRouters} {
			query.Mention = row.Mention{Address: s.leftFor}
			s.find(query)
		}
	}
	for _, mention := range s.subject.mentions {
		places := addressPlaces
		if mention.MAC != "" {
			places = macPlaces
		} else if mention.Around {
			places = subnetPlaces
		}
		for _, query := range places {
			query.Mention = mention
			s.find(query)
		}
	}
}

func (s *Survey) find(query row.Query) {
	query.Columns[0] = "_uuid"
	for _, found := range s.ask(query) {
		id := parseUUID(found[0])
		s.wantRows(query.Slot, id)
		s.found[id] = true
		if query.Slot == row.InRoutes {
			s.wantHolders(row.InRouters, "static_routes", id)
		}
	}
	_, answered := s.answers[query]
	s.searching = s.searching || !answered
}
