package balancer

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

func balancerEdits() []*plan.Edit {
	only := []plan.FieldSpec{balancerArgument()}
	currentName := func(snapshot *cloud.Snapshot, request plan.Request) []string {
		if lb, _ := selection(snapshot, request); lb != nil && lb.Asked != nil {
			return []string{string(lb.Asked.Name)}
		}
		return nil
	}
	return []*plan.Edit{{
		Name: plan.BalancerCreate, Summary: "Create a load balancer", Needs: plan.NeedsOctavia | plan.NeedsNeutron, Build: build(createBalancer),
		Details: "With --port it also gets a listener, a pool, a monitor and the members, in one plan. " +
			"For example: blog app --port 80 --member web1 --member web2 --member-port 8080",
		Fields: slices.Concat([]plan.FieldSpec{
			argument(plan.FieldName, "Name", "NAME"),
			{Name: plan.FieldSubnet, Label: "VIP subnet", Hint: "SUBNET", Positional: true, Required: true, Choices: tenantSubnetChoices},
		}, serviceFields(), []plan.FieldSpec{
			{Name: plan.FieldAddress, Label: "VIP", Hint: "ADDRESS", Check: plan.CheckWith(parseUnicast), Help: "the VIP; any free address if left out"},
			{Name: plan.FieldProject, Label: "Project", Hint: "PROJECT", Choices: projectChoices, Help: "its project; yours if left out, and another needs admin"},
		}, tuningFields()),
	}, {
		Name: plan.BalancerRename, Summary: "Rename a load balancer", Needs: plan.NeedsOctavia, Build: build(renameBalancer),
		Fields: []plan.FieldSpec{balancerArgument(), newNameArgument(currentName)},
	}, {
		Name: plan.BalancerEnable, Summary: "Enable a load balancer", Needs: plan.NeedsOctavia, Build: build(switchBalancer(true)), Fields: only,
	}, {
		Name: plan.BalancerDisable, Summary: "Disable a load balancer", Needs: plan.NeedsOctavia, Build: build(switchBalancer(false)), Fields: only,
	}, {
		Name: plan.BalancerResync, Summary: "Make OVN serve exactly the enabled members", Needs: plan.NeedsOctavia | plan.NeedsNB, Build: build(resyncBalancer), Fields: only,
		Details: "Resends the settings through Octavia until the provider acts on them. A member that is still left out is recreated.",
	}, {
		Name: plan.BalancerDelete, Summary: "Delete a load balancer and everything under it", Needs: plan.NeedsOctavia, Build: build(deleteBalancer), Fields: only,
	}}
}

func balancerRequest(edit plan.Name, id api.ID) plan.Request {
	return plan.Ask(edit).With(plan.FieldBalancer, string(id))
}

func createBalancer(m *maker, request plan.Request) error {
	record, err := m.newBalancer(request)
	if err != nil {
		return err
	}
	services, err := parseExposures(request)
	if err != nil {
		return err
	}
	m.Title("create load balancer %s", record.Name)
	for _, other := range m.Cloud.Balancers {
		switch {
		case other.Asked == nil || other.Asked.Name != record.Name || other.Project != record.Project:
		case !request.Resumed || len(services) == 0:
			return plan.AlreadyDone("project %s already has a load balancer named %s; choose another name", other.ProjectName, record.Name)
		default:
			d, err := m.editable(other)
			if err != nil {
				return err
			}
			return d.addParts(request, services)
		}
	}
	subnet := m.Cloud.Directory.Subnet(record.VIPSubnet)
	vip := "a free address"
	if record.VIP.IsValid() {
		vip = record.VIP.String()
	}
	record.ID = m.Placeholder(cloud.KindBalancer)
	d := m.newDraft(&cloud.Balancer{}, nil, &api.BalancerTree{LoadBalancer: record, Detailed: true})
	d.touched[record.ID], d.tree.VIP = true, cmp.Or(record.VIP, unchosenVIP(*subnet))
	m.Change(plan.Add, "load balancer %s in project %s, with %s on subnet %s", record.Name, m.Cloud.Directory.ProjectName(record.Project), vip, subnet.Name)
	d.call(api.CreateLoadBalancer(record), plan.Step{Text: fmt.Sprintf("create load balancer %s", record.Name), Creates: plan.NewObject{Kind: cloud.KindBalancer, ID: record.ID}},
		"the load balancer", agreed(record.ID))
	d.clearVIPPortOwners(func(api.ID) bool { return true })
	earlier := m.Plan.Undo
	err = d.addParts(request, services)
	m.Plan.Undo = earlier // its parts go with it
	m.Undo(balancerRequest(plan.BalancerDelete, record.ID))
	return err
}

