package join

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/ovn/row"
)

const unknownAddress = "unknown"

// column is one thing that is compared of every switch port but a router's or a segment's.
type column struct {
	// what names it, and command is the one of ovn-nbctl that sets it.
	what, command string
	has           func(*row.SwitchPort) []string
	// asked returns what Neutron writes for the port's record, if that can be told.
	asked func(*comparedPort) (value []string, known bool)
	// impossible is for a port without a record. It says why Neutron cannot have written the value, if the other
	// columns or its notes show that.
	impossible func(*comparedPort) (why string, blocks bool)
	// lenient reports whether a value lets all through, so that it blocks nothing however it differs. It may be nil.
	lenient func(value []string) bool
}

var columns = []column{{
	what: "type", command: "lsp-set-type", asked: askedType, impossible: impossibleType,
	has: func(port *row.SwitchPort) []string { return []string{port.Type} },
}, {
	what: "state", command: "lsp-set-enabled",
	has:        func(port *row.SwitchPort) []string { return []string{enabledWord(!isOff(port.Enabled))} },
	asked:      func(p *comparedPort) ([]string, bool) { return []string{enabledWord(p.record.Enabled)}, true },
	impossible: func(*comparedPort) (string, bool) { return "", false },
	lenient:    func(value []string) bool { return value[0] == enabledWord(true) },
}, {
	what: "addresses", command: "lsp-set-addresses", asked: askedAddresses, impossible: impossibleAddresses,
	has: func(port *row.SwitchPort) []string { return port.Addresses },
}, {
	what: "port security", command: "lsp-set-port-security", asked: askedSecurity, impossible: impossibleSecurity,
	has:     func(port *row.SwitchPort) []string { return port.PortSecurity },
	lenient: func(value []string) bool { return len(value) == 0 },
}}

// comparedPort is a switch port beside its record, which may be nil.
type comparedPort struct {
	cloud.PortRows
	record *api.PortSettings
	// notes is empty unless they are at hand, and kept current.
	notes  row.PortIDs
	wiring *cloud.Wiring
	// claimed is whether it lists no address, and yet a chassis has bound it.
	claimed bool
}

func (p *comparedPort) is(kind reach.PortType) bool { return p.Raw.Type == string(kind) }

func (p *comparedPort) up() bool { return p.Raw.Up != nil && *p.Raw.Up }

// inUse reports whether something runs behind the port, or is meant to.
func (p *comparedPort) inUse() bool { return p.up() || p.Raw.Options.Chassis != "" }

func (p *comparedPort) secured() bool { return len(p.Raw.PortSecurity) > 0 }

// groupCount counts the groups that are named as a security group's is.
func (p *comparedPort) groupCount() (count int) {
	for _, name := range p.Groups {
		count += countIf(strings.HasPrefix(name, "pg_"))
	}
	return count
}

