package cloud

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// ChassisState is whether a chassis is running.
type ChassisState string

// The states of a chassis.
const (
	ChassisAlive    ChassisState = "alive"    // its controller has lately given proof of life
	ChassisUnproven ChassisState = "unproven" // nothing speaks against it, but it has given no proof lately
	ChassisSuspect  ChassisState = "suspect"  // gateways have passed it over, so the other chassis cannot reach it
	ChassisSilent   ChassisState = "silent"   // registered, but its controller has stopped following the database
	ChassisGone     ChassisState = "gone"     // gateways name it, but it is not registered
	ChassisUnknown  ChassisState = "unknown"  // the southbound database is missing or stale
)

// ChassisStates lists the states, worst first.
var ChassisStates = []ChassisState{ChassisGone, ChassisSilent, ChassisSuspect, ChassisUnknown, ChassisUnproven, ChassisAlive}

// Running reports whether nothing speaks against a chassis in this state.
func (s ChassisState) Running() bool { return s == ChassisAlive || s == ChassisUnproven }

// InvalidChassis is where Neutron before 2024.1 put a gateway that it could not place.
const InvalidChassis text.Name = "neutron-ovn-invalid-chassis"

// Chassis is a host that runs ovn-controller, or that a gateway's list names.
type Chassis struct {
	Name     text.Name
	Hostname text.Name
	State    ChassisState
	// Doubt says why it is suspect, silent or gone.
	Doubt string
	// LastSeen is its latest proof of life; it is zero if it has given none.
	LastSeen time.Time
	// Awaited is whether it owes an answer, has given none lately, and still has time to.
	Awaited bool
	// Behind is whether a database file ends while it is awaited, and more than a step behind. No wait will tell more.
	Behind bool
	// Offered is whether it has enable-chassis-as-gw.
	Offered bool
	// Drained is whether an evacuation has marked it, and it has neither registered anew nor been put first since.
	Drained bool
	// Unused is whether no list puts it first, in a cloud with enough gateways to go round. It may have just come back, or
	// someone may have emptied it for maintenance and left no mark. So no finding advises using it only for a better balance.
	Unused bool
	// Contested is whether gateways flap between it and another.
	Contested bool
	// NotAlone marks a silent chassis that stopped at the same step as another, or while none follows. Hosts seldom fail
	// together, so their controllers more likely run, and share a cause.
	NotAlone bool
	// HasPorts is whether any switch port is bound to it.
	HasPorts bool
	// Faults lists what its host shows to be wrong.
	Faults []HostFault
	// CutFrom lists the other ends of the dead tunnels that it gets the blame for. Isolated is whether it has none left.
	CutFrom  []text.Name
	Isolated bool
	// SwitchRuns marks a silent chassis whose host answers, and still has its flows.
	SwitchRuns bool
	Physnets   []text.Name
	Zones      []text.Name
	Raw        *row.Chassis
}

// Ref names the chassis.
func (c *Chassis) Ref() Ref { return Ref{Kind: KindChassis, ID: api.ID(c.Name), Name: c.Name} }

// Running reports whether the chassis exists, and nothing speaks against it.
func (c *Chassis) Running() bool { return c != nil && c.State.Running() }

// Lost reports whether the host has stopped or probably crashed, so that its ports answer no one. The chassis may be nil.
func (c *Chassis) Lost() bool {
	return c != nil && !c.NotAlone && !c.SwitchRuns && !c.Contested && slices.Contains([]ChassisState{ChassisSilent, ChassisSuspect, ChassisGone}, c.State)
}

// Like reports whether two views of a chassis differ only in its proof of life. Either may be nil.
func (c *Chassis) Like(other *Chassis) bool {
	if c == nil || other == nil {
		return c == other
	}
	return c.Name == other.Name && c.Raw == other.Raw && c.Doubt == other.Doubt && c.Drained == other.Drained && c.Unused == other.Unused &&
		(c.State == other.State || (c.Running() && other.Running())) && c.HasPorts == other.HasPorts &&
		c.Contested == other.Contested && c.NotAlone == other.NotAlone && c.Behind == other.Behind && c.faultyLike(other)
}

func (c *Chassis) faultyLike(other *Chassis) bool {
	return slices.Equal(c.Faults, other.Faults) && slices.Equal(c.CutFrom, other.CutFrom) && c.Isolated == other.Isolated && c.SwitchRuns == other.SwitchRuns
}

// PathDoubt says why a path through the chassis is unknown, if it is. The chassis may be nil.
func (c *Chassis) PathDoubt() reach.HostDoubt {
	switch {
	case c != nil && (c.State == ChassisSilent || c.Behind):
		return reach.DoubtOldFlows
	case c != nil && c.State == ChassisSuspect:
		return reach.DoubtTunnels
	}
	return reach.DoubtUnseen
}

