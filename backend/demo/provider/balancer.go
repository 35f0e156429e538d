package provider

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/demo/db"
	"ovnsight/backend/demo/neutron"
)

// CreateVIPPorts makes a load balancer's ports, the main one first. Unlike the rest, it is not queued.
func (p *Provider) CreateVIPPorts(balancerID, projectID, networkID string, asked []neutron.FixedIP) ([]neutron.Port, error) {
	var ports []neutron.Port
	for i, ip := range asked {
		spec := neutron.PortSpec{ProjectID: projectID, NetworkID: networkID, FixedIPs: []neutron.FixedIP{ip}}
		spec.Name = "ovn-lb-vip-" + balancerID
		if i > 0 {
			spec.Name = fmt.Sprintf("ovn-lb-vip-additional-%d-%s", i, balancerID)
		}
		if p.release == Master {
			spec.DeviceOwner, spec.DeviceID = "ovn-lb:vip", "lb-"+balancerID
		}
		port, err := p.neutron.CreatePort(spec)
		if err != nil {
			p.deletePorts(ports)
			return nil, err
		}
		ports = append(ports, port)
	}
	return ports, nil
}

func (p *Provider) deletePorts(ports []neutron.Port) {
	for _, port := range ports {
		_ = p.neutron.DeletePort(port.ID) // one that has already gone is as good
	}
}

// Balancer identifies a load balancer and its VIP ports, the main one first.
type Balancer struct {
	ID   string
	VIPs []neutron.Port
}

// CreateBalancer makes the first row, which has no protocol yet.
func (p *Provider) CreateBalancer(b Balancer, enabled bool) Job {
	return func() []Status {
		ids := db.Datum{vipKey: b.VIPs[0].Address.String(), vipPortKey: b.VIPs[0].ID}
		for _, extra := range b.VIPs[1:] {
			ids[extraVIPsKey] = strings.Join(commaList(ids[extraVIPsKey], extra.Address.String()), ",")
			ids[extraVIPPortsKey] = strings.Join(commaList(ids[extraVIPPortsKey], extra.ID), ",")
		}
		p.insertRow(b, ids, nil, enabled)
		return []Status{{b.ID, Active, onlineIf(enabled)}}
	}
}

func (p *Provider) insertRow(b Balancer, ids, protocol db.Datum, enabled bool) state {
	subnet, _ := p.neutron.Subnet(b.VIPs[0].SubnetID)
	var s state
	p.pause()
	p.nb.Update(func(tx db.Tx) {
		row := tx.Insert(db.Balancer, db.Columns{
			"name": db.Of(b.ID), "protocol": protocol, idsColumn: ids.With(enabledKey, pythonBool(enabled)),
			"selection_fields": db.Of("ip_src", "ip_dst", "tp_src", "tp_dst"),
		})
		if !subnet.External {
			countSwitch(tx, row, subnet, len(b.VIPs))
		}
		attachToRouter(tx, row, subnet)
		s = stateOf(row)
	})
	return s
}

// rowFor returns the protocol's row, which it claims or makes. A new row takes its enabled key
// from the listener or pool that needs it, not from the load balancer.
func (p *Provider) rowFor(b Balancer, protocol string, enabled bool) (state, bool) {
	protocol = strings.ToLower(protocol)
	usable := p.rows(b.ID, func(row *db.Row) bool { return row.Text("protocol") == protocol || row.Text("protocol") == "" })
	if usable != nil {
		p.note(&usable[0], func(_ db.Tx, row *db.Row) { row.Set("protocol", db.Of(protocol)) })
		return usable[0], true
	}
	others := p.rows(b.ID, anyRow)
	if others == nil {
		return state{}, false
	}
	ids := db.Datum{}
	for _, key := range []string{vipKey, vipPortKey, floatingKey, extraVIPsKey, extraVIPPortsKey, extraFloatingKey, routerRefKey} {
		if others[0].ids.Has(key) {
			ids[key] = others[0].ids[key]
		}
	}
	return p.insertRow(b, ids, db.Of(protocol), enabled), true
}

// retireIfEmpty deletes a row that has no listener or pool left; the last row only loses its protocol.
func retireIfEmpty(tx db.Tx, row *db.Row) {
	switch {
	case len(keysWith(row.IDs(), listenerPrefix))+len(keysWith(row.IDs(), poolPrefix)) > 0:
	case len(tx.FindAll(db.Balancer, row.Name())) == 1:
		row.Set("protocol", nil)
	default:
		row.Delete()
	}
}

