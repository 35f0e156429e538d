package provider

import (
	"slices"
	"strings"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/neutron"
)

const probePortPrefix = "ovn-lb-hm-"

func mappingKey(m Member) string { return bracketed(m.Backend.Addr().String()) }

// mappingValue finds the member's switch port, and makes the subnet's probe port if there is none.
func (p *Provider) mappingValue(m Member) (value string, found bool) {
	subnet, _ := p.neutron.Subnet(m.SubnetID)
	var portName, projectID string
	p.nb.View(func(tx db.Tx) {
		for _, sw := range tx.FindAll(db.Switch, neutronNamePrefix+subnet.NetworkID) {
			for _, port := range sw.Refs("ports") {
				if slices.Contains(strings.Fields(port.Text("addresses")), m.Backend.Addr().String()) {
					portName, projectID = port.Name(), port.IDs()["neutron:project_id"]
					return
				}
			}
		}
	})
	if portName == "" {
		return "", false
	}
	if p.release == Zed {
		source, found := p.neutron.MetadataAddress(subnet.ID)
		return portName + ":" + bracketed(source.String()), found
	}
	name := probePortPrefix + subnet.ID
	sources := p.neutron.PortsNamed(name)
	if len(sources) == 0 {
		source, err := p.neutron.CreatePort(neutron.PortSpec{
			ProjectID: projectID, NetworkID: subnet.NetworkID, Name: name, DeviceID: name, DeviceOwner: neutron.ProbeOwner,
			FixedIPs: []neutron.FixedIP{{SubnetID: subnet.ID}},
		})
		if err != nil {
			return "", false
		}
		sources = append(sources, source)
	}
	return portName + ":" + bracketed(sources[0].Address.String()), true
}

// addMapping returns the status that the member deserves.
func (p *Provider) addMapping(s *state, m Member) Operating {
	value, found := p.mappingValue(m)
	if !found {
		return Error
	}
	p.write(s, func(_ db.Tx, row *db.Row) { row.Put(mappingsColumn, mappingKey(m), value) })
	return Online
}

// dropMapping is LP 2051172. Even with its fix, a member of the same pool at the same address does not count.
// A member whose port has gone leaves its mapping behind.
func (p *Provider) dropMapping(s *state, poolKey string, m Member) {
	if _, found := p.mappingValue(m); !found || (p.release == Master && neededElsewhere(s.ids, poolKey, m)) {
		return
	}
	p.write(s, func(_ db.Tx, row *db.Row) { row.Remove(mappingsColumn, mappingKey(m)) })
}

// neededElsewhere judges by the cached status whether another pool monitors the member's address.
func neededElsewhere(ids db.Datum, poolKey string, m Member) bool {
	statuses := memberStatuses(ids)
	return slices.ContainsFunc(membersOutside(ids, poolKey), func(other Member) bool {
		return other.Backend.Addr() == m.Backend.Addr() && statuses[other.ID] != NoMonitor
	})
}

// releaseProbePorts deletes those of the members' subnets whose address no monitored row mentions. Any
// tenant's mapping counts, and so does a longer address that merely contains it.
func (p *Provider) releaseProbePorts(members []Member) {
	for _, m := range members {
		p.deletePorts(slices.DeleteFunc(p.neutron.PortsNamed(probePortPrefix+m.SubnetID), p.mentioned))
	}
}

func (p *Provider) mentioned(source neutron.Port) (found bool) {
	p.nb.View(func(tx db.Tx) {
		for row := range tx.All(db.Balancer) {
			for _, value := range row.Get(mappingsColumn) {
				found = found || (len(row.Get(checksColumn)) > 0 && strings.Contains(value, source.Address.String()))
			}
		}
	})
	return found
}
