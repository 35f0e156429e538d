package balancer

import (
	"fmt"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

func memberEdits() []*plan.Edit {
	oneMember := argument(plan.FieldMember, "Member", "ADDRESS:PORT")
	currentName := ofPool(func(pool *cloud.Pool, request plan.Request) []string {
		if member := pool.Member(api.ID(request.Value(plan.FieldMember))); member != nil && member.Asked != nil {
			return []string{string(member.Asked.Name)}
		}
		return nil
	})
	return []*plan.Edit{{
		Name: plan.MemberAdd, Summary: "Add members to a pool", Needs: plan.NeedsOctavia, Build: build(addMembers),
		Fields: poolFields(positional(newMembersField()), memberPortField(), memberSubnetField(),
			plan.FieldSpec{Name: plan.FieldName, Label: "Name", Hint: "NAME", Help: "the member's name; its port's if left out"},
			plan.FieldSpec{Name: plan.FieldDisabled, Label: "Disabled", Switch: true, Help: "add it disabled"},
			plan.FieldSpec{Name: fieldWeight, Hidden: true}, plan.FieldSpec{Name: fieldServerPort, Hidden: true}),
	}, {
		Name: plan.MemberRemove, Summary: "Remove members from a pool", Needs: plan.NeedsOctavia, Build: build(removeMembers),
		Fields: poolFields(membersArgument()),
	}, {
		Name: plan.MemberEnable, Summary: "Enable members", Needs: plan.NeedsOctavia, Build: build(switchMembers(true)),
		Fields: poolFields(membersArgument()),
	}, {
		Name: plan.MemberDisable, Summary: "Disable members", Needs: plan.NeedsOctavia, Build: build(switchMembers(false)),
		Details: "The provider can serve a disabled member of a monitored pool again. For maintenance, use take-out.",
		Fields:  poolFields(membersArgument()),
	}, {
		Name: plan.MemberRename, Summary: "Rename a member", Needs: plan.NeedsOctavia, Build: build(renameMember),
		Fields: poolFields(oneMember, newNameArgument(currentName)),
	}, {
		Name: plan.MemberSetPort, Summary: "Move a member to another port", Needs: plan.NeedsOctavia, Build: build(setMemberPort),
		Details: "The new member is added first. The old one is removed once the new one answers its probe.",
		Fields:  poolFields(oneMember, portArgument(), noWaitField()),
	}, {
		Name: plan.MemberTakeOut, Summary: "Take an address out of every pool", Needs: plan.NeedsOctavia, Build: build(takeOut),
		Details: "For host maintenance. The members are removed, so they stay out. `ovnsight journal undo` puts them back.",
		Fields: []plan.FieldSpec{
			{Name: plan.FieldAddress, Label: "Address", Hint: "ADDRESS", Positional: true, Required: true, Help: "an address, or a member's name"},
			{Name: plan.FieldSubnet, Label: "Subnet", Hint: "SUBNET", Help: "the address's subnet, where tenants' ranges overlap"},
		},
	}}
}

func memberLabels(members []api.Member) string {
	labels := make([]string, len(members))
	for i, member := range members {
		labels[i] = memberLabel(member)
	}
	return text.List(labels)
}

func addMembers(m *maker, request plan.Request) error {
	if request.Value(fieldServerPort) != "" {
		return m.putBack(request)
	}
	return m.addMembers(request)
}

func (m *maker) addMembers(request plan.Request) error {
	d, pool, err := m.findPool(request)
	if err != nil {
		return err
	}
	var added []api.Member
	for _, word := range request.Values[plan.FieldMember] {
		member, err := d.newcomer(request, pool, word)
		switch {
		case err != nil:
			return err
		case member.ID == "":
			added = append(added, d.addMember(pool, member))
			m.Undo(memberRequest(plan.MemberRemove, pool, member))
		case !request.Resumed:
			return fmt.Errorf("pool %s already has %s", nameOf(pool.Common), memberLabel(member))
		}
	}
	if len(added) > 0 {
		m.Title("add %s to %s", memberLabels(added), nameOf(pool.Common))
	}
	return nil
}

// findPoolMembers resolves a request's pool, and its members in it.
func (m *maker) findPoolMembers(request plan.Request) (*draft, *api.PoolTree, []api.Member, error) {
	d, pool, err := m.findPool(request)
	if err != nil {
		return nil, nil, nil, err
	}
	members, err := m.findMembers(request, pool)
	return d, pool, members, err
}

func removeMembers(m *maker, request plan.Request) error {
	d, pool, members, err := m.findPoolMembers(request)
	if err != nil {
		return err
	}
	m.Title("remove %s from %s", memberLabels(members), nameOf(pool.Common))
	for _, member := range members {
		d.removeMember(pool, member)
		m.Undo(addRequest(pool, member))
	}
	return nil
}

func switchMembers(enabled bool) func(*maker, plan.Request) error {
	return func(m *maker, request plan.Request) error {
		d, pool, members, err := m.findPoolMembers(request)
		if err != nil {
			return err
		}
		verb, state := switchWords(enabled)
		m.Title("%s %s in %s", verb, memberLabels(members), nameOf(pool.Common))
		for _, member := range members {
			now := running(d.lb, member.ID)
			ovnDiffers := now != nil && now.InOVN && now.Switched == "" && (now.Backend != nil) != enabled
			if member.Enabled == enabled && !ovnDiffers {
				m.Note("%s is already %s.", memberLabel(member), state)
				continue
			}
			d.switchMember(pool, member, enabled)
			if member.Enabled != enabled {
				m.Undo(memberRequest(either(enabled, plan.MemberDisable, plan.MemberEnable), pool, member))
			}
			if !enabled && pool.Monitor != nil {
				m.Risk(plan.Risk{Name: plan.RiskMayReturn, Text: fmt.Sprintf(
					"The provider can serve a disabled member of %s again after an edit made elsewhere. To be sure, take it out.", nameOf(pool.Common))})
			}
		}
		return nil
	}
}

func either(first bool, a, b plan.Name) plan.Name {
	if first {
		return a
	}
	return b
}

func renameMember(m *maker, request plan.Request) error {
	d, pool, members, err := m.findPoolMembers(request)
	if err != nil {
		return err
	}
	member := memberAt(pool, members[0].Endpoint())
	if string(member.Name) != request.Value(plan.FieldName) {
		d.enableBriefly(pool.Protocol)
	}
	// Without admin_state_up, the provider reports the renamed member as NO_MONITOR.
	settings := api.Settings{Enabled: new(member.Enabled)}
	return d.rename(request, "member", &member.Common, api.MembersOf(pool.ID), settings, memberRequest(plan.MemberRename, pool, *member))
}

// rename renames any object. inverse names it for the undo.
func (d *draft) rename(request plan.Request, noun string, object *api.Common, collection api.Collection, settings api.Settings, inverse plan.Request) error {
	name, err := parseName(request.Value(plan.FieldName))
	if err != nil {
		return err
	}
	if _, given := request.Values[plan.FieldName]; !given {
		return fmt.Errorf("%s needs the new name", request.Edit)
	}
	d.m.Title("rename %s %s to %q", noun, nameOf(*object), string(name))
	if name == object.Name {
		return nil
	}
	d.m.Change(plan.Update, "%s %s: name %q", noun, nameOf(*object), string(name))
	d.m.Undo(inverse.With(plan.FieldName, string(object.Name)))
	settings.Name = &name
	d.call(collection.Update(object.ID, settings), plan.Step{Text: fmt.Sprintf("rename %s %s", noun, nameOf(*object))}, "", nil)
	object.Name = name
	return nil
}

func setMemberPort(m *maker, request plan.Request) error {
	port, err := parsePort(request.Value(plan.FieldPort))
	if err != nil {
		return err
	}
	d, pool, members, err := m.findPoolMembers(request)
	if err != nil {
		return err
	}
	m.Title("move %s in %s to port %d", memberLabels(members), nameOf(pool.Common), port)
	d.moveMembers(request, pool, members, port)
	// By its name or bare address, a resumed request would also match the member that replaces it.
	m.Resume = nil
	for _, member := range members {
		m.Resume = append(m.Resume, request.With(plan.FieldMember, member.Endpoint().String()))
	}
	return nil
}
