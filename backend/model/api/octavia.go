// Package api holds what OpenStack's APIs say and the calls that change it, as plain values. It does no I/O.
// Records carry the APIs' own JSON names, and are immutable once handed on.
package api

import (
	"net/netip"
	"strings"

	"ovnsight/backend/model/text"
)

// ID is an OpenStack identifier.
type ID string

func (id ID) String() string { return text.Clean(string(id)) }

// Short is the prefix by which operators know an id.
func (id ID) Short() string { return text.Clean(string(id[:min(8, len(id))])) }

// Ref is Octavia's reference to a related object.
type Ref struct {
	ID ID `json:"id"`
}

// Protocol is a transport protocol as Octavia spells it.
type Protocol string

// The protocols that the OVN provider takes.
const (
	TCP  Protocol = "TCP"
	UDP  Protocol = "UDP"
	SCTP Protocol = "SCTP"
)

// Provisioning is Octavia's provisioning_status.
type Provisioning string

// The provisioning states that are not pending.
const (
	Active  Provisioning = "ACTIVE"
	Errored Provisioning = "ERROR"
	Deleted Provisioning = "DELETED"
)

// Pending reports whether the provider is still at work on the object.
func (p Provisioning) Pending() bool { return strings.HasPrefix(string(p), "PENDING") }

// Operating is Octavia's operating_status. It is shown, and never believed.
type Operating string

// The operating states, which the provider also caches in OVN.
const (
	Online    Operating = "ONLINE"
	Offline   Operating = "OFFLINE"
	InError   Operating = "ERROR"
	NoMonitor Operating = "NO_MONITOR"
)

// Common is what every Octavia object has.
type Common struct {
	ID           ID           `json:"id"`
	Name         text.Name    `json:"name"`
	Project      ID           `json:"project_id"`
	Enabled      bool         `json:"admin_state_up"`
	Provisioning Provisioning `json:"provisioning_status"`
	Operating    Operating    `json:"operating_status"`
}

// ProviderOVN is the provider whose load balancers ovnsight edits.
const ProviderOVN = "ovn"

// LoadBalancer is an Octavia load balancer.
type LoadBalancer struct {
	Common
	Description    text.Name       `json:"description"`
	Provider       text.Name       `json:"provider"`
	VIP            netip.Addr      `json:"vip_address"`
	VIPPort        ID              `json:"vip_port_id"`
	VIPSubnet      ID              `json:"vip_subnet_id"`
	VIPNetwork     ID              `json:"vip_network_id"`
	AdditionalVIPs []AdditionalVIP `json:"additional_vips"`
	Tags           []text.Name     `json:"tags"`
	// Created and Updated are in UTC, and name no zone. Every change of status sets Updated.
	Created string `json:"created_at,omitempty"`
	Updated string `json:"updated_at,omitempty"`
}

// AdditionalVIP is a further address of a load balancer.
type AdditionalVIP struct {
	Subnet  ID         `json:"subnet_id"`
	Address netip.Addr `json:"ip_address"`
}

// Listener is an Octavia listener.
type Listener struct {
	Common
	Protocol      Protocol `json:"protocol"`
	Port          uint16   `json:"protocol_port"`
	DefaultPool   ID       `json:"default_pool_id"`
	LoadBalancers []Ref    `json:"loadbalancers"`
}

// Pool is an Octavia pool.
type Pool struct {
	Common
	Protocol      Protocol     `json:"protocol"`
	Algorithm     text.Name    `json:"lb_algorithm"`
	Persistence   *Persistence `json:"session_persistence"`
	Members       []Ref        `json:"members"`
	LoadBalancers []Ref        `json:"loadbalancers"`
}

// Persistence is a pool's session persistence.
type Persistence struct {
	Type text.Name `json:"type"`
}

// Member is a member of an Octavia pool.
type Member struct {
	Common
	Address netip.Addr `json:"address"`
	Port    uint16     `json:"protocol_port"`
	Subnet  ID         `json:"subnet_id"`
	Weight  int        `json:"weight"`
	Backup  bool       `json:"backup"`
}

// MonitorType is the kind of a health monitor.
type MonitorType string

// The monitor types that the OVN provider takes.
const (
	MonitorTCP MonitorType = "TCP"
	MonitorUDP MonitorType = "UDP-CONNECT"
)

// Timing is how a monitor probes: seconds, and the answers needed to go up and down.
type Timing struct {
	Delay       int `json:"delay"`
	Timeout     int `json:"timeout"`
	RetriesUp   int `json:"max_retries"`
	RetriesDown int `json:"max_retries_down"`
}

// Monitor is an Octavia health monitor.
type Monitor struct {
	Common
	Timing
	Type  MonitorType `json:"type"`
	Pools []Ref       `json:"pools"`
}
