package cmd

import (
	"net/netip"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/service"
	"ovnsight/backend/model/text"
	"ovnsight/views/report"
)

// The types of this file and json_router.go are a promise to scripts: fields may be added, and never changed.
// docs/reference/scripting.md lists them.

type objectJSON struct {
	Kind cloud.Kind `json:"kind"`
	ID   api.ID     `json:"id"`
	Name text.Name  `json:"name"`
}

func objectOf(ref cloud.Ref) objectJSON { return objectJSON{ref.Kind, ref.ID, ref.Name} }

type summaryJSON struct {
	ID          api.ID    `json:"id"`
	Name        text.Name `json:"name"`
	ProjectID   api.ID    `json:"project_id"`
	ProjectName text.Name `json:"project_name"`
	Health      string    `json:"health"`
	Summary     string    `json:"summary"`
}

func summaryOf(s check.Status) summaryJSON {
	return summaryJSON{s.ID, s.Name, s.Project, s.ProjectName, s.Health.String(), s.Summary}
}

// troubleJSON is what show adds about a load balancer or a router.
type troubleJSON struct {
	Differences []differenceJSON `json:"differences"`
	Unreadable  []string         `json:"unreadable"`
	Faults      []faultJSON      `json:"faults"`
}

type faultJSON struct {
	Kind   service.FaultKind `json:"kind"`
	Object objectJSON        `json:"object"`
	Text   string            `json:"text"`
}

type differenceJSON struct {
	Kind   cloud.Drift `json:"kind"`
	Object objectJSON  `json:"object"`
	Text   string      `json:"text"`
}

func troubleOf(s check.Status, found service.Faults) troubleJSON {
	differences := mapped(s.Differences, func(d cloud.Difference) differenceJSON {
		return differenceJSON{d.Kind, objectOf(d.Object), d.Text}
	})
	faults := mapped(found, func(f service.Fault) faultJSON { return faultJSON{f.Kind, objectOf(f.Object), f.String()} })
	return troubleJSON{differences, neverNil(s.Unreadable), faults}
}

// statusJSON is Octavia's word on an object; both fields are empty without its record.
type statusJSON struct {
	Provisioning api.Provisioning `json:"provisioning_status"`
	Operating    api.Operating    `json:"operating_status"`
}

func statusOf(record api.Common) statusJSON { return statusJSON{record.Provisioning, record.Operating} }

type balancerJSON struct {
	summaryJSON
	statusJSON
	Origin    cloud.Origin   `json:"origin"`
	ManagedBy string         `json:"managed_by"`
	Enabled   bool           `json:"enabled"`
	VIPs      []vipJSON      `json:"vips"`
	Listeners []listenerJSON `json:"listeners"`
	Serving   int            `json:"serving"`
	Wanted    int            `json:"wanted"`
}

type vipJSON struct {
	Address netip.Addr    `json:"address"`
	Role    cloud.VIPRole `json:"role"`
}

type listenerJSON struct {
	ID       api.ID       `json:"id"`
	Name     text.Name    `json:"name"`
	Protocol api.Protocol `json:"protocol"`
	Port     uint16       `json:"port"`
	Enabled  bool         `json:"enabled"`
	PoolID   api.ID       `json:"pool_id"`
	Health   string       `json:"health"`
	Serving  int          `json:"serving"`
	Wanted   int          `json:"wanted"`
}

func balancerOf(b *check.Balancer) balancerJSON {
	shape := balancerJSON{
		summaryJSON: summaryOf(b.Status), Origin: b.Origin, ManagedBy: b.Manager, Enabled: b.Enabled(),
		VIPs:      mapped(b.VIPs, func(vip cloud.VIP) vipJSON { return vipJSON{vip.Address, vip.Role} }),
		Listeners: mapped(b.Listeners, listenerOf), Serving: b.Serving, Wanted: b.Members,
	}
	if b.Asked != nil {
		shape.statusJSON = statusOf(b.Asked.Common)
	}
	return shape
}

func listenerOf(l *service.Listener) listenerJSON {
	shape := listenerJSON{
		ID: l.ID, Name: l.Name, Protocol: l.Protocol, Port: l.Port, Enabled: l.Enabled,
		Health: l.Health.String(), Serving: l.Serving, Wanted: l.Members,
	}
	if l.Pool != nil {
		shape.PoolID = l.Pool.ID
	}
	return shape
}

