package api

import (
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"ovnsight/backend/model/text"
)

// Collection is a kind of Octavia object, by its path.
type Collection struct{ path, key string }

// The collections at the top of Octavia's API.
var (
	LoadBalancers = Collection{"lbaas/loadbalancers", "loadbalancer"}
	Listeners     = Collection{"lbaas/listeners", "listener"}
	Pools         = Collection{"lbaas/pools", "pool"}
	Monitors      = Collection{"lbaas/healthmonitors", "healthmonitor"}
)

// MembersOf is the collection of a pool's members.
func MembersOf(pool ID) Collection { return Collection{Pools.item(pool) + "/members", "member"} }

func (c Collection) item(id ID) string { return c.path + "/" + url.PathEscape(string(id)) }

// Settings holds the fields of an Octavia update. Those left nil stay as they are.
type Settings struct {
	Name        *text.Name `json:"name,omitzero"`
	Enabled     *bool      `json:"admin_state_up,omitzero"`
	DefaultPool *ID        `json:"default_pool_id,omitzero"`
	*Timing
}

// Update changes an object's settings.
func (c Collection) Update(id ID, settings Settings) Call {
	return newCall(Octavia, http.MethodPut, c.item(id), c.key, settings)
}

// Delete removes an object. A load balancer takes everything under it along.
func (c Collection) Delete(id ID) Call {
	call := Call{Service: Octavia, Method: http.MethodDelete, Path: c.item(id)}
	if c == LoadBalancers {
		call.Path += "?cascade=true"
	}
	return call
}

// Deletes returns the Octavia object that the call removes, if any.
func (c Call) Deletes() ID {
	if c.Service != Octavia || c.Method != http.MethodDelete {
		return ""
	}
	return c.Item()
}

// Item returns the end of the call's path, which for a change or a deletion in Octavia is the object's id.
func (c Call) Item() ID {
	item, _, _ := strings.Cut(c.Path, "?")
	return ID(path.Base(item))
}

func create[Fields any](c Collection, fields Fields) Call {
	return newCall(Octavia, http.MethodPost, c.path, c.key, fields)
}

// CreateLoadBalancer makes a load balancer of the OVN provider. The VIP and the project may be unset.
func CreateLoadBalancer(lb LoadBalancer) Call {
	return create(LoadBalancers, struct {
		Name     text.Name  `json:"name"`
		Provider string     `json:"provider"`
		Subnet   ID         `json:"vip_subnet_id"`
		VIP      netip.Addr `json:"vip_address,omitzero"`
		Project  ID         `json:"project_id,omitzero"`
	}{lb.Name, ProviderOVN, lb.VIPSubnet, lb.VIP, lb.Project})
}

// CreateListener makes an enabled listener: the provider would take a disabled one to mean a disabled row.
func CreateListener(balancer ID, listener Listener) Call {
	return create(Listeners, struct {
		Name        text.Name `json:"name"`
		Balancer    ID        `json:"loadbalancer_id"`
		Protocol    Protocol  `json:"protocol"`
		Port        uint16    `json:"protocol_port"`
		DefaultPool ID        `json:"default_pool_id,omitzero"`
	}{listener.Name, balancer, listener.Protocol, listener.Port, listener.DefaultPool})
}

// Algorithm is the one lb_algorithm that every release of the provider takes.
const Algorithm = "SOURCE_IP_PORT"

// CreatePool makes an enabled pool: the provider would never serve one that was made disabled. The listener may be unset.
func CreatePool(balancer, listener ID, pool Pool) Call {
	return create(Pools, struct {
		Name      text.Name `json:"name"`
		Balancer  ID        `json:"loadbalancer_id"`
		Listener  ID        `json:"listener_id,omitzero"`
		Protocol  Protocol  `json:"protocol"`
		Algorithm text.Name `json:"lb_algorithm"`
	}{pool.Name, balancer, listener, pool.Protocol, pool.Algorithm})
}

// CreateMember adds a member to a pool.
func CreateMember(pool ID, member Member) Call {
	return create(MembersOf(pool), struct {
		Name    text.Name  `json:"name"`
		Address netip.Addr `json:"address"`
		Port    uint16     `json:"protocol_port"`
		Subnet  ID         `json:"subnet_id,omitzero"`
		Enabled bool       `json:"admin_state_up"`
		Weight  int        `json:"weight"`
		Backup  bool       `json:"backup,omitzero"`
	}{member.Name, member.Address, member.Port, member.Subnet, member.Enabled, member.Weight, member.Backup})
}

// CreateMonitor gives a pool a health monitor.
func CreateMonitor(pool ID, monitor Monitor) Call {
	return create(Monitors, struct {
		Name text.Name   `json:"name"`
		Pool ID          `json:"pool_id"`
		Type MonitorType `json:"type"`
		Timing
	}{monitor.Name, pool, monitor.Type, monitor.Timing})
}

// Endpoint is the member's address and port.
func (m Member) Endpoint() netip.AddrPort { return netip.AddrPortFrom(m.Address, m.Port) }
