package ovn

import (
	"slices"

	"ovnsight/ovn/row"
)

// fileTables is a replica for a file. A server filters rows by the monitors' conditions, and a file does not. A row
// may start to match later in the log, so every row of those tables is kept, with the tested columns, and filtered on export.
type fileTables struct {
	replica
	// whole holds those of the tables that keep every row, and projected the monitors' tables that are made from them.
	whole, projected replica
	parts            row.Part
	ports            row.Table[wholePort]
	acls             row.Table[wholeACL]
	bindings         row.Table[typedBinding]
}

type wholePort struct {
	row.SwitchPort
	ChassisGroup row.UUID          `ovsdb:"ha_chassis_group"`
	Tag          *int              `ovsdb:"tag"`
	TagRequest   *int              `ovsdb:"tag_request"`
	Options      map[string]string `ovsdb:"options"`
	ExternalIDs  row.PortIDs       `ovsdb:"external_ids"`
}

type wholeACL struct {
	row.ACL
	ExternalIDs row.ACLIDs `ovsdb:"external_ids"`
}

type typedBinding struct {
	row.PortBinding
	Type string `ovsdb:"type"`
}

func newFileTables(parts row.Part) *fileTables {
	f := &fileTables{parts: parts}
	// Each of these serves several parts, and is committed with whichever of them were asked for.
	for _, whole := range []table{
		newTable("Logical_Switch_Port", parts&(row.PartSwitches|row.PartNames), func(*row.Changes) *row.Table[wholePort] { return &f.ports }),
		newTable("ACL", parts&(row.PartSecurity|row.PartNames), func(*row.Changes) *row.Table[wholeACL] { return &f.acls }),
		newTable("Port_Binding", parts&(row.PartHosting|row.PartPorts), func(*row.Changes) *row.Table[typedBinding] { return &f.bindings }),
	} {
		if whole.spec().part != 0 {
			f.whole = append(f.whole, whole)
		}
	}
	f.replica = slices.Clone(f.whole)
	for _, t := range newReplica(parts) {
		if f.whole.named([]byte(t.spec().name)) == nil {
			f.replica = append(f.replica, t)
		} else {
			f.projected = append(f.projected, t)
		}
	}
	return f
}

// export returns the committed rows as a server's monitors would report them.
func (f *fileTables) export() row.Changes {
	var all row.Changes
	for _, t := range f.replica {
		t.export(&all)
	}
	f.project(&all)
	return all
}

// take commits what is staged, and returns it as a server's monitors would report it.
func (f *fileTables) take() row.Changes {
	var before, after row.Changes
	for _, t := range f.whole {
		t.exportReplaced(&before)
	}
	f.project(&before)
	f.commit(f.parts, &after)
	f.project(&after)
	for _, t := range f.projected {
		t.reduceToChanges(&before, &after)
	}
	return after
}

// project moves the whole rows that were last exported or committed into the monitors' tables.
func (f *fileTables) project(all *row.Changes) {
	projectEach(&f.ports, all, f.exportPort)
	projectEach(&f.acls, all, f.exportACL)
	projectEach(&f.bindings, all, f.exportBinding)
}

func projectEach[Row any](rows *row.Table[Row], all *row.Changes, export func(*row.Changes, *Row)) {
	for _, r := range *rows {
		if r != nil {
			export(all, r)
		}
	}
	*rows = nil
}

func (f *fileTables) exportPort(all *row.Changes, port *wholePort) {
	if f.parts.Has(row.PartNames) {
		put(&all.PortLabels, port.UUID, &row.PortLabel{Meta: port.Meta, ExternalIDs: port.ExternalIDs})
	}
	if !f.parts.Has(row.PartSwitches) {
		return
	}
	cheap := port.SwitchPort
	cheap.Options = chooseKeys[row.SwitchPortOptions](port.Options)
	put(&all.SwitchPorts, port.UUID, &cheap)
	if slices.Contains(row.DetailedTypes, port.Type) || slices.Contains(port.Addresses, addressUnknown) {
		put(&all.PortDetails, port.UUID, &row.PortDetail{
			Meta: port.Meta, Type: port.Type, ChassisGroup: port.ChassisGroup, Options: port.Options, ExternalIDs: port.ExternalIDs,
			Tag: port.Tag, TagRequest: port.TagRequest,
		})
	}
}

func (f *fileTables) exportACL(all *row.Changes, acl *wholeACL) {
	if f.parts.Has(row.PartNames) {
		put(&all.ACLLabels, acl.UUID, &row.ACLLabel{Meta: acl.Meta, ExternalIDs: acl.ExternalIDs})
	}
	if f.parts.Has(row.PartSecurity) {
		put(&all.ACLs, acl.UUID, new(acl.ACL))
	}
}

func (f *fileTables) exportBinding(all *row.Changes, binding *typedBinding) {
	if binding.Type == typeRedirect && f.parts.Has(row.PartHosting) {
		put(&all.Bindings, binding.UUID, &row.Binding{Meta: binding.Meta, Port: binding.Port, Chassis: binding.Chassis})
	}
	if slices.Contains(row.ClaimedTypes, binding.Type) && f.parts.Has(row.PartPorts) {
		put(&all.PortBindings, binding.UUID, new(binding.PortBinding))
	}
}