// unchosenVIP stands in for the address that Neutron will choose. No port has a subnet's first.
func unchosenVIP(subnet api.Subnet) netip.Addr { return subnet.CIDR.Addr() }

func (m *maker) newBalancer(request plan.Request) (api.LoadBalancer, error) {
	identity := m.Cloud.Sources.API.Identity
	record := api.LoadBalancer{Common: api.Common{Enabled: true, Project: identity.Project.ID}}
	subnet, err := m.FindSubnet(request.Value(plan.FieldSubnet), "")
	if err != nil {
		return record, err
	}
	record.VIPSubnet, record.VIPNetwork = subnet.ID, subnet.Network
	record.Name, err = parseName(request.Value(plan.FieldName))
	if err != nil {
		return record, err
	}
	if word := request.Value(plan.FieldProject); word != "" {
		project, err := m.FindProject(word)
		if err != nil {
			return record, err
		}
		if project.ID != record.Project && !identity.Admin() {
			return record, fmt.Errorf("only an admin can create a load balancer in project %s; log in to that project", project.Name)
		}
		record.Project = project.ID
	}
	if word := request.Value(plan.FieldAddress); word != "" {
		record.VIP, err = parseUnicast(word)
		if err != nil {
			return record, err
		}
		if !subnet.CIDR.Contains(record.VIP) {
			return record, fmt.Errorf("%s is outside subnet %s (%s); correct it, or leave it out", record.VIP, subnet.Name, subnet.CIDR)
		}
	}
	return record, nil
}

func renameBalancer(m *maker, request plan.Request) error {
	d, err := m.findBalancer(request)
	if err != nil {
		return err
	}
	m.resumeBy(request, plan.FieldBalancer, d.ref.ID)
	return d.rename(request, "load balancer", &d.tree.Common, api.LoadBalancers, api.Settings{}, balancerRequest(plan.BalancerRename, d.ref.ID))
}

func (d *draft) allPools() []*api.PoolTree {
	pools := make([]*api.PoolTree, len(d.tree.Pools))
	for i := range pools {
		pools[i] = &d.tree.Pools[i]
	}
	return pools
}

func switchBalancer(enabled bool) func(*maker, plan.Request) error {
	return func(m *maker, request plan.Request) error {
		d, err := m.findBalancer(request)
		if err != nil {
			return err
		}
		if !enabled {
			d.closesOnRequest(request, d.ref.ID)
		}
		d.flip("load balancer "+d.ref.Name.String(), &d.tree.Common, api.LoadBalancers, enabled, d.allPools(),
			balancerRequest(either(enabled, plan.BalancerDisable, plan.BalancerEnable), d.ref.ID))
		return nil
	}
}

