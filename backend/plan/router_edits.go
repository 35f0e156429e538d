package plan

import (
	"fmt"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
)

// The edits of routers and chassis.
const (
	GatewayAdd        Name = "gateway add"
	GatewayRemove     Name = "gateway remove"
	GatewaySetAddress Name = "gateway set-address"
	GatewaySetFirst   Name = "gateway set-first"
	GatewayHost       Name = "gateway host"
	GatewayActivate   Name = "gateway activate"
	// GatewaySet names all of a router's gateways. It undoes and resumes the other gateway edits.
	GatewaySet Name = "gateway set"
	// GatewaySetPriorities names whole chassis lists. It undoes the edits that place gateways.
	GatewaySetPriorities Name = "gateway set-priorities"

	// RouterSet switches ECMP, BFD and SNAT.
	RouterSet Name = "router set"
	// RouterRecover gives a router that was left without a first gateway one again.
	RouterRecover Name = "router recover"
	// RouterResync makes Neutron write the router's gateways to OVN again.
	RouterResync Name = "router resync"
	// RouterClean removes the router's rows that OpenStack has disowned.
	RouterClean Name = "router clean"

	BFDSetTimers Name = "bfd set-timers"
	// BFDClean removes the BFD sessions whose port is on no router.
	BFDClean Name = "bfd clean"

	ChassisEvacuate  Name = "chassis evacuate"
	ChassisRebalance Name = "chassis rebalance"
)

// The fields of these edits alone.
const (
	FieldECMP       Field = "ecmp"
	FieldBFD        Field = "bfd"
	FieldSNAT       Field = "snat"
	FieldGateways   Field = "gateways"
	FieldPriorities Field = "priorities"
	FieldMinTx      Field = "min-tx"
	FieldMinRx      Field = "min-rx"
	FieldMultiplier Field = "multiplier"

	fieldTimers      Field = "timers"
	fieldQoSPolicy   Field = "qos-policy"
	fieldRewrite     Field = "rewrite"
	fieldSkipMissing Field = "skip-missing"
)

// routing is what the requests of one plan have decided so far about routers and chassis.
type routing struct {
	routers []*routerDraft
	placing *placing
	// tuned holds the routers whose priorities or timers the plan writes.
	tuned map[api.ID]bool
	begun bool
}

func routerEdits() []*Edit {
	return slices.Concat(gatewayEdits(), wholeRouterEdits(), []*Edit{timersEdit(), straySessionsEdit()}, placementEdits())
}

// route returns the plan's decisions about routers, and sees that they become steps after the last request.
func (m *maker) route() *routing {
	if !m.routing.begun {
		m.routing = routing{begun: true, tuned: map[api.ID]bool{}}
		m.finishers = append(m.finishers, m.finishRouting)
	}
	return &m.routing
}

func (m *maker) finishRouting() error {
	if m.routing.placing != nil {
		if err := m.finishPlacing(m.routing.placing); err != nil {
			return err
		}
	}
	for _, draft := range m.routing.routers {
		if m.routing.tuned[draft.router.ID] {
			return fmt.Errorf("one plan cannot both remake the gateways of router %s and set their priorities or timers; "+
				"apply these edits one after the other", draft.router.Name)
		}
		if err := m.finishRouter(draft); err != nil {
			return err
		}
	}
	return nil
}

func wholeRouterEdits() []*Edit {
	return []*Edit{{
		Name: RouterSet, Summary: "Switch a router's ECMP, BFD or SNAT",
		Details: "Neutron does not always tell OVN of an ECMP switch. If it has not, the plan toggles BFD, which makes it.",
		Needs:   NeedsNeutron | NeedsAdmin,
		Fields:  append([]FieldSpec{routerField()}, routerSwitchFields()...),
		build:   (*maker).setRouter,
	}, {
		Name: RouterRecover, Summary: "Give a router that has lost its first gateway one again",
		Details: "Neutron leaves a router so when its first gateway is removed while others stay. " +
			"The plan removes the remaining gateways and adds them back with their addresses.",
		Needs:  NeedsNeutron | NeedsMultihoming | NeedsAdmin,
		Fields: []FieldSpec{routerField(), snatField()},
		build:  (*maker).recoverRouter,
	}, {
		Name: RouterResync, Summary: "Make Neutron write a router's gateways to OVN again",
		Details: "The plan toggles BFD. On a Neutron without multihoming, it removes the gateway and sets it again.",
		Needs:   NeedsNeutron | NeedsAdmin,
		Fields:  []FieldSpec{routerField()},
		build:   (*maker).resyncRouter,
	}, {
		Name: RouterClean, Summary: "Remove what a router's deleted gateways have left in OVN",
		Details: "That is their router ports, default routes and QoS rules, and BFD sessions that nothing uses.",
		Needs:   NeedsNB,
		Fields:  []FieldSpec{routerField()},
		build:   (*maker).cleanRouter,
	}}
}

func (m *maker) setRouter(request Request) error {
	if request.Value(FieldECMP)+request.Value(FieldBFD)+request.Value(FieldSNAT) == "" {
		return fmt.Errorf("%s needs at least one of --ecmp, --bfd and --snat, each on or off", RouterSet)
	}
	draft, err := m.draftRouter(request)
	if err != nil {
		return err
	}
	before := draft.want
	if err := draft.readSwitches(request); err != nil {
		return err
	}
	if switched := draft.want.switchedFrom(before); switched != "" {
		m.title("switch %s on router %s", switched, draft.router.Name)
	} else {
		m.title("keep the switches of router %s", draft.router.Name)
	}
	return nil
}

func (m *maker) recoverRouter(request Request) error {
	draft, err := m.draftRouter(request)
	if err != nil {
		return err
	}
	if !draft.have.headless {
		return alreadyDone("router %s has not lost its first gateway, so there is nothing to recover", draft.router.Name)
	}
	m.title("give router %s a first gateway again", draft.router.Name)
	return draft.readSwitches(request)
}

func (m *maker) resyncRouter(request Request) error {
	draft, err := m.draftRouter(request)
	if err != nil {
		return err
	}
	draft.resync = true
	m.title("make Neutron write router %s to OVN again", draft.router.Name)
	return nil
}

// readRouter resolves the request's router, and asks for it to be read again unless it has just been.
func (m *maker) readRouter(request Request) (*cloud.Router, error) {
	router, err := m.cloud.FindRouter(request.Value(FieldRouter))
	switch {
	case err != nil:
		return nil, err
	case router.Asked == nil && router.Confirmed:
		return nil, fmt.Errorf("router %s is in OVN, but Neutron does not show it to user %s",
			router.Name, m.cloud.Sources.API.Identity.User)
	case router.Asked == nil || router.Asked.Read.Before(m.fresh):
		return nil, &Unread{Objects: []cloud.Ref{router.Ref()}}
	}
	return router, nil
}
