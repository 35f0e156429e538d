package cloud

import (
	"fmt"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/text"
	"ovnsight/ovn/row"
)

// ChassisState is whether a chassis is running.
type ChassisState string

// The states of a chassis.
const (
	ChassisAlive   ChassisState = "alive"
	ChassisSilent  ChassisState = "silent"  // registered, but its controller has stopped following the database
	ChassisGone    ChassisState = "gone"    // gateways name it, but it is not registered
	ChassisUnknown ChassisState = "unknown" // the southbound database is missing or stale
)

// InvalidChassis is where Neutron before 2024.1 put a gateway that it could not place.
const InvalidChassis text.Name = "neutron-ovn-invalid-chassis"

// Chassis is a chassis that offers to host gateways, or that a gateway's list names.
type Chassis struct {
	Name     text.Name
	Hostname text.Name
	State    ChassisState
	// Offered is whether it has enable-chassis-as-gw.
	Offered  bool
	Physnets []text.Name
	Zones    []text.Name
	Raw      *row.Chassis
}

// Ref names the chassis.
func (c *Chassis) Ref() Ref { return Ref{Kind: KindChassis, ID: api.ID(c.Name), Name: c.Name} }

// Ineligible says which of Neutron's filters keeps a gateway off the chassis; it is empty if none does.
func (c *Chassis) Ineligible(router *Router, gateway *Gateway) string {
	switch {
	case c.State != ChassisAlive:
		return fmt.Sprintf("%s is %s", c.Name, c.State)
	case !c.Offered:
		return fmt.Sprintf("%s lacks enable-chassis-as-gw", c.Name)
	case gateway.Physnet != "" && !slices.Contains(c.Physnets, gateway.Physnet):
		return fmt.Sprintf("%s has no bridge mapping for %s", c.Name, gateway.Physnet)
	case len(router.Zones) > 0 && !slices.ContainsFunc(c.Zones, func(zone text.Name) bool { return slices.Contains(router.Zones, zone) }):
		return fmt.Sprintf("%s is outside zone %s", c.Name, text.List(router.Zones))
	}
	return ""
}

// Holding is what one chassis holds.
type Holding struct {
	Active []*Gateway
	// ByPlace[0] holds the gateways whose list it heads, ByPlace[1] those for which it is the first standby, and so on.
	ByPlace [][]*Gateway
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
	return holdings
}

// Failover is where a gateway goes when its chassis fails. To is empty if it has no live standby.
type Failover struct {
	Gateway *Gateway
	To      text.Name
}

// IfFails tells what moves where if a chassis fails, and which routers would lose every gateway.
func (s *Snapshot) IfFails(name text.Name) (moves []Failover, cutOff []*Router) {
	for _, router := range s.Routers {
		affected, left := false, 0
		for _, gateway := range router.Gateways {
			hosted := gateway.Hosted != No
			if gateway.Active == name {
				move := Failover{Gateway: gateway, To: s.standby(gateway, name)}
				moves, affected, hosted = append(moves, move), true, move.To != ""
			}
			if hosted && gateway.Peered != No && gateway.Foreign == router.Foreign {
				left++
			}
		}
		if affected && left == 0 {
			cutOff = append(cutOff, router)
		}
	}
	return moves, cutOff
}

func (s *Snapshot) standby(gateway *Gateway, failed text.Name) text.Name {
	for _, rank := range gateway.Ranks {
		chassis := s.ChassisNamed(rank.Chassis)
		if rank.Chassis != failed && chassis != nil && (chassis.State == ChassisAlive || chassis.State == ChassisUnknown) {
			return rank.Chassis
		}
	}
	return ""
}