func resyncBalancer(m *maker, request plan.Request) error {
	d, err := m.findBalancer(request)
	if err != nil {
		return err
	}
	m.Title("resync %s", d.ref.Name)
	m.Plan.NoUndo = cmp.Or(m.Plan.NoUndo, "a resync changes no setting, so there is nothing to go back to")
	if found := d.foundPending(); len(found) > 0 {
		for _, object := range found {
			m.Change(plan.Update, "no longer: %s is left in %s", nameOf(object), object.Provisioning)
		}
		d.releasePending()
	}
	if err := d.resyncVIPPorts(); err != nil {
		return err
	}
	for _, difference := range d.lb.Differences {
		if member := running(d.lb, difference.Object.ID); member != nil && d.provider.IgnoresDisabling(member) {
			m.Note("A resync does not fix this: %s; %s", difference.Text, removalAdvice(member.Pool.ID, member.Address.String()))
			continue
		}
		switch difference.Kind {
		case cloud.SettingDiffers:
			d.repeatSetting(difference.Object)
		case cloud.DisabledButServed, cloud.EnabledNotServed, cloud.StrayBackend:
			for _, pool := range d.allPools() {
				d.rebuilds(pool.Protocol)
			}
		default:
			m.Note("A resync does not fix this: %s.", difference.Text)
			continue
		}
		d.touched[difference.Object.ID] = true
		m.Change(plan.Update, "no longer: %s", difference.Text)
	}
	for member := range d.lb.AllMembers() {
		if member.Asked != nil && member.InOVN && member.Wanted && member.Backend == nil {
			d.returning[member.ID] = true
		}
		if len(d.statusCures(d.lb, member.Pool.Protocol, anyMember)) > 0 {
			d.rebuilt[member.Pool.Protocol] = true
		}
	}
	return nil
}

// repeatSetting sends an object's settings again, as Octavia already has them.
func (d *draft) repeatSetting(object cloud.Ref) {
	label := fmt.Sprintf("%s %s again", object.Kind, object.Name)
	switch object.Kind {
	case cloud.KindBalancer:
		d.switchObject(label, &d.tree.Common, api.LoadBalancers, d.tree.Enabled, d.allPools())
	case cloud.KindPool:
		pool := poolIn(d.tree, object.ID)
		d.switchObject(label, &pool.Common, api.Pools, pool.Enabled, []*api.PoolTree{pool})
	case cloud.KindListener:
		listener := d.listener(object.ID)
		settings := api.Settings{Enabled: new(listener.Enabled)}
		if listener.DefaultPool != "" {
			settings.DefaultPool = new(listener.DefaultPool)
		}
		d.rebuilds(listener.Protocol)
		d.call(api.Listeners.Update(listener.ID, settings), plan.Step{Text: "set " + label}, "the listener's settings", agreed(listener.ID))
	default:
		for _, pool := range d.tree.Pools {
			if pool.Monitor != nil && pool.Monitor.ID == object.ID {
				d.call(api.Monitors.Update(object.ID, api.Settings{Timing: new(pool.Monitor.Timing)}), plan.Step{Text: "set " + label}, "the timing", agreed(object.ID))
			}
		}
	}
}

func deleteBalancer(m *maker, request plan.Request) error {
	lb, err := m.FindBalancer(request.Value(plan.FieldBalancer))
	if err != nil {
		return gone(err)
	}
	d, err := m.draftOf(lb)
	if err != nil {
		return err
	}
	m.Title("delete load balancer %s", lb.Name)
	m.resumeBy(request, plan.FieldBalancer, lb.ID)
	m.Change(plan.Remove, "load balancer %s (%s), with %s and %s", lb.Name, lb.VIP(),
		text.Count(len(d.tree.Listeners), "listener"), text.Count(len(d.tree.Pools), "pool"))
	m.Plan.NoUndo = "a deleted load balancer cannot come back with its id, VIP port and floating IP; the journal keeps its configuration"
	m.Risk(plan.Risk{Name: plan.RiskDeletion, Outage: lb.Name, Requested: !request.Resumed, Text: fmt.Sprintf("%s and its VIP are gone for good.", lb.Name)})
	if slices.ContainsFunc(lb.VIPs, func(vip cloud.VIP) bool { return vip.Role == cloud.FloatingVIP }) {
		m.Note("Its floating IP stays allocated, and answers nothing.")
	}
	for _, pool := range d.tree.Pools {
		if len(pool.Details) > 0 || pool.Monitor != nil {
			d.enableBriefly(pool.Protocol)
		}
	}
	d.deleted = true
	d.call(api.LoadBalancers.Delete(lb.ID), plan.Step{Text: fmt.Sprintf("delete load balancer %s", lb.Name)}, "its removal",
		func(lb *cloud.Balancer, _ plan.State) bool { return len(lb.Rows) == 0 })
	return nil
}
