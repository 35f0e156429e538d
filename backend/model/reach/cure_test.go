package reach

import (
	"net/netip"
	"strings"
	"testing"

	"go4.org/netipx"
)

func TestARuleThatAWiderOneMakesNeedlessIsLeftOut(t *testing.T) {
	blocked := func(clients string, port uint16) *Cause {
		subnet := netip.MustParsePrefix(clients)
		var among netipx.IPSetBuilder
		among.AddPrefix(subnet)
		set, _ := among.IPSet()
		return &Cause{Reason: IngressBlocked, among: set, classSide: source, Packet: Packet{
			Protocol: TCP, Source: netip.AddrPortFrom(subnet.Addr(), 40000), Destination: netip.AddrPortFrom(netip.MustParseAddr("10.0.0.11"), port),
		}}
	}
	cure := CureAll(blocked("10.0.1.0/24", 80), blocked("10.0.0.0/8", 80), blocked("10.0.2.0/24", 80), blocked("10.0.2.0/24", 443))
	commands := strings.Split(cure.Command, " && ")
	if len(commands) != 2 || !strings.Contains(commands[0], "80 --remote-ip 10.0.0.0/8") || !strings.Contains(commands[1], "443 --remote-ip 10.0.2.0/24") {
		t.Errorf("got %q", commands)
	}
}
