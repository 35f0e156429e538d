package row

import (
	"net/netip"
	"strings"
)

// Slot names a table of Changes that can be fetched in part: the OVSDB table, and the type of its rows.
type Slot string

// Table is the name of the OVSDB table.
func (s Slot) Table() string {
	name, _, _ := strings.Cut(string(s), "/")
	return name
}

// The slots. A table that is not among Slots is always fetched whole.
const (
	InLoadBalancers  Slot = "Load_Balancer/LoadBalancer"
	InHealthChecks   Slot = "Load_Balancer_Health_Check/HealthCheck"
	InRouters        Slot = "Logical_Router/Router"
	InRouterPorts    Slot = "Logical_Router_Port/RouterPort"
	InBFDs           Slot = "BFD/BFD"
	InRoutes         Slot = "Logical_Router_Static_Route/Route"
	InPolicies       Slot = "Logical_Router_Policy/Policy"
	InNATs           Slot = "NAT/NAT"
	InGatewayChassis Slot = "Gateway_Chassis/RankedChassis"
	InChassisGroups  Slot = "HA_Chassis_Group/ChassisGroup"
	InGroupChassis   Slot = "HA_Chassis/RankedChassis"
	InQoS            Slot = "QoS/QoS"
	InSwitches       Slot = "Logical_Switch/Switch"
	InSwitchPorts    Slot = "Logical_Switch_Port/SwitchPort"
	InPortDetails    Slot = "Logical_Switch_Port/PortDetail"
	InPortLabels     Slot = "Logical_Switch_Port/PortLabel"
	InPortGroups     Slot = "Port_Group/PortGroup"
	InACLs           Slot = "ACL/ACL"
	InACLLabels      Slot = "ACL/ACLLabel"
	InAddressSets    Slot = "Address_Set/AddressSet"

	InBindings     Slot = "Port_Binding/Binding"
	InPortBindings Slot = "Port_Binding/PortBinding"
	InSessions     Slot = "BFD/Session"
	InProbes       Slot = "Service_Monitor/Probe"
	InMACBindings  Slot = "MAC_Binding/MACBinding"
)

// Slots tells of each slot whether it is of the southbound database.
var Slots = map[Slot]bool{
	InLoadBalancers: false, InHealthChecks: false, InRouters: false, InRouterPorts: false, InBFDs: false, InRoutes: false,
	InPolicies: false, InNATs: false, InGatewayChassis: false, InChassisGroups: false, InGroupChassis: false, InQoS: false,
	InSwitches: false, InSwitchPorts: false, InPortDetails: false, InPortLabels: false, InPortGroups: false, InACLs: false,
	InACLLabels: false, InAddressSets: false,
	InBindings: true, InPortBindings: true, InSessions: true, InProbes: true, InMACBindings: true,
}

// Test is how a Match compares.
type Test uint8

// The tests.
const (
	Is Test = iota
	IsNot
	// Has holds for a set with that element, or a map with that key and value.
	Has
	IsEmpty
	// AtLeast compares an integer column with Number.
	AtLeast
)

// Match is a test of one column, against UUID if that is set, and otherwise against Text.
type Match struct {
	Column string
	Test   Test
	// Key is set for a map.
	Key, Text string
	UUID      UUID
	Number    int
}

// Wanted holds the rows to monitor of each slot: those that meet any of the matches.
type Wanted map[Slot]map[Match]bool

// Form is what a Query returns of each row that it finds.
type Form uint8

// The forms.
const (
	// Values is the query's Columns. Rows that agree in them count once.
	Values Form = iota
	WholeRows
	// WithoutPorts leaves out the ports column. It can list every port of the cloud, and cost more than all else.
	WithoutPorts
)

// Query asks once for the rows that meet all of Where. The server finds a row by _uuid at once, and for any
// other match walks the table.
type Query struct {
	Slot Slot
	Form Form
	// The zero elements of both are left out. They are arrays so that queries can be compared.
	Columns [2]string
	Where   [3]Match
	// Within, if set, keeps only the rows that have Mention in one of these columns. The server compares only whole
	// values, so it sends those columns of every row.
	Within  [3]string
	Mention Mention
}

// Mention is an address or a MAC, as part of a longer text.
type Mention struct {
	Address netip.Addr
	// Around is whether a subnet that holds the address counts too.
	Around bool
	// MAC is in lower case.
	MAC string
}

// In reports whether a text has the mention.
func (m Mention) In(text string) bool {
	switch {
	case m.MAC != "":
		return strings.Contains(strings.ToLower(text), m.MAC)
	case m.Address.Is4() && !m.Around && !strings.Contains(text, m.Address.String()):
		return false
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !strings.ContainsRune("0123456789abcdefABCDEF.:/", r) }) {
		if subnet, err := netip.ParsePrefix(word); err == nil && m.Around && subnet.Contains(m.Address) {
			return true
		}
		word, _, _ = strings.Cut(word, "/")
		// A port may follow, and in a member's entry an IPv6 address has no brackets to set it apart.
		for _, word := range []string{word, word[:max(0, strings.LastIndexByte(word, ':'))]} {
			if address, err := netip.ParseAddr(word); err == nil && address == m.Address {
				return true
			}
		}
	}
	return false
}

// Answer holds the Columns of each row that a Query found, or for the other forms its _uuid. UUIDs are in their text form,
// with spaces between.
type Answer [][2]string

// Selection is what the queries of one transaction found.
type Selection struct {
	// Answers has one for each query.
	Answers                 []Answer
	WholeRows, WithoutPorts Changes
}

// The types of the ports that have a PortDetail, and of those that have a PortBinding.
var (
	DetailedTypes = []string{"localport", "localnet", "virtual", "external"}
	ClaimedTypes  = []string{"", "virtual", "external", "remote"}
)
