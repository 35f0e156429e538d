package reach

// Uplink is what becomes of the traffic that a route would send out by a gateway.
type Uplink uint8

// The states of an uplink.
const (
	UplinkUnknown   Uplink = iota // OVN uses the route, and nothing shows whether it works
	UplinkAlive                   // its chassis runs, and BFD, where there is any, hears the next hop
	UplinkWithdrawn               // its BFD session is down, so OVN uses the other routes
	UplinkDead                    // OVN uses the route, and what takes it is lost
)

// JudgeUplink answers "is this uplink alive?" from the gateway's host, the route's own session, and what all the
// sessions on the network say of its next hop. A walk meets the same three in turn.
func JudgeUplink(host Host, session, peer BFDState) Uplink {
	switch {
	case session == BFDDown:
		return UplinkWithdrawn
	case host.State != HostUp && host.State != HostUnknown, session == BFDUnheard, session == BFDNone && peer == BFDDown:
		return UplinkDead
	case host.State == HostUnknown, session == BFDUnknown:
		return UplinkUnknown
	}
	return UplinkAlive
}

// InUse reports whether OVN sends traffic by it.
func (u Uplink) InUse() bool { return u != UplinkWithdrawn }

// Lost reports whether it is known to carry nothing.
func (u Uplink) Lost() bool { return u == UplinkWithdrawn || u == UplinkDead }