type balancerDetailJSON struct {
	balancerJSON
	Pools    []poolJSON    `json:"pools"`
	Mappings []mappingJSON `json:"mappings"`
	Clients  []clientsJSON `json:"clients"`
	troubleJSON
}

type clientsJSON struct {
	ListenerID api.ID         `json:"listener_id"`
	Address    netip.Addr     `json:"address"`
	Port       uint16         `json:"port"`
	Protocol   api.Protocol   `json:"protocol"`
	Reachable  string         `json:"reachable"`
	Always     []netip.Prefix `json:"always"`
	Sometimes  []netip.Prefix `json:"sometimes"`
	Text       string         `json:"text"`
}

func clientsOf(c service.Clients) clientsJSON {
	return clientsJSON{
		c.Listener.ID, c.VIP.Address, c.Listener.Port, c.Listener.Protocol, c.Reachable().String(),
		neverNil(c.Always.Prefixes()), neverNil(c.Sometimes.Prefixes()), c.String(),
	}
}

type poolJSON struct {
	ID   api.ID    `json:"id"`
	Name text.Name `json:"name"`
	statusJSON
	Protocol    api.Protocol `json:"protocol"`
	Enabled     bool         `json:"enabled"`
	Persistence text.Name    `json:"session_persistence"`
	Monitor     *monitorJSON `json:"monitor"`
	Members     []memberJSON `json:"members"`
}

type monitorJSON struct {
	ID          api.ID `json:"id"`
	Delay       int    `json:"delay"`
	Timeout     int    `json:"timeout"`
	RetriesUp   int    `json:"max_retries"`
	RetriesDown int    `json:"max_retries_down"`
}

type memberJSON struct {
	ID   api.ID    `json:"id"`
	Name text.Name `json:"name"`
	statusJSON
	Address netip.Addr       `json:"address"`
	Port    uint16           `json:"port"`
	Subnet  api.ID           `json:"subnet_id"`
	Enabled string           `json:"enabled"`
	Probe   cloud.ProbeState `json:"probe"`
	Sent    string           `json:"sent"`
	Path    string           `json:"path"`
	Traffic string           `json:"traffic"`
	Reason  string           `json:"reason"`
}

type mappingJSON struct {
	Protocol   api.Protocol       `json:"protocol"`
	Address    netip.Addr         `json:"address"`
	Need       cloud.Need         `json:"need"`
	State      cloud.MappingState `json:"state"`
	References int                `json:"references"`
	Value      string             `json:"value"`
	Expected   string             `json:"expected"`
}

func balancerDetailOf(b *check.Balancer, clients []service.Clients) balancerDetailJSON {
	shape := balancerDetailJSON{balancerOf(b), mapped(b.Pools, poolOf), []mappingJSON{}, mapped(clients, clientsOf), troubleOf(b.Status, b.Faults)}
	for _, row := range b.Rows {
		for _, m := range row.Mappings {
			mapping := mappingJSON{row.Protocol, m.Address, m.Need, m.State, len(m.Refs), m.Value, ""}
			if m.Need != cloud.Surplus && m.Want.Obstacle == "" {
				mapping.Expected = m.Want.Value()
			}
			shape.Mappings = append(shape.Mappings, mapping)
		}
	}
	return shape
}

func poolOf(p *service.Pool) poolJSON {
	shape := poolJSON{ID: p.ID, Name: p.Name, Protocol: p.Protocol, Enabled: p.Enabled, Members: mapped(p.Members, memberOf)}
	if p.Asked != nil {
		shape.statusJSON = statusOf(p.Asked.Common)
		if p.Asked.Persistence != nil {
			shape.Persistence = p.Asked.Persistence.Type
		}
	}
	if m := p.Monitor; m != nil {
		shape.Monitor = &monitorJSON{m.ID, m.Timing.Delay, m.Timing.Timeout, m.Timing.RetriesUp, m.Timing.RetriesDown}
	}
	return shape
}

func memberOf(m *service.Member) memberJSON {
	shape := memberJSON{
		ID: m.ID, Name: m.Name, Address: m.Address.Addr(), Port: m.Address.Port(), Subnet: m.Subnet,
		Enabled: m.Enabled.String(), Probe: m.Probe, Sent: m.Sent.String(), Path: m.Path.String(), Traffic: m.Traffic.String(),
		Reason: report.Explain(m).Cause,
	}
	if m.Asked != nil {
		shape.statusJSON = statusOf(m.Asked.Common)
	}
	return shape
}
