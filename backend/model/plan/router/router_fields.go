package router

import (
	"fmt"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

func routerField() plan.FieldSpec {
	return plan.FieldSpec{
		Name: plan.FieldRouter, Label: "Router", Hint: "ROUTER", Help: "the router's name or id", Positional: true, Required: true,
		Choices: func(snapshot *cloud.Snapshot, _ plan.Request) []plan.Choice {
			namesakes := map[text.Name]int{}
			for _, router := range snapshot.Routers {
				namesakes[router.Name]++
			}
			var choices []plan.Choice
			for _, router := range snapshot.Routers {
				label := strings.TrimSpace(fmt.Sprintf("%s  %s", router.Name, router.ProjectName))
				choices = append(choices, plan.Choice{Value: nameOrID(router.Name, router.ID, namesakes[router.Name]), Label: label})
			}
			return choices
		},
	}
}

// nameOrID is the word that a form fills in: the name, unless it is shared or cannot be shown as it is.
func nameOrID(name text.Name, id api.ID, namesakes int) string {
	if name == "" || namesakes > 1 || name.String() != string(name) {
		return string(id)
	}
	return string(name)
}

// formRouter returns the router that a form has so far, or nil.
func formRouter(snapshot *cloud.Snapshot, request plan.Request) *cloud.Router {
	router, _ := snapshot.FindRouter(request.Value(plan.FieldRouter))
	return router
}

// formGateway returns the gateway that a form has so far, or nil.
func formGateway(snapshot *cloud.Snapshot, request plan.Request) (*cloud.Router, *cloud.Gateway) {
	router := formRouter(snapshot, request)
	if router == nil {
		return nil, nil
	}
	gateway, _ := router.FindGateway(request.Value(plan.FieldGateway))
	return router, gateway
}

func gatewayField() plan.FieldSpec {
	return plan.FieldSpec{
		Name: plan.FieldGateway, Label: "Gateway", Hint: "GATEWAY", Positional: true, Required: true,
		Help: "the gateway's network, address or port id",
		Choices: func(snapshot *cloud.Snapshot, request plan.Request) []plan.Choice {
			var choices []plan.Choice
			if router := formRouter(snapshot, request); router != nil {
				for _, gateway := range router.Gateways {
					if gateway.Peered != cloud.No || gateway.Asked != nil {
						choices = append(choices, plan.Choice{Value: gatewayWord(gateway), Label: gateway.Label()})
					}
				}
			}
			return choices
		},
	}
}

// gatewayWord names a gateway in a way that outlasts its port.
func gatewayWord(gateway *cloud.Gateway) string {
	if address := gateway.Address(); address.IsValid() {
		return address.String()
	}
	return string(gateway.ID)
}

func externalNetworkChoices(snapshot *cloud.Snapshot, _ plan.Request) []plan.Choice {
	namesakes := map[text.Name]int{}
	for _, network := range snapshot.Directory.Networks {
		namesakes[network.Name]++
	}
	var choices []plan.Choice
	for _, network := range snapshot.Directory.Networks {
		if !network.External {
			continue
		}
		label := networkLabel(snapshot, network.ID).String()
		for _, subnet := range subnetsOn(snapshot, network.ID) {
			label += "  " + subnet.CIDR.String()
		}
		choices = append(choices, plan.Choice{Value: nameOrID(network.Name, network.ID, namesakes[network.Name]), Label: label})
	}
	return choices
}

func externalSubnetChoices(snapshot *cloud.Snapshot, request plan.Request) []plan.Choice {
	network, err := snapshot.Directory.FindNetwork(request.Value(plan.FieldNetwork))
	if err != nil {
		return nil
	}
	var choices []plan.Choice
	for _, subnet := range subnetsOn(snapshot, network.ID) {
		choices = append(choices, plan.Choice{Value: subnet.CIDR.String(), Label: fmt.Sprintf("%s  %s", subnet.CIDR, subnet.Name)})
	}
	return choices
}

func routerSwitchFields() []plan.FieldSpec {
	multihomed := func(read func(*cloud.Router) cloud.Answer) func(*cloud.Snapshot, *cloud.Router) cloud.Answer {
		return func(snapshot *cloud.Snapshot, router *cloud.Router) cloud.Answer {
			if !snapshot.Sources.API.Identity.Multihoming {
				return cloud.Unsure
			}
			return read(router)
		}
	}
	return []plan.FieldSpec{
		routerSwitchField(plan.FieldECMP, "give every gateway a default route, and not only the first",
			multihomed(func(router *cloud.Router) cloud.Answer { return router.ECMP })),
		routerSwitchField(plan.FieldBFD, "withdraw a default route while its next hop does not answer BFD",
			multihomed(func(router *cloud.Router) cloud.Answer { return router.BFD })),
		snatField(),
	}
}

func snatField() plan.FieldSpec {
	return routerSwitchField(plan.FieldSNAT, "hide the router's subnets behind its gateway's address",
		func(_ *cloud.Snapshot, router *cloud.Router) cloud.Answer {
			if len(router.Gateways) == 0 {
				return cloud.Unsure
			}
			return router.SNAT
		})
}

func routerSwitchField(name plan.Field, help string, read func(*cloud.Snapshot, *cloud.Router) cloud.Answer) plan.FieldSpec {
	return plan.FieldSpec{
		Name: name, Label: strings.ToUpper(string(name)), Hint: "on|off", Help: help,
		Choices: func(*cloud.Snapshot, plan.Request) []plan.Choice {
			return []plan.Choice{{Value: "on", Label: "on"}, {Value: "off", Label: "off"}}
		},
		Current: func(snapshot *cloud.Snapshot, request plan.Request) []string {
			if router := formRouter(snapshot, request); router != nil && read(snapshot, router) != cloud.Unsure {
				return []string{switchWord(read(snapshot, router) == cloud.Yes)}
			}
			return nil
		},
	}
}

func switchWord(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// readSwitch is Unsure where the request leaves the switch alone.
func readSwitch(request plan.Request, field plan.Field) (cloud.Answer, error) {
	switch word := strings.ToLower(strings.TrimSpace(request.Value(field))); word {
	case "":
		return cloud.Unsure, nil
	case "on", "true", "yes":
		return cloud.Yes, nil
	case "off", "false", "no":
		return cloud.No, nil
	default:
		return cloud.Unsure, fmt.Errorf("--%s takes on or off, not %q", field, word)
	}
}
