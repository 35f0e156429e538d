package router

import (
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

const (
	fieldInclude plan.Field = "include"
	fieldDrained plan.Field = "drained"
)

// ChassisField is an argument that names gateway chassis.
func ChassisField() plan.FieldSpec {
	return plan.FieldSpec{
		Name: plan.FieldChassis, Label: "Chassis", Hint: "CHASSIS", Help: "a chassis's name or host name",
		Positional: true, Required: true, Repeated: true, Choices: chassisChoices,
	}
}

func placementEdits() []*plan.Edit {
	optionalRouter := routerField()
	optionalRouter.Positional, optionalRouter.Required = false, false
	optionalRouter.Help = "the router, so that a gateway can go by its network or address and not only by its port id"
	return []*plan.Edit{{
		Name: plan.GatewayHost, Summary: "Place a gateway that no chassis hosts",
		Needs:  plan.NeedsNB | plan.NeedsSB,
		Fields: []plan.FieldSpec{routerField(), gatewayField()},
		Build:  build((*maker).hostGateway),
	}, {
		Name: plan.GatewayActivate, Summary: "Make a chassis active for one gateway",
		Details: "The other chassis in its list keep their order.",
		Needs:   plan.NeedsNB | plan.NeedsSB,
		Fields: []plan.FieldSpec{routerField(), gatewayField(), {
			Name: plan.FieldChassis, Label: "Chassis", Hint: "CHASSIS", Help: "the chassis's name or host name",
			Positional: true, Required: true, Choices: chassisChoices,
		}},
		Build: build((*maker).activateGateway),
	}, {
		Name: plan.GatewaySetPriorities, Summary: "Give gateways exactly these chassis and priorities",
		Details: "The highest priority wins. For example: --router edge ext-a=gw1:2,gw2:1",
		Needs:   plan.NeedsNB,
		Fields: []plan.FieldSpec{optionalRouter, {
			Name: plan.FieldPriorities, Label: "Priorities", Hint: "GATEWAY=CHASSIS:PRIORITY,...", Help: "a gateway and its whole list",
			Positional: true, Required: true, Repeated: true, Commas: true, Current: currentPriorities,
		}, {
			Name: fieldSkipMissing, Label: "Skip missing", Switch: true, Hidden: true,
			Help: "skip gateways that no longer exist, and take chassis names as they are",
		}},
		Build: build((*maker).setPriorities),
	}, {
		Name: plan.ChassisSet, Summary: "Mark a chassis as drained, or as in use again",
		Details: "It moves nothing. Plans give a drained chassis gateways only when no other will do.",
		Needs:   plan.NeedsNB,
		Fields: []plan.FieldSpec{ChassisField(), {
			Name: fieldDrained, Label: "Drained", Hint: "on|off", Help: "whether plans avoid it", Required: true,
			Choices: func(*cloud.Snapshot, plan.Request) []plan.Choice { return []plan.Choice{{Value: "on"}, {Value: "off"}} },
		}},
		Build: build((*maker).setChassis),
	}, {
		Name: plan.ChassisRebalance, Summary: "Spread the gateways evenly over the chassis",
		Details: "It evens out each priority, keeps one router's gateways apart, and moves as few active gateways as it can. " +
			"A drained chassis gets none, unless it is included.",
		Fields: []plan.FieldSpec{{
			Name: fieldInclude, Label: "Include", Hint: "CHASSIS", Help: "a drained chassis to use again",
			Repeated: true, Choices: chassisChoices,
		}},
		Needs: plan.NeedsNB | plan.NeedsSB,
		Build: build((*maker).rebalanceChassis),
	}}
}

// chassisChoices offers every chassis, or once the form has a gateway, those that can host it.
func chassisChoices(snapshot *cloud.Snapshot, request plan.Request) []plan.Choice {
	router, gateway := formGateway(snapshot, request)
	holdings := snapshot.Holdings()
	var choices []plan.Choice
	for _, chassis := range snapshot.Chassis {
		if gateway == nil || chassis.Ineligible(router, gateway) == "" {
			label := fmt.Sprintf("%s  %s  %d active  %s", chassis.Name, chassis.Hostname, len(holdings[chassis.Name].Active), chassis.Condition())
			choices = append(choices, plan.Choice{Value: string(chassis.Name), Label: label})
		}
	}
	return choices
}

func currentPriorities(snapshot *cloud.Snapshot, request plan.Request) []string {
	var values []string
	if router := formRouter(snapshot, request); router != nil {
		for _, gateway := range router.Gateways {
			if (!gateway.Foreign || router.Foreign) && unplaceable(router, gateway) == nil {
				values = append(values, gatewayWord(gateway)+"="+rankingOf(gateway).encode())
			}
		}
	}
	return values
}

func (m *maker) findList(routerWord, gatewayWord string) (*chassisList, error) {
	router, err := m.FindRouter(routerWord)
	if err != nil {
		return nil, err
	}
	gateway, err := m.FindGateway(router, gatewayWord)
	if err != nil {
		return nil, fmt.Errorf("router %s: %w", router.Name, err)
	}
	if err := unplaceable(router, gateway); err != nil {
		return nil, err
	}
	return m.place().byGateway[gateway.ID], nil
}

func (m *maker) hostGateway(request plan.Request) error {
	list, err := m.findList(request.Value(plan.FieldRouter), request.Value(plan.FieldGateway))
	if err != nil {
		return err
	}
	if len(list.eligible) == 0 {
		return fmt.Errorf("no chassis can host %s: %s", list, m.noEligibleChassis(list.router, list.gateways...))
	}
	if active := list.active(); slices.Contains(list.eligible, active) && slices.Contains(list.have.order(), active) {
		return plan.AlreadyDone("%s is already hosted by %s; to move it, use %s", list, active, plan.GatewayActivate)
	}
	m.Title("host %s", list)
	list.named = true
	if len(list.plannable()) == 0 {
		list.putFirst(list.eligible...)
	} else {
		m.place().planner.Host(list.index)
	}
	return nil
}

func (m *maker) activateGateway(request plan.Request) error {
	list, err := m.findList(request.Value(plan.FieldRouter), request.Value(plan.FieldGateway))
	if err != nil {
		return err
	}
	chassis, err := m.FindChassis(request.Value(plan.FieldChassis))
	if err != nil {
		return err
	}
	if reason := ineligibleFor(chassis, list.router, list.gateways); reason != "" {
		return fmt.Errorf("chassis %s cannot host %s: %s", chassis.Name, list, reason)
	}
	m.Title("make %s active for %s", chassis.Name, list)
	list.named = true
	if !slices.Contains(list.plannable(), chassis.Name) {
		list.putFirst(chassis.Name)
	} else if order := m.place().planner.Order(list.index); len(order) == 0 || order[0] != chassis.Name {
		m.place().planner.Activate(list.index, chassis.Name)
	}
	return nil
}

// Evacuate adds to a plan the moves that empty a gateway chassis. With insist, a plan that can move nothing is refused.
func Evacuate(outer *plan.Maker, chassis text.Name, insist bool) {
	p := makerOf(outer).place()
	p.insists = p.insists || insist
	p.evacuated = appendNew(p.evacuated, chassis)
}

// Destination says where a plan takes a gateway, unless that is an evacuated chassis or none. It can tell only once
// the moves are finished.
func Destination(outer *plan.Maker, gateway *cloud.Gateway) text.Name {
	m := makerOf(outer)
	if p := m.decided.placing; p != nil {
		if list := p.byGateway[gateway.ID]; list != nil && !p.evacuates(m.destination(list)) {
			return m.destination(list)
		}
	}
	return ""
}

func (m *maker) rebalanceChassis(request plan.Request) error {
	for _, word := range request.Values[fieldInclude] {
		chassis, err := m.FindChassis(word)
		if err != nil {
			return err
		}
		m.decisions().included = append(m.decisions().included, chassis.Name)
	}
	m.Title("rebalance the gateways")
	p := m.place()
	p.rebalanced = true
	p.planner.Rebalance()
	return nil
}

func (m *maker) setPriorities(request plan.Request) error {
	p, recorded := m.place(), request.On(fieldSkipMissing)
	var lists []*chassisList
	var missing []api.ID
	for _, value := range request.Values[plan.FieldPriorities] {
		cut := strings.LastIndex(value, "=")
		if cut < 0 {
			return fmt.Errorf("%q is not of the form GATEWAY=CHASSIS:PRIORITY,CHASSIS:PRIORITY", value)
		}
		word := value[:cut]
		ranks, err := parseRanking(value[cut+1:])
		if err == nil && !recorded {
			ranks, err = m.resolveChassis(ranks)
		}
		list := p.byGateway[api.ID(word)]
		if router := request.Value(plan.FieldRouter); err == nil && router != "" {
			list, err = m.findList(router, word)
		}
		switch {
		case err != nil:
			return err
		case list == nil && recorded && groupNamed(m.Cloud, word) != nil:
			group := groupNamed(m.Cloud, word)
			p.groups = slices.DeleteFunc(p.groups, func(earlier groupMove) bool { return earlier.group == group })
			if !slices.Equal(ranked(group.Ranks), ranks) {
				p.groups = append(p.groups, groupMove{group, ranks})
			}
		case list == nil && recorded:
			missing = append(missing, api.ID(word))
		case list == nil:
			return fmt.Errorf("%q is not the port id of a gateway with a chassis list; give --router to name one by its network", word)
		case list.given != nil && recorded: // the undo of a resumed plan has the older list last
			list.given = &ranks
		case list.given != nil && !slices.Equal(*list.given, ranks):
			return fmt.Errorf("%s has one list, which is given twice", list)
		case list.given == nil:
			list.given, list.named, lists = &ranks, true, append(lists, list)
		}
	}
	if len(missing) > 0 {
		m.Note("Skipped, since their ports no longer exist: %s (%s).", text.Count(len(missing), "gateway"), text.List(missing))
	}
	switch {
	case len(lists) == 1:
		m.Title("set the chassis priorities of %s", lists[0])
	case len(lists) == 0 && len(p.groups) > 0:
		m.Title("set the chassis priorities of external ports")
	default:
		m.Title("set the chassis priorities of %s", text.Count(countGateways(lists), "gateway"))
	}
	return nil
}

// resolveChassis turns host names into chassis names, and refuses a name that OVN would take and never find.
func (m *maker) resolveChassis(ranks ranking) (ranking, error) {
	for i, rank := range ranks {
		chassis, err := m.FindChassis(string(rank.chassis))
		if cloud.IsMissing(err) && !m.Cloud.Sources.SB.Current(row.PartHosting) {
			m.Note("The southbound database is not connected, so nothing shows that chassis %s exists.", rank.chassis)
			continue
		}
		if err != nil {
			return nil, err
		}
		ranks[i].chassis = chassis.Name
	}
	return ranks.sorted(), ranks.repeats()
}