// terms makes a column's entries comparable: it lists each first word, and that word with each address after it.
func terms(entries []string) []string {
	var all []string
	for _, entry := range entries {
		first, rest, _ := strings.Cut(strings.ToLower(entry), " ")
		if first == "vrrpv3" { // since 2026.2, beside the entry of a pair with such a MAC
			continue
		}
		all = append(all, first)
		for word := range strings.FieldsSeq(rest) {
			if prefix, ok := row.ParsePrefix(word); ok {
				word = prefix.String()
			}
			all = append(all, first+" "+word)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func within(some, all []string) bool {
	return !slices.ContainsFunc(some, func(term string) bool { _, found := slices.BinarySearch(all, term); return !found })
}

func askedType(p *comparedPort) ([]string, bool) {
	record := p.record
	switch probe := strings.HasPrefix(string(record.Device), probePortPrefix); {
	case record.Owner == metadataOwner && strings.HasPrefix(string(record.Device), "ovnmeta-"), record.Owner == probeOwner && probe:
		return []string{string(reach.PortLocal)}, true
	// What becomes of these depends on the release, and on the binding's profile.
	case record.Owner == metadataOwner, record.Owner == probeOwner, record.Owner == "network:dhcp", cmp.Or(record.NIC, "normal") != "normal":
		return nil, false
	case p.is(reach.PortVirtual) && !p.ofServer() && slices.ContainsFunc(record.FixedIPs, func(ip api.PortAddress) bool { return len(p.parents(ip.Address)) > 0 }):
		return nil, false
	}
	return []string{""}, true
}

func impossibleType(p *comparedPort) (string, bool) {
	switch {
	case p.is(reach.PortVirtual) && p.ofServer():
		return "is a server's, but is virtual, so no chassis binds it", true
	case p.secured() && !p.is("") && !p.is(reach.PortVirtual) && !p.is(reach.PortExternal):
		return "has port security and the type " + p.Raw.Type + ", which Neutron never writes together", true
	}
	return "", false
}

func (p *comparedPort) ofServer() bool {
	if p.record != nil {
		return strings.HasPrefix(string(p.record.Owner), "compute:")
	}
	return strings.HasPrefix(p.notes.Owner, "compute:")
}

func ownEntry(record *api.PortSettings) string {
	entry := record.MAC
	for _, ip := range record.FixedIPs {
		entry += " " + ip.Address.String()
	}
	return entry
}

func askedAddresses(p *comparedPort) ([]string, bool) {
	record := p.record
	if strings.HasPrefix(string(record.Name), "ovn-lb-vip-") || record.Owner == "ovn-lb:vip" {
		return nil, false // a load balancer's own rules judge these
	}
	entries := []string{ownEntry(record)}
	switch open := slices.Contains(p.Raw.Addresses, unknownAddress); {
	case record.Filtered():
		for _, pair := range record.Pairs {
			if !strings.EqualFold(pair.MAC, record.MAC) && !slices.Contains(entries, pair.MAC) {
				entries = append(entries, pair.MAC)
			}
		}
	case open && len(p.Raw.Addresses) == 1: // as Neutron writes it where there is no DHCP
		return nil, false
	case open || (p.is("") && p.up()):
		entries = append(entries, unknownAddress)
	}
	return entries, true
}

func impossibleAddresses(p *comparedPort) (string, bool) {
	has, allowed := p.Raw.Addresses, p.Raw.PortSecurity
	switch {
	case p.notes.CIDRs != "" && slices.ContainsFunc(has, p.hasUnnotedAddress):
		return "has the addresses " + valueWords(has) + ", but Neutron noted " + p.notes.CIDRs, p.inUse() || p.is(reach.PortLocal)
	case !p.is("") || p.Raw.Dynamic != "":
	case len(has) == 0 && p.up() && (p.secured() || p.claimed):
		return "is up, but lists no address, so nothing is sent to it", true
	case len(has) > 0 && p.secured() && !slices.Equal(has, allowed):
		known := slices.DeleteFunc(terms(has), func(term string) bool { return term == unknownAddress })
		if !within(known, terms(allowed)) {
			return "has the addresses " + valueWords(has) + ", but port security allows only " + valueWords(allowed), p.inUse()
		}
	}
	return "", false
}

// hasUnnotedAddress compares words, since Neutron writes the entry and its note alike.
func (p *comparedPort) hasUnnotedAddress(entry string) bool {
	_, addresses, _ := strings.Cut(entry, " ")
	for address := range strings.FieldsSeq(addresses) {
		if !strings.Contains(" "+p.notes.CIDRs, " "+address+"/") && address != "dynamic" {
			return true
		}
	}
	return false
}

func askedSecurity(p *comparedPort) ([]string, bool) {
	if !p.record.Filtered() {
		return nil, true
	}
	entries := []string{ownEntry(p.record)}
	for _, pair := range p.record.Pairs {
		if strings.EqualFold(pair.MAC, p.record.MAC) {
			entries[0] += " " + pair.Address
		} else {
			entries = append(entries, pair.MAC+" "+pair.Address)
		}
	}
	return entries, true
}

func impossibleSecurity(p *comparedPort) (string, bool) {
	if !p.secured() && slices.Contains(p.Groups, reach.DropGroup) {
		return "has no port security, but is in " + reach.DropGroup, p.groupCount() == 0 && p.inUse()
	}
	return "", false
}

func valueWords(value []string) string { return cmp.Or(strings.Join(value, ", "), "none") }
