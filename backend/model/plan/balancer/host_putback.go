package balancer

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// putBack undoes the removal of one of a host's members. Tenants have gone on working meanwhile, so a server or a pool
// that is gone, or a load balancer that takes no edit, does not keep the other members out.
func (m *maker) putBack(request plan.Request) error {
	endpoint, err := netip.ParseAddrPort(request.Value(plan.FieldMember))
	if err != nil {
		return err
	}
	label, poolID := endpointLabel(text.Name(request.Value(plan.FieldName)), endpoint), api.ID(request.Value(plan.FieldPool))
	lb, port := m.Cloud.Balancer(api.ID(request.Value(plan.FieldBalancer))), m.Cloud.Port(api.ID(request.Value(fieldServerPort)))
	switch {
	case !m.Cloud.Sources.NB.Current(row.PartsNorth):
		return errors.New("it needs OVN's northbound database, to see which servers still exist: give --nb")
	case lb != nil && m.unread(lb):
		return &plan.Unread{Objects: []cloud.Ref{lb.Ref()}}
	case lb == nil || lb.Pool(poolID) == nil:
		m.Note("Not put back, since its pool has been deleted: %s.", label)
		return nil
	case port == nil || (len(port.Addresses) > 0 && !slices.Contains(port.Addresses, endpoint.Addr())):
		m.Note("Not put back, since its server has been deleted or has another address: %s.", label)
		return nil
	}
	d, err := m.editableNow(lb)
	if err == nil && poolIn(d.tree, poolID) != nil && memberAt(poolIn(d.tree, poolID), endpoint) == nil {
		m.awaitHost(port.Host.Chassis)
	}
	if err == nil {
		err = m.addMembers(request)
	}
	if err != nil && !errors.As(err, new(*plan.Unread)) {
		m.Risk(plan.Risk{Name: plan.RiskStaysOut, MustAccept: true, Text: fmt.Sprintf("%s stays out of %s: %v.", label, lb.Name, err)})
		return nil
	}
	return err
}

// awaitHost holds the plan until a host has shown that it is back. Nothing would probe a member on a host that is off,
// so OVN would send it its share for ever.
func (m *maker) awaitHost(name text.Name) {
	host := m.Cloud.HostNamed(name)
	if host == nil || slices.Contains(m.awaited, name) {
		return
	}
	m.awaited = append(m.awaited, name)
	if host.Lost() {
		m.Risk(plan.Risk{Name: plan.RiskDeadServed, MustAccept: true, Text: fmt.Sprintf(
			"Host %s is not back (%s), so its members would get their share of the requests, and drop it. Start it first.", name, host.Doubt)})
		return
	}
	if host.LastSeen.IsZero() { // this cloud's controllers never answer
		return
	}
	m.Step(plan.Step{
		Text: fmt.Sprintf("advance nb_cfg, and wait for %s to answer", name), ExpectedWait: 3 * time.Second,
		Writes: func(plan.State) ([]row.Write, error) { return []row.Write{row.AdvanceSequence{}}, nil },
		Until: func(state plan.State) []string {
			if now := state.Cloud.HostNamed(name); now != nil && now.LastSeen.After(host.LastSeen) {
				return nil
			}
			return []string{fmt.Sprintf("%s does not answer, so its members stay out; start it first", name)}
		},
	})
}
