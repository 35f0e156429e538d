package plan

import (
	"fmt"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
)

func memberEdits() []*Edit {
	oneMember := argument(FieldMember, "Member", "ADDRESS:PORT")
	currentName := ofPool(func(pool *cloud.Pool, request Request) []string {
		if member := pool.Member(api.ID(request.Value(FieldMember))); member != nil && member.Asked != nil {
			return []string{string(member.Asked.Name)}
		}
		return nil
	})
	return []*Edit{{
		Name: MemberAdd, Summary: "Add members to a pool", Needs: NeedsOctavia, build: addMembers,
		Fields: poolFields(positional(newMembersField()), memberSubnetField(),
			FieldSpec{Name: FieldName, Label: "Name", Hint: "NAME", Help: "the member's name; its port's if left out"},
			FieldSpec{Name: FieldDisabled, Label: "Disabled", Switch: true, Help: "add it disabled"},
			FieldSpec{Name: fieldWeight, Hidden: true}),
	}, {
		Name: MemberRemove, Summary: "Remove members from a pool", Needs: NeedsOctavia, build: removeMembers,
		Fields: poolFields(membersArgument()),
	}, {
		Name: MemberEnable, Summary: "Enable members", Needs: NeedsOctavia, build: switchMembers(true),
		Fields: poolFields(membersArgument()),
	}, {
		Name: MemberDisable, Summary: "Disable members", Needs: NeedsOctavia, build: switchMembers(false),
		Details: "The provider can serve a disabled member of a monitored pool again. For maintenance, use take-out.",
		Fields:  poolFields(membersArgument()),
	}, {
		Name: MemberRename, Summary: "Rename a member", Needs: NeedsOctavia, build: renameMember,
		Fields: poolFields(oneMember, newNameArgument(currentName)),
	}, {
		Name: MemberSetPort, Summary: "Move a member to another port", Needs: NeedsOctavia, build: setMemberPort,
		Details: "The new member is added first. The old one goes once the new one answers its probe.",
		Fields:  poolFields(oneMember, argument(FieldPort, "Port", "PORT"), noWaitField()),
	}, {
		Name: MemberTakeOut, Summary: "Take an address out of every pool", Needs: NeedsOctavia, build: takeOut,
		Details: "For host maintenance. The members are removed, so they stay out. `ovnsight journal undo` puts them back.",
		Fields: []FieldSpec{
			{Name: FieldAddress, Label: "Address", Hint: "ADDRESS", Positional: true, Required: true, Help: "an address, or a member's name"},
			{Name: FieldSubnet, Label: "Subnet", Hint: "SUBNET", Help: "the address's subnet, where tenants' ranges overlap"},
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

func addMembers(m *maker, request Request) error {
	d, pool, err := m.findPool(request)
	if err != nil {
		return err
	}
	var added []api.Member
	for _, word := range request.Values[FieldMember] {
		member, err := d.newcomer(request, pool, word)
		switch {
		case err != nil:
			return err
		case member.ID == "":
			added = append(added, d.addMember(pool, member))
			m.undo(memberRequest(MemberRemove, pool, member))
		case !request.Resumed:
			return fmt.Errorf("pool %s already has %s", nameOf(pool.Common), memberLabel(member))
		}
	}
	if len(added) > 0 {
		m.title("add %s to %s", memberLabels(added), nameOf(pool.Common))
	}
	return nil
}

// findPoolMembers resolves a request's pool, and its members in it.
func (m *maker) findPoolMembers(request Request) (*draft, *api.PoolTree, []api.Member, error) {
	d, pool, err := m.findPool(request)
	if err != nil {
		return nil, nil, nil, err
	}
	members, err := findMembers(request, pool)
	return d, pool, members, err
}

func removeMembers(m *maker, request Request) error {
	d, pool, members, err := m.findPoolMembers(request)
	if err != nil {
		return err
	}
	m.title("remove %s from %s", memberLabels(members), nameOf(pool.Common))
	for _, member := range members {
		d.removeMember(pool, member)
		m.undo(addRequest(pool, member))
	}
	return nil
}

func switchMembers(enabled bool) func(*maker, Request) error {
	return func(m *maker, request Request) error {
		d, pool, members, err := m.findPoolMembers(request)
		if err != nil {
			return err
		}
		verb, state := switchWords(enabled)
		m.title("%s %s in %s", verb, memberLabels(members), nameOf(pool.Common))
		for _, member := range members {
			now := running(d.lb, member.ID)
			astray := now != nil && now.InOVN && now.Switched == "" && (now.Backend != nil) != enabled
			if member.Enabled == enabled && !astray {
				m.note("%s is already %s.", memberLabel(member), state)
				continue
			}
			d.switchMember(pool, member, enabled)
			if member.Enabled != enabled {
				m.undo(memberRequest(either(enabled, MemberDisable, MemberEnable), pool, member))
			}
			if !enabled && pool.Monitor != nil {
				m.risk(Risk{Name: RiskMayReturn, Text: fmt.Sprintf(
					"The provider can serve a disabled member of %s again after an edit made elsewhere. To be sure, take it out.", nameOf(pool.Common))})
			}
		}
		return nil
	}
}

func either(first bool, a, b Name) Name {
	if first {
		return a
	}
	return b
}

func renameMember(m *maker, request Request) error {
	d, pool, members, err := m.findPoolMembers(request)
	if err != nil {
		return err
	}
	member := memberAt(pool, members[0].Endpoint())
	if string(member.Name) != request.Value(FieldName) {
		d.lift(pool.Protocol)
	}
	// Without admin_state_up, the provider reports the renamed member as NO_MONITOR.
	settings := api.Settings{Enabled: new(member.Enabled)}
	return d.rename(request, "member", &member.Common, api.MembersOf(pool.ID), settings, memberRequest(MemberRename, pool, *member))
}

// rename renames any object. inverse names it for the undo.
func (d *draft) rename(request Request, noun string, object *api.Common, collection api.Collection, settings api.Settings, inverse Request) error {
	name, err := parseName(request.Value(FieldName))
	if err != nil {
		return err
	}
	if _, given := request.Values[FieldName]; !given {
		return fmt.Errorf("%s needs the new name", request.Edit)
	}
	d.m.title("rename %s %s to %q", noun, nameOf(*object), string(name))
	if name == object.Name {
		return nil
	}
	d.m.change(Update, "%s %s: name %q", noun, nameOf(*object), string(name))
	d.m.undo(inverse.With(FieldName, string(object.Name)))
	settings.Name = &name
	d.call(collection.Update(object.ID, settings), Step{Text: fmt.Sprintf("rename %s %s", noun, nameOf(*object))}, "", nil)
	object.Name = name
	return nil
}

func setMemberPort(m *maker, request Request) error {
	port, err := parsePort(request.Value(FieldPort))
	if err != nil {
		return err
	}
	d, pool, members, err := m.findPoolMembers(request)
	if err != nil {
		return err
	}
	m.title("move %s in %s to port %d", memberLabels(members), nameOf(pool.Common), port)
	d.moveMembers(request, pool, members, port)
	// By its name or bare address, a resumed request would also match the member that replaces it.
	m.resume = nil
	for _, member := range members {
		m.resume = append(m.resume, request.With(FieldMember, member.Endpoint().String()))
	}
	return nil
}
