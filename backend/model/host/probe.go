package host

import (
	"fmt"
	"net/netip"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// ProbeLifetime is how long a probe counts as evidence.
const ProbeLifetime = 10 * time.Minute

// Probe is whether a chassis reached an upstream router on an external network.
type Probe struct {
	Network api.ID     `json:"network"`
	Peer    netip.Addr `json:"peer"`
	At      time.Time  `json:"at"`
	// Answered is whether the chassis heard the peer. If not, either Witness or Doubt is set.
	Answered bool `json:"answered,omitempty"`
	// Witness is a chassis that did hear it, and so makes the silence count.
	Witness text.Name `json:"witness,omitempty"`
	// Doubt is a clause that says why nothing is known.
	Doubt string `json:"doubt,omitempty"`
}

// Failed reports whether the chassis is known not to reach the peer.
func (p Probe) Failed() bool { return p.Witness != "" }

func (p Probe) String() string {
	switch {
	case p.Answered:
		return fmt.Sprintf("%s answers a probe", p.Peer)
	case p.Failed():
		return fmt.Sprintf("%s does not answer a probe, and is heard on %s", p.Peer, p.Witness)
	}
	return "a probe tells nothing: " + p.Doubt
}

// ProbeOf returns the latest probe of a network. It is zero if there is none.
func (r *Report) ProbeOf(network api.ID) Probe {
	if r.Answered() {
		for _, probe := range r.Probes {
			if probe.Network == network {
				return probe
			}
		}
	}
	return Probe{}
}
