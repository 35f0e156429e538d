package openstack

import (
	"crypto/tls"
	"crypto/x509"
	"maps"
	"slices"
	"sync"

	"ovnsight/ovn/row"
)

// certificates remembers what the latest connection to each server rested on.
type certificates struct {
	ours []row.Certificate

	mu       sync.Mutex
	byServer map[string][]row.Certificate
}

func (c *certificates) note(server string, state *tls.ConnectionState) {
	if state == nil || len(state.PeerCertificates) == 0 {
		return
	}
	chains := state.VerifiedChains
	if len(chains) == 0 { // with verify: false, nothing tells which CA counts
		chains = [][]*x509.Certificate{state.PeerCertificates[:1]}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byServer[server] = append(row.ServerCertificates("https://"+server, chains), c.ours...)
}

// Certificates lists those that the connections to the APIs rest on.
func (c *Client) Certificates() (all []row.Certificate) {
	met := &c.transport.certificates
	met.mu.Lock()
	defer met.mu.Unlock()
	for _, server := range slices.Sorted(maps.Keys(met.byServer)) {
		all = append(all, met.byServer[server]...)
	}
	return all
}
