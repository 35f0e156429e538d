package cloud

import (
	"net/netip"
	"testing"
)

func TestALoadBalancerIsAtAnySpellingOfItsAddress(t *testing.T) {
	lb := &Balancer{
		VIPs:      []VIP{{Address: netip.MustParseAddr("10.0.0.100")}, {Address: netip.MustParseAddr("fd00::100")}},
		Listeners: []*Listener{{Port: 443}},
	}
	for word, want := range map[string]bool{
		"10.0.0.100": true, "10.0.0.100:443": true, "fd00::100": true, "[fd00::100]": true, "[FD00:0::0100]:443": true,
		"10.0.0.100:80": false, "10.0.0.100:0": false, "10.0.0.10:443": false, "[fd00::100]:80": false, "shop": false, "": false,
	} {
		if got := lb.At(Endpoint(word)); got != want {
			t.Errorf("at %q: got %v, want %v", word, got, want)
		}
	}
}
