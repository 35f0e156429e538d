package plan

import (
	"cmp"
	"fmt"
	"slices"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
)

func balancerEdits() []*Edit {
	only := []FieldSpec{balancerArgument()}
	currentName := func(snapshot *cloud.Snapshot, request Request) []string {
		if lb, _ := selection(snapshot, request); lb != nil && lb.Asked != nil {
			return []string{string(lb.Asked.Name)}
		}
		return nil
	}
	return []*Edit{{
		Name: BalancerCreate, Summary: "Create a load balancer", Needs: NeedsOctavia | NeedsNeutron, build: createBalancer,
		Fields: []FieldSpec{
			argument(FieldName, "Name", "NAME"),
			{Name: FieldSubnet, Label: "VIP subnet", Hint: "SUBNET", Positional: true, Required: true, Choices: tenantSubnetChoices},
			{Name: FieldAddress, Label: "VIP", Hint: "ADDRESS", Help: "the VIP; any free address if left out"},
			{Name: FieldProject, Label: "Project", Hint: "PROJECT", Choices: projectChoices, Help: "its project; yours if left out, and another needs admin"},
		},
	}, {
		Name: BalancerRename, Summary: "Rename a load balancer", Needs: NeedsOctavia, build: renameBalancer,
		Fields: []FieldSpec{balancerArgument(), newNameArgument(currentName)},
	}, {
		Name: BalancerEnable, Summary: "Enable a load balancer", Needs: NeedsOctavia, build: switchBalancer(true), Fields: only,
	}, {
		Name: BalancerDisable, Summary: "Disable a load balancer", Needs: NeedsOctavia, build: switchBalancer(false), Fields: only,
	}, {
		Name: BalancerResync, Summary: "Make OVN serve exactly the enabled members", Needs: NeedsOctavia | NeedsNB, build: resyncBalancer, Fields: only,
		Details: "Repeats settings through Octavia until the provider acts on them. A member that stays out is made again.",
	}, {
		Name: BalancerDelete, Summary: "Delete a load balancer and everything under it", Needs: NeedsOctavia, build: deleteBalancer, Fields: only,
	}}
}

func balancerRequest(edit Name, id api.ID) Request { return Ask(edit).With(FieldBalancer, string(id)) }

func createBalancer(m *maker, request Request) error {
	record, err := m.newBalancer(request)
	if err != nil {
		return err
	}
	for _, other := range m.cloud.Balancers {
		if other.Asked != nil && other.Asked.Name == record.Name && other.Project == record.Project {
			return alreadyDone("project %s already has a load balancer named %s; choose another name", other.ProjectName, record.Name)
		}
	}
	subnet := m.cloud.Directory.Subnet(record.VIPSubnet)
	vip := "a free address"
	if record.VIP.IsValid() {
		vip = record.VIP.String()
	}
	record.ID = m.placeholder(cloud.KindBalancer)
	d := m.newDraft(&cloud.Balancer{}, nil, &api.BalancerTree{LoadBalancer: record, Detailed: true})
	d.touched[record.ID] = true
	m.title("create load balancer %s", record.Name)
	m.change(Add, "load balancer %s in project %s, with %s on subnet %s", record.Name, m.cloud.Directory.ProjectName(record.Project), vip, subnet.Name)
	m.undo(balancerRequest(BalancerDelete, record.ID))
	d.call(api.CreateLoadBalancer(record), Step{Text: fmt.Sprintf("create load balancer %s", record.Name), Creates: record.ID},
		"the load balancer", agreed(record.ID))
	return nil
}

func (m *maker) newBalancer(request Request) (api.LoadBalancer, error) {
	identity, directory := m.cloud.Sources.API.Identity, m.cloud.Directory
	record := api.LoadBalancer{Common: api.Common{Enabled: true, Project: identity.Project.ID}}
	subnet, err := directory.FindSubnet(request.Value(FieldSubnet), "")
	if err != nil {
		return record, err
	}
	record.VIPSubnet, record.VIPNetwork = subnet.ID, subnet.Network
	if record.Name, err = parseName(request.Value(FieldName)); err != nil {
		return record, err
	}
	if word := request.Value(FieldProject); word != "" {
		project, err := directory.FindProject(word)
		if err != nil {
			return record, err
		}
		if project.ID != record.Project && !identity.Admin() {
			return record, fmt.Errorf("only an admin can create a load balancer in project %s; log in to that project", project.Name)
		}
		record.Project = project.ID
	}
	if word := request.Value(FieldAddress); word != "" {
		if record.VIP, err = parseUnicast(word); err != nil {
			return record, err
		}
		if !subnet.CIDR.Contains(record.VIP) {
			return record, fmt.Errorf("%s is outside subnet %s (%s); correct it, or leave it out", record.VIP, subnet.Name, subnet.CIDR)
		}
	}
	return record, nil
}

