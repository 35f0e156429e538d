package ovn

import (
	"slices"

	"ovnsight/ovn/row"
)

// fileTables is a replica for a file. A server applies the monitors' conditions itself. In a log a row can come to
// meet them later, so every row of those tables is kept, with the columns that decide, and chosen at the end.
type fileTables struct {
	replica
	ports    row.Table[wholePort]
	bindings row.Table[typedBinding]
}

type wholePort struct {
	row.SwitchPort
	Type        string            `ovsdb:"type"`
	Options     map[string]string `ovsdb:"options"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

type typedBinding struct {
	row.Binding
	Type string `ovsdb:"type"`
}

func newFileTables(parts row.Part) *fileTables {
	f := &fileTables{}
	for _, whole := range []table{
		newTable("Logical_Switch_Port", row.PartSwitches, func(*row.Changes) *row.Table[wholePort] { return &f.ports }),
		newTable("Port_Binding", row.PartHosting, func(*row.Changes) *row.Table[typedBinding] { return &f.bindings }),
	} {
		if parts.Has(whole.spec().part) {
			f.replica = append(f.replica, whole)
		}
	}
	for _, t := range newReplica(parts) {
		if f.named([]byte(t.spec().name)) == nil {
			f.replica = append(f.replica, t)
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
	for id, port := range f.ports {
		put(&all.SwitchPorts, id, new(port.SwitchPort))
		if port.Type == typeLocalPort || port.Type == typeLocalNet || slices.Contains(port.Addresses, addressUnknown) {
			put(&all.PortDetails, id, &row.PortDetail{
				Meta: port.Meta, Type: port.Type, Options: port.Options, ExternalIDs: port.ExternalIDs,
			})
		}
	}
	for id, binding := range f.bindings {
		if binding.Type == typeRedirect {
			put(&all.Bindings, id, new(binding.Binding))
		}
	}
	return all
}
