package backend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/disk/history"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/service"
	"ovnsight/ovn"
	"ovnsight/ovn/row"
)

// makePast makes up an hour that leads to the demo as it is. It changes only rows, so every event of that hour
// is derived as it would be from a real recording.
func (d *Demo) makePast() (*history.Archive, error) {
	scope := Everything
	scope.Parts = history.Parts
	ctx, tape := context.Background(), history.NewTape(scope.Parts)
	b, err := Open(ctx, Options{Demo: true, Shared: d, Scope: scope, Tape: tape})
	if err != nil {
		return nil, err
	}
	defer b.Close()
	_, err = b.Load(ctx)
	if err := errors.Join(err, b.Confirm(ctx), b.ReadMembers(ctx)); err != nil {
		return nil, fmt.Errorf("cannot make the demo's past: %w", err)
	}
	s := &demoPast{cloud: b.Snapshot(), rows: tape.Rows(), now: time.Now()}
	s.uplink("edge", 52*time.Minute, 49*time.Minute+20*time.Second)
	s.failover("payments", 41*time.Minute, 37*time.Minute)
	s.mapping("k8s-prod-api", 33*time.Minute, 29*time.Minute+40*time.Second)
	s.deletedRules(18*time.Minute, 16*time.Minute+15*time.Second)
	s.deadMember("search", 24*time.Minute)
	s.lostMapping("shop", 12*time.Minute)
	for _, ago := range []time.Duration{4*time.Minute + 10*time.Second, 2*time.Minute + 30*time.Second, 50 * time.Second} {
		s.uplink("cdn-origin", ago, ago-8*time.Second)
	}
	slices.SortStableFunc(s.steps, func(a, b history.Step) int { return a.At.Compare(b.At) })
	return tape.Script(b.Name(), b.Records(), s.now.Add(-pastLength), s.now, s.steps)
}

const (
	pastLength = 65 * time.Minute
	// beforeStart is earlier than all of the past.
	beforeStart = 2 * pastLength
)

// demoPast gathers the steps of the demo's past. An object that has been edited away is left out of it.
type demoPast struct {
	cloud *cloud.Snapshot
	rows  row.Changes
	now   time.Time
	steps []history.Step
}

func (s *demoPast) add(ago time.Duration, database ovn.Database, comment string, changes row.Changes) {
	s.steps = append(s.steps, history.Step{At: s.now.Add(-ago), Database: database, Comment: comment, Changes: changes})
}

func (s *demoPast) uplink(router string, down, up time.Duration) {
	r, err := s.cloud.FindRouter(router)
	if err != nil {
		return
	}
	for _, session := range r.Sessions {
		if session.Gateway == nil || session.Gateway.Name != "ext-b" || session.South == nil || session.North == nil {
			continue
		}
		for ago, status := range map[time.Duration]string{beforeStart: "up", down: "down", up: "up"} {
			north, south := *session.North, *session.South
			north.Status, south.Status = status, status
			s.add(ago, ovn.South, "", row.Changes{Sessions: row.Table[row.Session]{south.UUID: &south}})
			s.add(ago, ovn.North, "", row.Changes{BFDs: row.Table[row.BFD]{north.UUID: &north}})
		}
	}
}

func (s *demoPast) failover(router string, away, back time.Duration) {
	r, err := s.cloud.FindRouter(router)
	if err != nil || len(r.Gateways) == 0 || len(r.Gateways[0].Ranks) < 2 {
		return
	}
	gateway := r.Gateways[0]
	standby := s.cloud.ChassisNamed(gateway.Ranks[1].Chassis)
	for id, binding := range s.rows.Bindings {
		if binding != nil && binding.Port == row.BindingName(gateway.Raw.Name) && standby != nil && standby.Raw != nil {
			moved := *binding
			moved.Chassis = standby.Raw.UUID
			s.add(away, ovn.South, "", row.Changes{Bindings: row.Table[row.Binding]{id: &moved}})
			s.add(back, ovn.South, "", row.Changes{Bindings: row.Table[row.Binding]{id: binding}})
		}
	}
}

