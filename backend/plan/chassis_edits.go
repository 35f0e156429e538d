package plan

import (
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
	"ovnsight/ovn/row"
)

func placementEdits() []*Edit {
	optionalRouter := routerField()
	optionalRouter.Positional, optionalRouter.Required = false, false
	optionalRouter.Help = "the router, so that a gateway can go by its network or address and not only by its port id"
	return []*Edit{{
		Name: GatewayHost, Summary: "Place a gateway that no chassis hosts",
		Needs:  NeedsNB | NeedsSB,
		Fields: []FieldSpec{routerField(), gatewayField()},
		build:  (*maker).hostGateway,
	}, {
		Name: GatewayActivate, Summary: "Make a chassis active for one gateway",
		Details: "The other chassis in its list keep their order.",
		Needs:   NeedsNB | NeedsSB,
		Fields: []FieldSpec{routerField(), gatewayField(), {
			Name: FieldChassis, Label: "Chassis", Hint: "CHASSIS", Help: "the chassis's name or host name",
			Positional: true, Required: true, Choices: chassisChoices,
		}},
		build: (*maker).activateGateway,
	}, {
		Name: GatewaySetPriorities, Summary: "Give gateways exactly these chassis and priorities",
		Details: "The highest priority wins. For example: --router edge ext-a=gw1:2,gw2:1",
		Needs:   NeedsNB,
		Fields: []FieldSpec{optionalRouter, {
			Name: FieldPriorities, Label: "Priorities", Hint: "GATEWAY=CHASSIS:PRIORITY,...", Help: "a gateway and its whole list",
			Positional: true, Required: true, Repeated: true, Current: currentPriorities,
		}, {
			Name: fieldSkipMissing, Label: "Skip missing", Switch: true, Hidden: true,
			Help: "pass over gateways that no longer exist, and take chassis names as they are",
		}},
		build: (*maker).setPriorities,
	}, {
		Name: ChassisEvacuate, Summary: "Move every gateway off a chassis",
		Details: "The chassis goes to the end of each list, or out of it where five others are eligible. " +
			"Name all the chassis that are to be empty at once, or the gateways of one may move to another.",
		Needs: NeedsNB | NeedsSB,
		Fields: []FieldSpec{{
			Name: FieldChassis, Label: "Chassis", Hint: "CHASSIS", Help: "a chassis's name or host name",
			Positional: true, Required: true, Repeated: true, Choices: chassisChoices,
		}},
		build: (*maker).evacuateChassis,
	}, {
		Name: ChassisRebalance, Summary: "Spread the gateways evenly over the chassis",
		Details: "It evens out each priority, keeps one router's gateways apart, and moves as few active gateways as it can.",
		Needs:   NeedsNB | NeedsSB,
		build:   (*maker).rebalanceChassis,
	}}
}

// chassisChoices offers every chassis, or once the form has a gateway, those that can host it.
func chassisChoices(snapshot *cloud.Snapshot, request Request) []Choice {
	router, gateway := formGateway(snapshot, request)
	holdings := snapshot.Holdings()
	var choices []Choice
	for _, chassis := range snapshot.Chassis {
		if gateway == nil || chassis.Ineligible(router, gateway) == "" {
			label := fmt.Sprintf("%s  %s  %d active", chassis.Name, chassis.Hostname, len(holdings[chassis.Name].Active))
			choices = append(choices, Choice{string(chassis.Name), label})
		}
	}
	return choices
}

func currentPriorities(snapshot *cloud.Snapshot, request Request) []string {
	var values []string
	if router := formRouter(snapshot, request); router != nil {
		for _, gateway := range router.Gateways {
			if unplaceable(router, gateway) == nil {
				values = append(values, gatewayWord(gateway)+"="+rankingOf(gateway).spell())
			}
		}
	}
	return values
}

func (m *maker) findList(routerWord, gatewayWord string) (*chassisList, error) {
	router, err := m.cloud.FindRouter(routerWord)
	if err != nil {
		return nil, err
	}
	gateway, err := router.FindGateway(gatewayWord)
	if err != nil {
		return nil, fmt.Errorf("router %s: %w", router.Name, err)
	}
	if err := unplaceable(router, gateway); err != nil {
		return nil, err
	}
	return m.place().byGateway[gateway.ID], nil
}

