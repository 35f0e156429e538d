package router

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// noGateways must be typed, so that a forgotten argument cannot cut a router off.
const noGateways = "none"

func gatewaySetEdit() *plan.Edit {
	return &plan.Edit{
		Name: plan.GatewaySet, Summary: "Give a router exactly these gateways",
		Details: "The first one named becomes the first gateway. An existing gateway that fits an entry is kept, " +
			"and any other is removed. A subnet may stand in place of an address.",
		Needs: plan.NeedsNeutron,
		Fields: slices.Concat([]plan.FieldSpec{routerField(), {
			Name: plan.FieldGateways, Label: "Gateways", Hint: "NETWORK[=ADDRESS,...]", Positional: true, Required: true, Repeated: true, Commas: true,
			Help: "each gateway, or the word " + noGateways, Choices: externalNetworkChoices, Open: true, Current: currentGateways,
		}}, routerSwitchFields(), []plan.FieldSpec{
			{Name: plan.FieldPriorities, Label: "Priorities", Hint: "N=CHASSIS:PRIORITY,...", Repeated: true, Hidden: true,
				Help: "the chassis list of the Nth gateway"},
			{Name: fieldTimers, Label: "Timers", Hint: "N=PEER,TX,RX,MULTIPLIER", Repeated: true, Hidden: true,
				Help: "the timers of a BFD session of the Nth gateway"},
			{Name: fieldQoSPolicy, Label: "QoS policy", Hint: "ID", Hidden: true, Help: "the QoS policy of a new first gateway"},
			{Name: fieldRewrite, Label: "Rewrite", Switch: true, Hidden: true,
				Help: "make Neutron write the gateways again, if OVN cannot be consulted"},
		}),
		Build: build((*maker).setGateways),
	}
}

func currentGateways(snapshot *cloud.Snapshot, request plan.Request) []string {
	router := formRouter(snapshot, request)
	if router == nil || router.Asked == nil {
		return nil
	}
	var words []string
	for _, u := range setupOf(snapshot, router).uplinks {
		network := string(u.network)
		if found, err := snapshot.Directory.FindNetwork(u.name.String()); err == nil && found.ID == u.network {
			network = u.name.String()
		}
		words = append(words, u.encode(network))
	}
	return words
}

func (u *uplink) encode(network string) string {
	var parts []string
	for _, ip := range u.ips {
		if ip.Address.IsValid() {
			parts = append(parts, ip.Address.String())
		} else {
			parts = append(parts, string(ip.Subnet))
		}
	}
	if len(parts) == 0 {
		return network
	}
	return network + "=" + strings.Join(parts, ",")
}

// request returns the edit that leads to this setup from any state.
func (s routerSetup) request(router api.ID, multihoming bool) plan.Request {
	var gateways, priorities, timers []string
	for i, u := range s.uplinks {
		gateways = append(gateways, u.encode(string(u.network)))
		if len(u.tuning.ranks) > 0 {
			priorities = append(priorities, fmt.Sprintf("%d=%s", i+1, u.tuning.ranks.encode()))
		}
		for _, peer := range slices.SortedFunc(maps.Keys(u.tuning.timers), netip.Addr.Compare) {
			timers = append(timers, fmt.Sprintf("%d=%s,%s", i+1, peer, strings.Join(u.tuning.timers[peer].words(), ",")))
		}
	}
	request := plan.Ask(plan.GatewaySet).With(plan.FieldRouter, string(router)).With(plan.FieldGateways, noGateways)
	for field, values := range (plan.Values{plan.FieldGateways: gateways, plan.FieldPriorities: priorities, fieldTimers: timers}) {
		if len(values) > 0 {
			request = request.With(field, values...)
		}
	}
	if multihoming {
		request = request.With(plan.FieldECMP, switchWord(s.ecmp)).With(plan.FieldBFD, switchWord(s.bfd))
	}
	if s.snat != cloud.Unsure {
		request = request.With(plan.FieldSNAT, switchWord(s.snat == cloud.Yes))
	}
	if s.qosPolicy != "" {
		request = request.With(fieldQoSPolicy, string(s.qosPolicy))
	}
	return request
}

func (m *maker) setGateways(request plan.Request) error {
	draft, err := m.draftRouter(request)
	if err != nil {
		return err
	}
	var wanted []*uplink
	if words := request.Values[plan.FieldGateways]; !slices.Equal(words, []string{noGateways}) {
		for _, word := range words {
			u, err := m.parseUplink(word)
			if err != nil {
				return err
			}
			wanted = append(wanted, u)
		}
	}
	paired := pairUplinks(wanted, draft.have.uplinks)
	for i, existing := range paired {
		if existing != nil {
			*wanted[i] = *existing
		}
	}
	// A gateway that takes another's place on a network is that gateway with a new address.
	for i, u := range wanted {
		for _, old := range draft.have.uplinks {
			if paired[i] == nil && old.network == u.network && !slices.Contains(paired, old) {
				paired[i], u.seen, u.tuning = old, old.seen, old.tuning
			}
		}
	}
	if err := readTunings(request, wanted); err != nil {
		return err
	}
	draft.want.uplinks, draft.rewrite = wanted, request.On(fieldRewrite)
	if policy := request.Value(fieldQoSPolicy); policy != "" {
		draft.want.qosPolicy = api.ID(policy)
	}
	if len(wanted) == 0 {
		m.Title("leave router %s without a gateway", draft.router.Name)
	} else {
		m.Title("set the gateways of router %s to %s", draft.router.Name, text.List(wanted))
	}
	return draft.readSwitches(request)
}

func (m *maker) parseUplink(word string) (*uplink, error) {
	cut := strings.LastIndex(word, "=")
	if _, err := m.Cloud.Directory.FindNetwork(word); err == nil || cut < 0 {
		return m.newUplink(word)
	}
	u, err := m.newUplink(word[:cut])
	if err != nil {
		return nil, err
	}
	for part := range strings.SplitSeq(word[cut+1:], ",") {
		subnet, address := strings.TrimSpace(part), ""
		if subnet == "" {
			return nil, fmt.Errorf("%q lacks an address; write NETWORK or NETWORK=ADDRESS", word)
		}
		if _, err := netip.ParseAddr(subnet); err == nil {
			subnet, address = "", subnet
		}
		ip, err := m.gatewayIP(u, subnet, address)
		if err != nil {
			return nil, err
		}
		u.ips = append(u.ips, ip)
	}
	u.ips = sortedIPs(u.ips)
	return u, nil
}

func readTunings(request plan.Request, uplinks []*uplink) error {
	for _, field := range []plan.Field{plan.FieldPriorities, fieldTimers} {
		for _, value := range request.Values[field] {
			number, rest, _ := strings.Cut(value, "=")
			n, err := strconv.Atoi(number)
			if err != nil || n < 1 || n > len(uplinks) {
				return fmt.Errorf("--%s %q must start with a gateway's place in the list, such as 1=", field, value)
			}
			tuning := &uplinks[n-1].tuning
			if field == plan.FieldPriorities {
				tuning.ranks, err = parseRanking(rest)
			} else {
				err = tuning.readTimers(rest)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
