package cloudtest

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// AskForPorts connects the APIs, and gives Neutron the networks and ports that OVN has now. It has no security groups
// but those that a test puts in Groups.
func (c *Cloud) AskForPorts() {
	c.UseAPI()
	c.Networks, c.Groups = map[api.ID]*api.NetworkTree{}, map[api.ID]*api.GroupTree{}
	for _, network := range c.North.Switches {
		id := cloud.NeutronID(network.Name)
		tree := &api.NetworkTree{ID: id, Name: text.Name(id), Segments: []api.Segment{{Type: "geneve", Tag: 7}}}
		for _, port := range network.Ports {
			if raw := c.North.SwitchPorts[port]; row.IsSegmentPort(raw.Name) {
				tree.Segments = []api.Segment{{Type: "flat", Physnet: text.Name(c.North.PortDetails[port].Options["network_name"])}}
			} else {
				tree.Ports = append(tree.Ports, c.askFor(raw))
			}
		}
		slices.SortFunc(tree.Ports, func(a, b api.PortSettings) int { return cmp.Compare(a.ID, b.ID) })
		c.Networks[id] = tree
	}
}

// askFor gives a port without port security the address "unknown" too, as Neutron does.
func (c *Cloud) askFor(raw *row.SwitchPort) api.PortSettings {
	port := api.PortSettings{ID: api.ID(raw.Name), Name: text.Name(raw.Name), Enabled: true, MAC: MAC(raw.Name), Secured: new(len(raw.PortSecurity) > 0)}
	_, addresses, _ := cloud.ParseAddresses(raw)
	for _, address := range addresses {
		port.FixedIPs = append(port.FixedIPs, api.PortAddress{Address: address})
	}
	switch {
	case raw.Type == string(reach.PortRouter):
		port.Owner = api.GatewayOwner
	case raw.Type == string(reach.PortLocal):
		port.Owner = "network:distributed"
	case !*port.Secured:
		raw.Addresses = append(raw.Addresses, "unknown")
	}
	for _, group := range c.North.PortGroups {
		if id, is := reach.SecurityGroupID(group.Name); is && slices.Contains(group.Ports, raw.UUID) {
			port.Groups = append(port.Groups, id)
		}
	}
	return port
}

// Note gives a switch port Neutron's notes.
func (c *Cloud) Note(port string, notes row.PortIDs) {
	id := c.Port(port).UUID
	if c.North.PortLabels == nil {
		c.North.PortLabels = row.Table[row.PortLabel]{}
	}
	c.North.PortLabels[id] = &row.PortLabel{Meta: row.Meta{UUID: id}, ExternalIDs: notes}
}