func (m *maker) hostGateway(request Request) error {
	list, err := m.findList(request.Value(FieldRouter), request.Value(FieldGateway))
	if err != nil {
		return err
	}
	if len(list.eligible) == 0 {
		return fmt.Errorf("no chassis can host %s: %s", list, m.noEligibleChassis(list.router, list.gateways...))
	}
	if active := list.active(); slices.Contains(list.eligible, active) && slices.Contains(list.have.order(), active) {
		return alreadyDone("%s is already hosted by %s; to move it, use %s", list, active, GatewayActivate)
	}
	m.title("host %s", list)
	list.named = true
	m.place().planner.Host(list.index)
	return nil
}

func (m *maker) activateGateway(request Request) error {
	list, err := m.findList(request.Value(FieldRouter), request.Value(FieldGateway))
	if err != nil {
		return err
	}
	chassis, err := m.cloud.FindChassis(request.Value(FieldChassis))
	if err != nil {
		return err
	}
	if reason := ineligibleFor(chassis, list.router, list.gateways); reason != "" {
		return fmt.Errorf("chassis %s cannot host %s: %s", chassis.Name, list, reason)
	}
	m.title("make %s active for %s", chassis.Name, list)
	list.named = true
	if order := m.place().planner.Order(list.index); len(order) == 0 || order[0] != chassis.Name {
		m.place().planner.Activate(list.index, chassis.Name)
	}
	return nil
}

func (m *maker) evacuateChassis(request Request) error {
	p := m.place()
	var names []text.Name
	for _, word := range request.Values[FieldChassis] {
		chassis, err := m.cloud.FindChassis(word)
		if err != nil {
			return err
		}
		if !p.evacuates(chassis.Name) {
			names, p.evacuated = append(names, chassis.Name), append(p.evacuated, chassis.Name)
		}
	}
	if len(names) > 0 {
		m.title("evacuate chassis %s", text.List(names))
	}
	return nil
}

func (m *maker) rebalanceChassis(Request) error {
	m.title("rebalance the gateways")
	p := m.place()
	p.rebalanced = true
	p.planner.Rebalance()
	return nil
}

func (m *maker) setPriorities(request Request) error {
	p, recorded := m.place(), request.On(fieldSkipMissing)
	var lists []*chassisList
	var missing []api.ID
	for _, value := range request.Values[FieldPriorities] {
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
		if router := request.Value(FieldRouter); err == nil && router != "" {
			list, err = m.findList(router, word)
		}
		switch {
		case err != nil:
			return err
		case list == nil && recorded:
			missing = append(missing, api.ID(word))
		case list == nil:
			return fmt.Errorf("%q is not the port id of a gateway with a chassis list; give --router to name one by its network", word)
		case list.given != nil && !slices.Equal(*list.given, ranks):
			return fmt.Errorf("%s has one list, which is given twice", list)
		case list.given == nil:
			list.given, list.named, lists = &ranks, true, append(lists, list)
		}
	}
	if len(missing) > 0 {
		m.note("Passed over, since their ports no longer exist: %s (%s).", text.Count(len(missing), "gateway"), text.List(missing))
	}
	if len(lists) == 1 {
		m.title("set the chassis priorities of %s", lists[0])
	} else {
		m.title("set the chassis priorities of %s", text.Count(countGateways(lists), "gateway"))
	}
	return nil
}

// resolveChassis turns host names into chassis names, and refuses a name that OVN would take and never find.
func (m *maker) resolveChassis(ranks ranking) (ranking, error) {
	for i, rank := range ranks {
		chassis, err := m.cloud.FindChassis(string(rank.chassis))
		if isMissing(err) && !m.cloud.Sources.SB.Current(row.PartHosting) {
			m.note("The southbound database is not connected, so nothing shows that chassis %s exists.", rank.chassis)
			continue
		}
		if err != nil {
			return nil, err
		}
		ranks[i].chassis = chassis.Name
	}
	return ranks.sorted(), ranks.repeats()
}