// UpdateBalancer enables or disables, if asked to.
func (p *Provider) UpdateBalancer(id string, enabled *bool) Job {
	return func() []Status {
		if enabled == nil {
			return []Status{{ID: id, Provisioning: Active}}
		}
		for _, s := range p.rows(id, func(row *db.Row) bool { return row.IDs()[enabledKey] != pythonBool(*enabled) }) {
			p.write(&s, func(_ db.Tx, row *db.Row) {
				p.refreshVIPs(row) // from the old value: the edit acts backwards (LP 2086194)
				row.Put(idsColumn, enabledKey, pythonBool(*enabled))
				if p.release == Master {
					p.refreshVIPs(row)
				}
			})
		}
		return []Status{{id, Active, onlineIf(*enabled)}}
	}
}

// DeleteBalancer deletes the members one by one, and then the rows and the ports.
func (p *Provider) DeleteBalancer(b Balancer) Job {
	return func() []Status {
		for _, s := range p.rows(b.ID, anyRow) {
			members := allMembers(s.ids)
			for _, poolKey := range keysWith(s.ids, poolPrefix) {
				pool := Pool{BalancerID: b.ID, ID: idIn(poolKey)}
				for _, m := range parseMembers(s.ids[poolKey]) {
					if p.DeleteMember(pool, m)() == nil {
						return []Status{{b.ID, Failed, Error}}
					}
				}
			}
			p.write(&s, func(_ db.Tx, row *db.Row) { row.Delete() })
			if s.monitored {
				p.releaseProbePorts(members)
			}
		}
		p.deletePorts(b.VIPs)
		return []Status{{b.ID, Deleted, Offline}}
	}
}

// AssociateFloatingIP serves a floating IP as well as the main VIP, and copies that VIP's checks for it.
func (p *Provider) AssociateFloatingIP(balancerID string, floating netip.Addr) Job {
	return func() []Status {
		for _, s := range p.rows(balancerID, anyRow) {
			p.write(&s, func(tx db.Tx, row *db.Row) {
				row.Put(idsColumn, floatingKey, floating.String())
				for _, check := range row.Refs(checksColumn) {
					if check.IDs()[checkVIPKey] == row.IDs()[vipKey] {
						_, port, _ := strings.Cut(check.Text("vip"), ":")
						addCheck(tx, row, floating.String(), port, check.Get("options"), check.IDs())
					}
				}
				p.refreshVIPs(row)
			})
		}
		return nil
	}
}

// countSwitch changes the count of VIPs and members on a subnet's switch, which holds the row while there are any.
func countSwitch(tx db.Tx, row *db.Row, subnet neutron.Subnet, change int) {
	sw := tx.Find(db.Switch, neutronNamePrefix+subnet.NetworkID)
	if sw == nil {
		return
	}
	counts := readJSON(row.IDs(), switchRefsKey, map[string]int{})
	counts[sw.Name()] += change
	if counts[sw.Name()] > 0 {
		sw.Link("load_balancer", row)
	} else {
		delete(counts, sw.Name())
		sw.Remove("load_balancer", row.ID)
	}
	writeJSON(row, switchRefsKey, counts)
}

// attachToRouter puts the row on the subnet's router, and on the switches behind that.
func attachToRouter(tx db.Tx, row *db.Row, subnet neutron.Subnet) {
	router := tx.Find(db.Router, neutronNamePrefix+subnet.RouterID)
	if router == nil {
		return
	}
	router.Link("load_balancer", row)
	for _, port := range router.Refs("ports") {
		sameFamily := strings.Contains(port.Text("networks"), ":") == strings.Contains(row.IDs()[vipKey], ":")
		sw := tx.Find(db.Switch, port.IDs()["neutron:network_name"])
		if sw != nil && sameFamily && port.IDs()["neutron:is_ext_gw"] != pythonBool(true) {
			sw.Link("load_balancer", row)
		}
	}
	if routers := commaList(row.IDs()[routerRefKey]); !slices.Contains(routers, router.Name()) {
		row.Put(idsColumn, routerRefKey, strings.Join(append(routers, router.Name()), ","))
	}
}
