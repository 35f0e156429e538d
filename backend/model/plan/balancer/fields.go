package balancer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

// Fields that only an undo gives.
const (
	// fieldReplaces gives a new object the id of the one that an undo brings back, so later requests can name it.
	fieldReplaces plan.Field = "replaces"
	// fieldWeight carries a member's weight, which the provider ignores, through an undo.
	fieldWeight plan.Field = "weight"
	// fieldServerPort is the Neutron port that a member had when its host was taken out.
	fieldServerPort plan.Field = "server-port"
)

func argument(name plan.Field, label, hint string) plan.FieldSpec {
	return plan.FieldSpec{Name: name, Label: label, Hint: hint, Positional: true, Required: true}
}

func portArgument() plan.FieldSpec {
	spec := argument(plan.FieldPort, "Port", "PORT")
	spec.Check = plan.CheckWith(parsePort)
	return spec
}

func balancerArgument() plan.FieldSpec { return argument(plan.FieldBalancer, "Load balancer", "LB") }

// under lists the fields of an edit whose first argument is a pool or a listener.
func under(first plan.FieldSpec, others ...plan.FieldSpec) []plan.FieldSpec {
	narrow := plan.FieldSpec{
		Name: plan.FieldBalancer, Label: "Load balancer", Hint: "LB",
		Help: "look only in this load balancer, where names repeat",
	}
	return slices.Concat([]plan.FieldSpec{first}, others, []plan.FieldSpec{narrow})
}

func poolFields(others ...plan.FieldSpec) []plan.FieldSpec {
	return under(argument(plan.FieldPool, "Pool", "POOL"), others...)
}

func listenerFields(others ...plan.FieldSpec) []plan.FieldSpec {
	return under(argument(plan.FieldListener, "Listener", "LISTENER"), others...)
}

func membersArgument() plan.FieldSpec {
	spec := argument(plan.FieldMember, "Members", "ADDRESS:PORT")
	spec.Repeated, spec.Help = true, "members, by address and port, name or id"
	return spec
}

func newMembersField() plan.FieldSpec {
	return plan.FieldSpec{
		Name: plan.FieldMember, Label: "Members", Hint: "ADDRESS:PORT", Repeated: true, Choices: portChoices, Open: true, Check: checkMember,
		Help: "an address or the name of a Neutron port; without :PORT, on the members' port",
	}
}

func checkMember(word string) error {
	host, _, err := splitHost(word)
	if err == nil && looksLikeAddress(host) {
		_, err = parseUnicast(host)
	}
	return err
}

// memberPortField is asked for by a form unless the pool's members share a port, or each new one names its own.
func memberPortField() plan.FieldSpec {
	shared := ofPool(func(pool *cloud.Pool, _ plan.Request) []string {
		var ports []string
		for _, member := range pool.Members {
			ports = append(ports, strconv.Itoa(int(member.Address.Port())))
		}
		ports = slices.Compact(ports)
		if len(ports) == 1 {
			return ports
		}
		return nil
	})
	return plan.FieldSpec{
		Name: plan.FieldMemberPort, Label: "Members' port", Hint: "PORT", Current: shared, Check: plan.CheckWith(parsePort),
		Help: "the port of the new members that name none",
		NeededIf: func(_ *cloud.Snapshot, request plan.Request) bool {
			return slices.ContainsFunc(request.Values[plan.FieldMember], func(word string) bool {
				_, port, err := splitHost(word)
				return err == nil && port == 0
			})
		},
	}
}

func positional(spec plan.FieldSpec) plan.FieldSpec {
	spec.Positional, spec.Required = true, true
	return spec
}

func memberSubnetField() plan.FieldSpec {
	return plan.FieldSpec{
		Name: plan.FieldSubnet, Label: "Subnet", Hint: "SUBNET", Choices: tenantSubnetChoices, Open: true,
		Help: "the new members' subnet; found from their ports if left out",
	}
}

func noWaitField() plan.FieldSpec {
	return plan.FieldSpec{
		Name: plan.FieldNoWait, Label: "Do not wait for probes", Switch: true,
		Help: "remove the old members even if the new ones do not answer",
	}
}

func newNameArgument(current func(*cloud.Snapshot, plan.Request) []string) plan.FieldSpec {
	spec := argument(plan.FieldName, "New name", "NAME")
	spec.Required, spec.Current, spec.Check = false, current, plan.CheckWith(parseName)
	return spec
}

func protocolField() plan.FieldSpec {
	return plan.FieldSpec{
		Name: plan.FieldProtocol, Label: "Protocol", Hint: "PROTOCOL", Help: "TCP, UDP or SCTP; a listener and its pool have the same",
		Choices: func(*cloud.Snapshot, plan.Request) []plan.Choice {
			return []plan.Choice{{Value: "TCP", Label: "TCP"}, {Value: "UDP", Label: "UDP"}, {Value: "SCTP", Label: "SCTP"}}
		},
	}
}

func replacesField() plan.FieldSpec { return plan.FieldSpec{Name: fieldReplaces, Hidden: true} }