// deletedRules has someone delete what lets clients in to a server's floating IP, and put it back.
func (s *demoPast) deletedRules(deleted, restored time.Duration) {
	for _, router := range s.cloud.Routers {
		for _, ip := range router.FloatingIPs {
			port := s.cloud.Port(ip.Port)
			if port == nil || len(port.Groups) == 0 || service.BalancerBehind(s.cloud.View(), ip) != "" {
				continue
			}
			whole := s.cloud.Topology.Groups.Get(row.PortGroupName(port.Groups[0].ID)).Raw
			closed := *whole
			closed.ACLs = slices.DeleteFunc(slices.Clone(whole.ACLs), func(id row.UUID) bool { return s.rows.ACLs[id].Direction == string(reach.Ingress) })
			s.add(deleted, ovn.North, "ovn-nbctl: ovn-nbctl acl-del "+whole.Name+" to-lport", row.Changes{PortGroups: row.Table[row.PortGroup]{whole.UUID: &closed}})
			s.add(restored, ovn.North, "", row.Changes{PortGroups: row.Table[row.PortGroup]{whole.UUID: whole}})
			return
		}
	}
}

// mappings lists those of a load balancer's first row.
func (s *demoPast) mappings(balancer string) (*cloud.Row, []*cloud.Mapping) {
	if lb, err := s.cloud.FindBalancer(balancer); err == nil && len(lb.Rows) > 0 {
		return lb.Rows[0], lb.Rows[0].Mappings
	}
	return nil, nil
}

// remap sets a mapping and the probe that northd would make of it, or with no value, takes both away.
func (s *demoPast) remap(ago time.Duration, comment string, r *cloud.Row, mapping *cloud.Mapping, value string, probe row.Probe) {
	changed, key := *r.Raw, cloud.MappingKey(mapping.Address)
	changed.Mappings = map[string]string{key: value}
	maps.Copy(changed.Mappings, r.Raw.Mappings)
	probes := row.Table[row.Probe]{probe.UUID: &probe}
	if value == "" {
		delete(changed.Mappings, key)
		probes[probe.UUID] = nil
	}
	s.add(ago, ovn.North, comment, row.Changes{LoadBalancers: row.Table[row.LoadBalancer]{changed.UUID: &changed}})
	s.add(ago, ovn.South, "", row.Changes{Probes: probes})
}

func probeOf(mapping *cloud.Mapping) *row.Probe {
	if len(mapping.Refs) == 0 || mapping.Refs[0].Backend == nil {
		return nil
	}
	return mapping.Refs[0].Backend.ProbeRow
}

func (s *demoPast) mapping(balancer string, lost, repaired time.Duration) {
	if r, mappings := s.mappings(balancer); len(mappings) > 0 && probeOf(mappings[0]) != nil {
		s.remap(lost, "", r, mappings[0], "", *probeOf(mappings[0]))
		s.remap(repaired, ovn.Comment("operator@demo", "repair the mappings of "+balancer), r, mappings[0], mappings[0].Value, *probeOf(mappings[0]))
	}
}

func (s *demoPast) lostMapping(balancer string, ago time.Duration) {
	r, mappings := s.mappings(balancer)
	for _, mapping := range mappings {
		if mapping.Lost() && mapping.Restorable() {
			member := mapping.Refs[0]
			probe := row.Probe{
				Meta: row.Meta{UUID: r.Raw.UUID}, IP: mapping.Address.String(), Port: int(member.Address.Port()), Protocol: r.Raw.Protocol,
				SwitchPort: string(mapping.Want.Port), Status: string(cloud.ProbeOnline),
			}
			s.remap(beforeStart, "", r, mapping, mapping.Want.Value(), probe)
			s.remap(ago, "", r, mapping, "", probe)
		}
	}
}

func (s *demoPast) deadMember(balancer string, ago time.Duration) {
	_, mappings := s.mappings(balancer)
	for _, mapping := range mappings {
		if dead := probeOf(mapping); dead != nil && dead.Status == string(cloud.ProbeOffline) {
			alive := *dead
			alive.Status = string(cloud.ProbeOnline)
			s.add(beforeStart, ovn.South, "", row.Changes{Probes: row.Table[row.Probe]{dead.UUID: &alive}})
			s.add(ago, ovn.South, "", row.Changes{Probes: row.Table[row.Probe]{dead.UUID: dead}})
			s.unplug(dead.SwitchPort, ago)
		}
	}
}

// unplug has a port that is bound nowhere run on a chassis until then.
func (s *demoPast) unplug(port string, ago time.Duration) {
	for id, unbound := range s.rows.PortBindings {
		if unbound != nil && unbound.Port == port && len(s.cloud.Chassis) > 0 && s.cloud.Chassis[0].Raw != nil {
			bound := *unbound
			bound.Chassis, bound.Up = s.cloud.Chassis[0].Raw.UUID, new(true)
			s.add(beforeStart, ovn.South, "", row.Changes{PortBindings: row.Table[row.PortBinding]{id: &bound}})
			s.add(ago, ovn.South, "", row.Changes{PortBindings: row.Table[row.PortBinding]{id: unbound}})
		}
	}
}