// Condition is its state, and whether it is drained: "alive, drained".
func (c *Chassis) Condition() string {
	if c.Drained {
		return string(c.State) + ", drained"
	}
	return string(c.State)
}

// Reaches reports whether the chassis has a bridge mapping for a gateway's network.
func (c *Chassis) Reaches(gateway *Gateway) bool {
	needed := gateway.physnets()
	return len(needed) == 0 || overlap(c.Physnets, needed)
}

func overlap(a, b []text.Name) bool {
	return slices.ContainsFunc(a, func(name text.Name) bool { return slices.Contains(b, name) })
}

// Ineligible says which of Neutron's filters keeps a gateway off the chassis; it is empty if none does.
// Gateways that share a list go together, so the chassis must suit them all.
func (c *Chassis) Ineligible(router *Router, gateway *Gateway) string {
	switch {
	case !c.Running():
		return fmt.Sprintf("%s is %s", c.Name, c.State)
	case !c.Offered:
		return fmt.Sprintf("%s lacks enable-chassis-as-gw", c.Name)
	}
	for _, other := range router.SharingList(gateway) {
		if !c.Reaches(other) {
			return fmt.Sprintf("%s has no bridge mapping for %s", c.Name, text.List(other.physnets()))
		}
	}
	if len(router.Zones) > 0 && !overlap(c.Zones, router.Zones) {
		return fmt.Sprintf("%s is outside zone %s", c.Name, text.List(router.Zones))
	}
	return ""
}

// Unfit says why no advice should put a gateway on the chassis: it is ineligible, or drained.
func (c *Chassis) Unfit(router *Router, gateway *Gateway) string {
	if reason := c.Ineligible(router, gateway); reason != "" || !c.Drained {
		return reason
	}
	return fmt.Sprintf("%s is drained", c.Name)
}

// SharingList returns the router's gateways that one list places together with this one, which is among them.
func (r *Router) SharingList(gateway *Gateway) []*Gateway {
	if gateway.Group == nil {
		return []*Gateway{gateway}
	}
	return slices.DeleteFunc(slices.Clone(r.Gateways), func(other *Gateway) bool {
		return other != gateway && (other.Group != gateway.Group || other.Peered == No)
	})
}

// HostNamed returns the chassis with exactly this name, compute nodes included, or nil.
func (s *Snapshot) HostNamed(name text.Name) *Chassis { return chassisIn(s.Hosts, name) }

// ChassisNamed returns the gateway chassis with exactly this name, or nil.
func (s *Snapshot) ChassisNamed(name text.Name) *Chassis { return chassisIn(s.Chassis, name) }

func chassisIn(list []*Chassis, name text.Name) *Chassis {
	if i, found := slices.BinarySearchFunc(list, name, func(c *Chassis, name text.Name) int { return cmp.Compare(c.Name, name) }); found {
		return list[i]
	}
	return nil
}

// Holding is what one chassis holds.
type Holding struct {
	Active []*Gateway
	// ByPlace[0] holds the gateways whose list it heads, ByPlace[1] those for which it is the first standby, and so on.
	ByPlace  [][]*Gateway
	External []ExternalPort
}

// Holdings lists what each chassis holds. It walks every gateway.
func (s *Snapshot) Holdings() map[text.Name]Holding {
	holdings := make(map[text.Name]Holding, len(s.Chassis))
	for gateway := range s.Gateways() {
		for place, rank := range gateway.Ranks {
			holding := holdings[rank.Chassis]
			for len(holding.ByPlace) <= place {
				holding.ByPlace = append(holding.ByPlace, nil)
			}
			holding.ByPlace[place] = append(holding.ByPlace[place], gateway)
			holdings[rank.Chassis] = holding
		}
		if gateway.Active != "" {
			holding := holdings[gateway.Active]
			holding.Active = append(holding.Active, gateway)
			holdings[gateway.Active] = holding
		}
	}
	for _, group := range s.External {
		for _, port := range group.Ports {
			if holding := holdings[port.Active]; port.Active != "" {
				holding.External = append(holding.External, port)
				holdings[port.Active] = holding
			}
		}
	}
	return holdings
}

// Successor returns the chassis that a list falls to when some are lost, or nil. It may be silent: its switch still
// answers on its tunnels, so the rest of the list gives way to it.
func (s *Snapshot) Successor(ranks []Rank, lost ...text.Name) *Chassis {
	for _, rank := range ranks {
		chassis := s.HostNamed(rank.Chassis)
		if chassis != nil && !slices.Contains(lost, chassis.Name) && chassis.State != ChassisGone && chassis.State != ChassisSuspect && !chassis.Isolated {
			return chassis
		}
	}
	return nil
}

// AnswerWait is how long a chassis may leave a step of nb_cfg unanswered. Even a full recompute takes less.
const AnswerWait = 20 * time.Second

// FlapWindow is the time within which repeated moves of a gateway count as flapping.
const FlapWindow = 5 * time.Minute