// selection finds what a form's prefilled ids point to. Any result may be nil.
func selection(snapshot *cloud.Snapshot, request plan.Request) (*cloud.Balancer, *cloud.Pool) {
	pool, listener := api.ID(request.Value(plan.FieldPool)), api.ID(request.Value(plan.FieldListener))
	if lb := snapshot.Balancer(api.ID(request.Value(plan.FieldBalancer))); lb != nil {
		return lb, lb.Pool(pool)
	}
	for _, lb := range snapshot.Balancers {
		if lb.Pool(pool) != nil || lb.Listener(listener) != nil {
			return lb, lb.Pool(pool)
		}
	}
	return nil, nil
}

// ofPool makes a form start with something of the selected pool.
func ofPool(values func(*cloud.Pool, plan.Request) []string) func(*cloud.Snapshot, plan.Request) []string {
	return func(snapshot *cloud.Snapshot, request plan.Request) []string {
		if _, pool := selection(snapshot, request); pool != nil {
			return values(pool, request)
		}
		return nil
	}
}

// formTree is the load balancer that a form is about, which may be one that it is to create. It may be nil.
func formTree(snapshot *cloud.Snapshot, request plan.Request) *api.BalancerTree {
	if request.Edit != plan.BalancerCreate {
		if lb, _ := selection(snapshot, request); lb != nil {
			return lb.Asked
		}
		return nil
	}
	subnet, err := snapshot.Directory.FindSubnet(cmp.Or(request.Value(plan.FieldMemberSubnet), request.Value(plan.FieldSubnet)), "")
	if err != nil {
		return nil
	}
	return &api.BalancerTree{LoadBalancer: api.LoadBalancer{VIP: unchosenVIP(subnet), VIPNetwork: subnet.Network}}
}

// portChoices offers the machines that a pool could use.
func portChoices(snapshot *cloud.Snapshot, request plan.Request) []plan.Choice {
	_, pool := selection(snapshot, request)
	tree := formTree(snapshot, request)
	if tree == nil {
		return nil
	}
	var choices []plan.Choice
	used := usedNetworks(snapshot.Directory, tree)
	for _, machine := range machines(snapshot.Directory, tree, MemberNetworks(snapshot.Directory, tree)) {
		label := fmt.Sprintf("%s  %s", machine.ip.Address, machine.port.Name)
		if subnet := snapshot.Directory.Subnet(machine.ip.Subnet); subnet != nil {
			label += fmt.Sprintf("  (%s)", subnet.Name)
		}
		same := func(member *cloud.Member) bool {
			return member.Address.Addr() == machine.ip.Address && member.Subnet == machine.ip.Subnet
		}
		if pool != nil && slices.ContainsFunc(pool.Members, same) {
			label += "  in this pool"
		}
		value := machine.ip.Address.String()
		if !slices.Contains(used, machine.port.Network) { // ranges overlap, and a bare address is looked for on the used networks first
			value = string(machine.port.ID)
		}
		choices = append(choices, plan.Choice{Value: value, Label: label})
	}
	return choices
}

func tenantSubnetChoices(snapshot *cloud.Snapshot, request plan.Request) []plan.Choice {
	project := api.ID(request.Value(plan.FieldProject))
	if lb, _ := selection(snapshot, request); lb != nil {
		project = lb.Project
	}
	subnets := slices.Clone(snapshot.Directory.Subnets)
	foreign := func(subnet api.Subnet) string { return strconv.FormatBool(subnet.Project != project) }
	slices.SortFunc(subnets, func(a, b api.Subnet) int {
		return cmp.Or(cmp.Compare(foreign(a), foreign(b)), cmp.Compare(a.Name, b.Name))
	})
	choices := make([]plan.Choice, len(subnets))
	for i, subnet := range subnets {
		choices[i] = plan.Choice{Value: string(subnet.ID), Label: fmt.Sprintf("%s  %s  (%s)", subnet.Name, subnet.CIDR, snapshot.Directory.ProjectName(subnet.Project))}
	}
	return choices
}

func projectChoices(snapshot *cloud.Snapshot, _ plan.Request) []plan.Choice {
	var choices []plan.Choice
	for _, project := range snapshot.Directory.Projects {
		choices = append(choices, plan.Choice{Value: string(project.ID), Label: project.Name.String()})
	}
	return choices
}

func poolChoices(snapshot *cloud.Snapshot, request plan.Request) []plan.Choice {
	var choices []plan.Choice
	if lb, _ := selection(snapshot, request); lb != nil {
		listener := lb.Listener(api.ID(request.Value(plan.FieldListener)))
		for _, pool := range lb.Pools {
			if listener == nil || (listener.Protocol == pool.Protocol && listener.Pool != pool) {
				choices = append(choices, plan.Choice{Value: string(pool.ID), Label: fmt.Sprintf("%s  %s", pool.Name, pool.Protocol)})
			}
		}
	}
	return choices
}

func freeListenerChoices(snapshot *cloud.Snapshot, request plan.Request) []plan.Choice {
	var choices []plan.Choice
	if lb, _ := selection(snapshot, request); lb != nil {
		for _, listener := range lb.Listeners {
			if listener.Pool == nil {
				choices = append(choices, plan.Choice{Value: string(listener.ID), Label: fmt.Sprintf("%s %d", listener.Protocol, listener.Port)})
			}
		}
	}
	return choices
}
