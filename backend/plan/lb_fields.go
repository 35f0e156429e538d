package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
)

// Fields of the load balancer edits.
const (
	FieldPort        Field = "port"
	FieldProtocol    Field = "protocol"
	FieldProject     Field = "project"
	FieldDisabled    Field = "disabled"
	FieldNoWait      Field = "no-wait"
	FieldDelay       Field = "delay"
	FieldTimeout     Field = "timeout"
	FieldRetriesUp   Field = "retries-up"
	FieldRetriesDown Field = "retries-down"
	// fieldReplaces gives a new object the id of the one that an undo brings back, so later requests can name it.
	fieldReplaces Field = "replaces"
	// fieldWeight carries a member's weight, which the provider ignores, through an undo.
	fieldWeight Field = "weight"
)

func argument(name Field, label, hint string) FieldSpec {
	return FieldSpec{Name: name, Label: label, Hint: hint, Positional: true, Required: true}
}

func balancerArgument() FieldSpec { return argument(FieldBalancer, "Load balancer", "LB") }

// under lists the fields of an edit whose first argument is a pool or a listener.
func under(first FieldSpec, others ...FieldSpec) []FieldSpec {
	narrow := FieldSpec{
		Name: FieldBalancer, Label: "Load balancer", Hint: "LB",
		Help: "look only in this load balancer, where names repeat",
	}
	return slices.Concat([]FieldSpec{first}, others, []FieldSpec{narrow})
}

func poolFields(others ...FieldSpec) []FieldSpec {
	return under(argument(FieldPool, "Pool", "POOL"), others...)
}

func listenerFields(others ...FieldSpec) []FieldSpec {
	return under(argument(FieldListener, "Listener", "LISTENER"), others...)
}

func membersArgument() FieldSpec {
	spec := argument(FieldMember, "Members", "ADDRESS:PORT")
	spec.Repeated, spec.Help = true, "members, by address and port, name or id"
	return spec
}

func newMembersField() FieldSpec {
	return FieldSpec{
		Name: FieldMember, Label: "Members", Hint: "ADDRESS:PORT", Repeated: true, Choices: portChoices, Open: true,
		Help: "an address or the name of a Neutron port; without :PORT, the port that the pool uses",
	}
}

func positional(spec FieldSpec) FieldSpec {
	spec.Positional, spec.Required = true, true
	return spec
}

func memberSubnetField() FieldSpec {
	return FieldSpec{
		Name: FieldSubnet, Label: "Subnet", Hint: "SUBNET", Choices: tenantSubnetChoices, Open: true,
		Help: "the new members' subnet; found from their ports if left out",
	}
}

func noWaitField() FieldSpec {
	return FieldSpec{
		Name: FieldNoWait, Label: "Do not wait for probes", Switch: true,
		Help: "remove the old members even if the new ones do not answer",
	}
}

func newNameArgument(current func(*cloud.Snapshot, Request) []string) FieldSpec {
	spec := argument(FieldName, "New name", "NAME")
	spec.Required, spec.Current = false, current
	return spec
}

func protocolField() FieldSpec {
	return FieldSpec{
		Name: FieldProtocol, Label: "Protocol", Hint: "PROTOCOL", Help: "TCP, UDP or SCTP; a listener and its pool have the same",
		Choices: func(*cloud.Snapshot, Request) []Choice {
			return []Choice{{"TCP", "TCP"}, {"UDP", "UDP"}, {"SCTP", "SCTP"}}
		},
	}
}

func replacesField() FieldSpec { return FieldSpec{Name: fieldReplaces, Hidden: true} }

// selection finds what a form's prefilled ids point to. Any result may be nil.
func selection(snapshot *cloud.Snapshot, request Request) (*cloud.Balancer, *cloud.Pool) {
	pool, listener := api.ID(request.Value(FieldPool)), api.ID(request.Value(FieldListener))
	if lb := snapshot.Balancer(api.ID(request.Value(FieldBalancer))); lb != nil {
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
func ofPool(values func(*cloud.Pool, Request) []string) func(*cloud.Snapshot, Request) []string {
	return func(snapshot *cloud.Snapshot, request Request) []string {
		if _, pool := selection(snapshot, request); pool != nil {
			return values(pool, request)
		}
		return nil
	}
}

// portChoices offers the machines that a pool could use.
func portChoices(snapshot *cloud.Snapshot, request Request) []Choice {
	lb, pool := selection(snapshot, request)
	if lb == nil || lb.Asked == nil {
		return nil
	}
	var choices []Choice
	used := usedNetworks(snapshot.Directory, lb.Asked)
	for _, machine := range machines(snapshot.Directory, lb.Asked, MemberNetworks(snapshot.Directory, lb.Asked)) {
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
		choices = append(choices, Choice{value, label})
	}
	return choices
}

func tenantSubnetChoices(snapshot *cloud.Snapshot, request Request) []Choice {
	project := api.ID(request.Value(FieldProject))
	if lb, _ := selection(snapshot, request); lb != nil {
		project = lb.Project
	}
	subnets := slices.Clone(snapshot.Directory.Subnets)
	foreign := func(subnet api.Subnet) string { return strconv.FormatBool(subnet.Project != project) }
	slices.SortFunc(subnets, func(a, b api.Subnet) int {
		return cmp.Or(cmp.Compare(foreign(a), foreign(b)), cmp.Compare(a.Name, b.Name))
	})
	choices := make([]Choice, len(subnets))
	for i, subnet := range subnets {
		choices[i] = Choice{string(subnet.ID), fmt.Sprintf("%s  %s  (%s)", subnet.Name, subnet.CIDR, snapshot.Directory.ProjectName(subnet.Project))}
	}
	return choices
}

func projectChoices(snapshot *cloud.Snapshot, _ Request) []Choice {
	var choices []Choice
	for _, project := range snapshot.Directory.Projects {
		choices = append(choices, Choice{string(project.ID), project.Name.String()})
	}
	return choices
}

func poolChoices(snapshot *cloud.Snapshot, request Request) []Choice {
	var choices []Choice
	if lb, _ := selection(snapshot, request); lb != nil {
		listener := lb.Listener(api.ID(request.Value(FieldListener)))
		for _, pool := range lb.Pools {
			if listener == nil || (listener.Protocol == pool.Protocol && listener.Pool != pool) {
				choices = append(choices, Choice{string(pool.ID), fmt.Sprintf("%s  %s", pool.Name, pool.Protocol)})
			}
		}
	}
	return choices
}

func freeListenerChoices(snapshot *cloud.Snapshot, request Request) []Choice {
	var choices []Choice
	if lb, _ := selection(snapshot, request); lb != nil {
		for _, listener := range lb.Listeners {
			if listener.Pool == nil {
				choices = append(choices, Choice{string(listener.ID), fmt.Sprintf("%s %d", listener.Protocol, listener.Port)})
			}
		}
	}
	return choices
}
