package router

import (
	"fmt"
	"slices"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

// rewriting is whether a plan makes Neutron write a router's gateways to OVN again, after the calls that were asked for.
type rewriting uint8

const (
	rewriteNever rewriting = iota
	rewriteIfOVNDiffers
	rewriteUnlessOVNAgrees // so also when OVN cannot be consulted
	rewriteAlways
)

// finishRouter turns the difference between a router as it is and as it is wanted into steps.
func (m *maker) finishRouter(d *routerDraft) error {
	identity := m.Cloud.Sources.API.Identity
	if len(d.want.uplinks) == 0 {
		d.want.snat, d.want.qosPolicy = cloud.Unsure, ""
	}
	calls := d.calls(identity)
	if err := m.refuseCalls(d, calls); err != nil {
		return err
	}
	calls = m.chooseOrder(d, calls)
	rewrite, err := m.chooseRewriting(d, calls)
	if err != nil {
		return err
	}
	m.Subject(d.router.Ref())
	m.Plan.Before = append(m.Plan.Before, d.have.facts(d.router)...)
	m.Plan.After = append(m.Plan.After, d.want.facts(d.router)...)

	for _, call := range calls {
		m.Step(d.neutronStep(call.text, call.call, nil))
	}
	m.keepSNAT(d, calls)
	m.rewriteGateways(d, rewrite)
	remakes := len(calls) > 0 || rewrite != rewriteNever
	m.cleanAfter(d, calls)
	m.carryTuning(d, remakes)
	if remakes {
		m.awaitSessions(d)
		m.describeGateways(d, rewrite)
		paths, traced := m.pathsWith(d, d.want)
		if traced {
			m.Trace(paths...)
		}
		m.warnOfGateways(d, calls, rewrite)
		m.warnOfCutPaths(d, paths)
	}
	m.proveRemade(d, remakes)
	m.Goal(d.differences)

	resume := d.want.request(d.router.ID, identity.Multihoming)
	if rewrite >= rewriteUnlessOVNAgrees {
		resume = resume.With(fieldRewrite, "true")
	}
	m.Plan.Resume = append(m.Plan.Resume, resume)
	switch {
	case d.have.headless:
		m.Plan.NoUndo = fmt.Sprintf("router %s had no first gateway, which is a broken state that is not worth restoring", d.router.Name)
	case d.resync && len(calls) == 0:
		m.Plan.NoUndo = "it changes nothing in Neutron, and only brings OVN up to date"
	default:
		m.Undo(d.have.request(d.router.ID, identity.Multihoming))
	}
	return nil
}

func (d *routerDraft) neutronStep(summary string, call api.Call, onlyIf func(plan.State) bool) plan.Step {
	return plan.Step{Text: summary, Subject: d.router.Ref(), Call: &call, OnlyIf: onlyIf, Until: d.awaitRevision, GoOnAfterTimeout: true}
}

// in returns the router in a running plan's state, or nil if Neutron no longer has it.
func (d *routerDraft) in(state plan.State) *cloud.Router {
	if router := state.Cloud.Router(d.router.ID); router != nil && router.Asked != nil {
		return router
	}
	return nil
}

// awaitRevision keeps the next step from judging OVN by rows that the last call has already replaced.
func (d *routerDraft) awaitRevision(state plan.State) []string {
	router := d.in(state)
	if router == nil || router.Raw == nil || !state.SeesOVN() {
		return nil
	}
	revision, err := strconv.Atoi(router.Raw.ExternalIDs["neutron:revision_number"])
	if err == nil && revision < router.Asked.Revision {
		return []string{fmt.Sprintf("OVN has revision %d of router %s, and Neutron has %d",
			revision, router.Name, router.Asked.Revision)}
	}
	return nil
}

// keepSNAT follows a new first gateway, since Neutron resets SNAT on several of its paths to one.
func (m *maker) keepSNAT(d *routerDraft, calls []gatewayCall) {
	makesFirst := func(call gatewayCall) bool { return slices.Contains(call.makes, d.want.uplinks[0]) }
	if d.want.snat != cloud.No || !slices.ContainsFunc(calls, makesFirst) {
		return
	}
	m.Step(d.neutronStep("switch SNAT off again", d.snatCall().call, func(state plan.State) bool {
		router := d.in(state)
		return router != nil && setupOf(state.Cloud, router).snat == cloud.Yes
	}))
}

func (m *maker) chooseRewriting(d *routerDraft, calls []gatewayCall) (rewriting, error) {
	rewrite := rewriteNever
	for _, call := range calls {
		switch {
		case call.rewrites:
			rewrite = rewriteNever
		case call.mayNotTellOVN:
			rewrite = rewriteUnlessOVNAgrees
		default:
			rewrite = max(rewrite, rewriteIfOVNDiffers)
		}
	}
	switch {
	case len(d.want.uplinks) == 0:
		return rewriteNever, nil
	case d.resync && len(calls) == 0:
		rewrite = rewriteAlways
	case d.rewrite && !m.seesNorth():
		rewrite = rewriteUnlessOVNAgrees
	case len(d.router.GatewayDifferences()) > 0 && !d.have.headless:
		// Neutron compares little more than the number of ports, which rows that are already wrong can make agree.
		rewrite = max(rewrite, rewriteIfOVNDiffers)
	}
	if rewrite == rewriteNever || (rewrite == rewriteIfOVNDiffers && !m.seesNorth()) {
		return rewriteNever, nil
	}
	obstacle := m.rewriteObstacle(d)
	if obstacle == "" {
		return rewrite, nil
	}
	if rewrite == rewriteAlways {
		return rewriteNever, fmt.Errorf("router %s cannot be written to OVN again: %s", d.router.Name, obstacle)
	}
	m.Note("If Neutron does not tell OVN of this, the plan cannot make it: %s.", obstacle)
	return rewriteNever, nil
}

// togglesBFD reports whether switching BFD and back makes Neutron write to OVN. Otherwise the one gateway is removed and set again.
func (m *maker) togglesBFD(d *routerDraft) bool {
	return m.Cloud.Sources.API.Identity.Multihoming && !d.startsOver()
}

func (m *maker) rewriteObstacle(d *routerDraft) string {
	identity := m.Cloud.Sources.API.Identity
	switch {
	case !identity.Admin() && !identity.OnlyReads():
		return "that needs the admin role"
	case m.togglesBFD(d):
		return ""
	case len(d.router.Asked.FloatingIPs) > 0 || len(d.router.Asked.Routes) > 0:
		return "here that means removing the gateway for a moment, and floating IPs or routes are in the way"
	case len(d.want.uplinks[0].addresses()) == 0:
		return "here that means removing the gateway for a moment, which would lose its address"
	}
	return ""
}

// rewriteGateways adds the one change that Neutron always passes on to OVN, and its reversal.
func (m *maker) rewriteGateways(d *routerDraft, rewrite rewriting) {
	if rewrite == rewriteNever {
		return
	}
	const reason = ", so that Neutron writes the gateways to OVN again"
	var needed func(plan.State) bool
	if rewrite != rewriteAlways && m.seesNorth() {
		needed = func(state plan.State) bool {
			if !state.SeesOVN() {
				return rewrite == rewriteUnlessOVNAgrees
			}
			return d.in(state) != nil && len(d.in(state).GatewayDifferences()) > 0
		}
	}
	identity := m.Cloud.Sources.API.Identity
	if !m.togglesBFD(d) {
		first := d.want.uplinks[0]
		m.Step(d.neutronStep(fmt.Sprintf("remove gateway %s for a moment%s", first, reason), api.ClearGateway(d.router.ID), needed))
		m.Step(d.neutronStep(fmt.Sprintf("add gateway %s back", first), api.SetFirstGateway(d.router.ID, d.firstRecord(identity)),
			func(state plan.State) bool { return d.in(state) == nil || d.in(state).Asked.First == nil }))
		return
	}
	wanted, opposite := d.want.bfd, !d.want.bfd
	m.Step(d.neutronStep(fmt.Sprintf("switch BFD %s for a moment%s", switchWord(opposite), reason),
		api.SetRouteFlags(d.router.ID, api.RouteFlags{BFD: &opposite}), needed))
	m.Step(d.neutronStep(fmt.Sprintf("switch BFD %s again",
		switchWord(wanted)), api.SetRouteFlags(d.router.ID, api.RouteFlags{BFD: &wanted}),
		func(state plan.State) bool { return d.in(state) == nil || d.in(state).Asked.BFD != wanted }))
}
