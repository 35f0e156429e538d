package router

import (
	"fmt"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// Fields that only an undo or a resumed edit gives.
const (
	fieldTimers      plan.Field = "timers"
	fieldQoSPolicy   plan.Field = "qos-policy"
	fieldRewrite     plan.Field = "rewrite"
	fieldSkipMissing plan.Field = "skip-missing"
)

// decisions is what the requests of one plan have decided so far about routers and chassis.
type decisions struct {
	routers []*routerDraft
	placing *placing
	// proving lists the sessions that are to prove themselves.
	proving []*cloud.Session
	// included lists the drained chassis that a request has put back in use.
	included []text.Name
	// marks holds, for some chassis, whether it is to be marked as drained.
	marks map[text.Name]bool
	// tuned holds the routers whose priorities or timers the plan writes.
	tuned map[api.ID]bool
	begun bool
}

// decisions returns the plan's decisions about routers, and sees that they become steps after the last request.
func (m *maker) decisions() *decisions {
	if !m.decided.begun {
		m.decided = decisions{begun: true, marks: map[text.Name]bool{}, tuned: map[api.ID]bool{}}
		m.Finally(m.finishDecisions)
	}
	return &m.decided
}

func (m *maker) finishDecisions() error {
	if len(m.decided.proving) > 0 {
		m.finishProving(m.decided.proving)
	}
	if m.decided.placing != nil {
		if err := m.finishPlacing(m.decided.placing); err != nil {
			return err
		}
	}
	m.finishMarking()
	for _, draft := range m.decided.routers {
		if m.decided.tuned[draft.router.ID] {
			return fmt.Errorf("one plan cannot both remake the gateways of router %s and set their priorities or timers; "+
				"apply these edits one after the other", draft.router.Name)
		}
		if err := m.finishRouter(draft); err != nil {
			return err
		}
	}
	return nil
}

func wholeRouterEdits() []*plan.Edit {
	return []*plan.Edit{{
		Name: plan.RouterSet, Summary: "Switch a router's ECMP, BFD or SNAT",
		Details: "Neutron does not always tell OVN of an ECMP switch. If it has not, the plan toggles BFD to force the update.",
		Needs:   plan.NeedsNeutron | plan.NeedsAdmin,
		Fields:  append([]plan.FieldSpec{routerField()}, routerSwitchFields()...),
		Build:   build((*maker).setRouter),
	}, {
		Name: plan.RouterRecover, Summary: "Restore a router's lost first gateway",
		Details: "Neutron leaves a router without one when its first gateway is removed while others stay. " +
			"The plan removes the remaining gateways and adds them back with their addresses.",
		Needs:  plan.NeedsNeutron | plan.NeedsMultihoming | plan.NeedsAdmin,
		Fields: []plan.FieldSpec{routerField(), snatField()},
		Build:  build((*maker).recoverRouter),
	}, {
		Name: plan.RouterResync, Summary: "Make Neutron write a router's gateways to OVN again",
		Details: "The plan toggles BFD. On a Neutron without multihoming, it removes the gateway and sets it again.",
		Needs:   plan.NeedsNeutron | plan.NeedsAdmin,
		Fields:  []plan.FieldSpec{routerField()},
		Build:   build((*maker).resyncRouter),
	}, {
		Name: plan.RouterClean, Summary: "Remove what a router's deleted gateways have left in OVN",
		Details: "That is their router ports, default routes and QoS rules, and BFD sessions that nothing uses.",
		Needs:   plan.NeedsNB,
		Fields:  []plan.FieldSpec{routerField()},
		Build:   build((*maker).cleanRouter),
	}}
}

func (m *maker) setRouter(request plan.Request) error {
	if request.Value(plan.FieldECMP)+request.Value(plan.FieldBFD)+request.Value(plan.FieldSNAT) == "" {
		return fmt.Errorf("%s needs at least one of --ecmp, --bfd and --snat, each on or off", plan.RouterSet)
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
		m.Title("switch %s on router %s", switched, draft.router.Name)
	} else {
		m.Title("keep the settings of router %s", draft.router.Name)
	}
	return nil
}

func (m *maker) recoverRouter(request plan.Request) error {
	draft, err := m.draftRouter(request)
	if err != nil {
		return err
	}
	if !draft.have.headless {
		return plan.AlreadyDone("router %s has not lost its first gateway, so there is nothing to recover", draft.router.Name)
	}
	m.Title("give router %s a first gateway again", draft.router.Name)
	if draft.router.SNATMayBeReset() && request.Value(plan.FieldSNAT) == "" {
		m.routerRisk(plan.RiskSNATUnknown, "SNAT stays on for %s, as OVN has it now. Removing the first gateway can have switched it on: "+
			"if it was off before, give --snat off.", draft.router.Name)
	}
	return draft.readSwitches(request)
}

func (m *maker) resyncRouter(request plan.Request) error {
	draft, err := m.draftRouter(request)
	if err != nil {
		return err
	}
	draft.resync = true
	m.Title("make Neutron write router %s to OVN again", draft.router.Name)
	return nil
}

// readRouter resolves the request's router, and asks for it to be read again unless it has just been.
func (m *maker) readRouter(request plan.Request) (*cloud.Router, error) {
	router, err := m.FindRouter(request.Value(plan.FieldRouter))
	switch {
	case err != nil:
		return nil, err
	case router.Asked == nil && router.Confirmed:
		return nil, fmt.Errorf("router %s is in OVN, but Neutron does not show it to user %s",
			router.Name, m.Cloud.Sources.API.Identity.User)
	case router.Asked == nil || router.Asked.Read.Before(m.Fresh):
		return nil, &plan.Unread{Objects: []cloud.Ref{router.Ref()}}
	}
	return router, nil
}