func renameBalancer(m *maker, request Request) error {
	d, err := m.findBalancer(request)
	if err != nil {
		return err
	}
	m.resumeBy(request, FieldBalancer, d.ref.ID)
	return d.rename(request, "load balancer", &d.tree.Common, api.LoadBalancers, api.Settings{}, balancerRequest(BalancerRename, d.ref.ID))
}

func (d *draft) allPools() []*api.PoolTree {
	pools := make([]*api.PoolTree, len(d.tree.Pools))
	for i := range pools {
		pools[i] = &d.tree.Pools[i]
	}
	return pools
}

func switchBalancer(enabled bool) func(*maker, Request) error {
	return func(m *maker, request Request) error {
		d, err := m.findBalancer(request)
		if err != nil {
			return err
		}
		d.flip("load balancer "+d.ref.Name.String(), &d.tree.Common, api.LoadBalancers, enabled, d.allPools(),
			balancerRequest(either(enabled, BalancerDisable, BalancerEnable), d.ref.ID))
		return nil
	}
}

func resyncBalancer(m *maker, request Request) error {
	d, err := m.findBalancer(request)
	if err != nil {
		return err
	}
	m.title("resync %s", d.ref.Name)
	m.plan.NoUndo = cmp.Or(m.plan.NoUndo, "a resync changes no setting, so there is nothing to go back to")
	for _, difference := range d.lb.Differences {
		switch difference.Kind {
		case cloud.SettingDiffers:
			d.repeatSetting(difference.Object)
		case cloud.DisabledButServed, cloud.EnabledNotServed, cloud.StrayBackend:
			for _, pool := range d.allPools() {
				d.rebuilds(pool.Protocol)
			}
		default:
			m.note("A resync does not cure this: %s.", difference.Text)
			continue
		}
		d.touched[difference.Object.ID] = true
		m.change(Update, "no longer: %s", difference.Text)
	}
	for member := range d.lb.AllMembers() {
		if member.Asked != nil && member.InOVN && member.Wanted && member.Backend == nil {
			d.woken[member.ID] = true
		}
		if len(d.statusCures(d.lb, member.Pool.Protocol)) > 0 {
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
		d.call(api.Listeners.Update(listener.ID, settings), Step{Text: "set " + label}, "the listener's settings", agreed(listener.ID))
	default:
		for _, pool := range d.tree.Pools {
			if pool.Monitor != nil && pool.Monitor.ID == object.ID {
				d.call(api.Monitors.Update(object.ID, api.Settings{Timing: new(pool.Monitor.Timing)}), Step{Text: "set " + label}, "the timing", agreed(object.ID))
			}
		}
	}
}

func deleteBalancer(m *maker, request Request) error {
	lb, err := m.cloud.FindBalancer(request.Value(FieldBalancer))
	if err != nil {
		return gone(err)
	}
	d, err := m.draftOf(lb)
	if err != nil {
		return err
	}
	m.title("delete load balancer %s", lb.Name)
	m.resumeBy(request, FieldBalancer, lb.ID)
	m.change(Remove, "load balancer %s (%s), with %s and %s", lb.Name, lb.VIP(),
		text.Count(len(d.tree.Listeners), "listener"), text.Count(len(d.tree.Pools), "pool"))
	m.plan.NoUndo = "a deleted load balancer cannot come back with its id, VIP port and floating IP; the journal keeps its configuration"
	m.risk(Risk{Name: RiskDeletion, Outage: lb.Name, Text: fmt.Sprintf("%s and its VIP are gone for good.", lb.Name)})
	if slices.ContainsFunc(lb.VIPs, func(vip cloud.VIP) bool { return vip.Role == cloud.FloatingVIP }) {
		m.note("Its floating IP stays allocated, and answers nothing.")
	}
	for _, pool := range d.tree.Pools {
		if len(pool.Details) > 0 || pool.Monitor != nil {
			d.lift(pool.Protocol)
		}
	}
	d.deleted = true
	d.call(api.LoadBalancers.Delete(lb.ID), Step{Text: fmt.Sprintf("delete load balancer %s", lb.Name)}, "its removal",
		func(lb *cloud.Balancer, _ State) bool { return len(lb.Rows) == 0 })
	return nil
}
