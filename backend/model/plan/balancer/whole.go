package balancer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// serviceFields are the fields with which lb create also makes listeners, pools, members and monitors.
func serviceFields() []plan.FieldSpec {
	members, memberPort := newMembersField(), memberPortField()
	members.Help = "an address or the name of a Neutron port; it joins every pool"
	members.Hint, members.Network = "SERVER", vipNetwork
	memberPort.Repeated, memberPort.Help = true, "the port that the members serve on; one for each listener"
	return []plan.FieldSpec{{
		Name: plan.FieldPort, Label: "Listener ports", Hint: "PORT", Repeated: true, Check: plan.CheckWith(parsePort),
		Help:     "the ports to listen on, such as 80,443; each gets a pool with a monitor",
		NeededIf: func(_ *cloud.Snapshot, request plan.Request) bool { return len(request.Values[plan.FieldMember]) > 0 },
	}, members, memberPort, protocolField()}
}

// tuningFields are those that it seldom needs.
func tuningFields() []plan.FieldSpec {
	subnet := memberSubnetField()
	subnet.Name, subnet.Label = plan.FieldMemberSubnet, "Members' subnet"
	unmonitored := plan.FieldSpec{Name: plan.FieldNoMonitor, Label: "No monitor", Switch: true, Help: "do not probe the members"}
	return append([]plan.FieldSpec{subnet, unmonitored}, timingSpecs()...)
}

// vipNetwork is where a form looks for a new load balancer's members.
func vipNetwork(snapshot *cloud.Snapshot, request plan.Request) api.ID {
	if tree := formTree(snapshot, request); tree != nil {
		return tree.VIPNetwork
	}
	return ""
}

// exposure is one listener of a whole load balancer, and the port of its pool's members.
type exposure struct {
	listener   api.Listener
	memberPort string
}

func parseExposures(request plan.Request) ([]exposure, error) {
	ports, memberPorts := plan.Split(request.Values[plan.FieldPort]...), plan.Split(request.Values[plan.FieldMemberPort]...)
	if len(ports) == 0 {
		for _, spec := range slices.Concat(serviceFields(), tuningFields()) {
			if word := request.Value(spec.Name); word != "" && word != "false" {
				return nil, fmt.Errorf("--%s needs a listener; give its port with --%s", spec.Name, plan.FieldPort)
			}
		}
		return nil, nil
	}
	protocol, err := parseProtocol(cmp.Or(request.Value(plan.FieldProtocol), string(api.TCP)))
	if err != nil {
		return nil, err
	}
	if err := checkMemberPorts(request, len(ports), len(memberPorts)); err != nil {
		return nil, err
	}
	exposures := make([]exposure, len(ports))
	for i, word := range ports {
		port, err := parsePort(word)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(exposures, func(other exposure) bool { return other.listener.Port == port }) {
			return nil, fmt.Errorf("port %d is given twice", port)
		}
		exposures[i].listener = api.Listener{Common: api.Common{Enabled: true}, Protocol: protocol, Port: port}
		if len(memberPorts) > 0 {
			exposures[i].memberPort = memberPorts[i]
		}
	}
	return exposures, nil
}

// checkMemberPorts never lets a member take its listener's port unasked.
func checkMemberPorts(request plan.Request, listeners, given int) error {
	if given > 0 && given != listeners {
		return fmt.Errorf("%s, but %s: give one --%s for each --%s, in the same order",
			text.Count(listeners, "listener"), text.Count(given, "member port"), plan.FieldMemberPort, plan.FieldPort)
	}
	for _, word := range request.Values[plan.FieldMember] {
		switch host, port, err := splitHost(word); {
		case err != nil:
			return err
		case port != 0 && listeners > 1:
			return fmt.Errorf("%q would serve every listener on port %d; give the server alone, and a --%s for each listener", word, port, plan.FieldMemberPort)
		case port == 0 && given == 0:
			return fmt.Errorf("which port does %s serve on? Give --%s", text.Clean(host), plan.FieldMemberPort)
		}
	}
	return nil
}

// addParts gives a load balancer its exposures, and passes over the parts that a resumed request finds made.
// All listeners come first: provider 3.0.0 crashes on one that is created beside a monitor.
func (d *draft) addParts(request plan.Request, exposures []exposure) error {
	for _, s := range exposures {
		if listenerOn(d.tree, frontOf(s.listener)) == nil {
			s.listener.Name = d.partName(s)
			if err := d.addListener(s.listener, nil, ""); err != nil {
				return err
			}
		}
	}
	for _, s := range exposures {
		listener := listenerOn(d.tree, frontOf(s.listener))
		if listener.DefaultPool == "" {
			pool := api.Pool{Common: api.Common{ID: d.m.Placeholder(cloud.KindPool), Name: d.partName(s), Enabled: true}, Algorithm: api.Algorithm}
			if err := d.addPool(plan.Ask(plan.PoolCreate).With(plan.FieldListener, string(listener.ID)), pool); err != nil {
				return err
			}
		}
		if err := d.fill(request, poolIn(d.tree, listener.DefaultPool), s); err != nil {
			return err
		}
	}
	return nil
}

// fill makes the monitor before the members, so that one that could not be probed is refused.
func (d *draft) fill(request plan.Request, pool *api.PoolTree, s exposure) error {
	switch {
	case request.On(plan.FieldNoMonitor) || pool.Monitor != nil:
	case pool.Protocol == api.SCTP:
		d.m.Note("OVN does not probe SCTP, so there is no monitor.")
	default:
		if err := d.monitor(request.With(plan.FieldName), pool); err != nil {
			return err
		}
	}
	return d.addNewcomers(request.With(plan.FieldMemberPort, s.memberPort).With(plan.FieldSubnet, request.Value(plan.FieldMemberSubnet)), pool)
}

// partName names a listener and its pool: "blog-80".
func (d *draft) partName(s exposure) text.Name {
	suffix, name := "-"+strconv.Itoa(int(s.listener.Port)), []rune(d.ref.Name)
	return text.Name(string(name[:min(len(name), longestName-len(suffix))]) + suffix)
}
