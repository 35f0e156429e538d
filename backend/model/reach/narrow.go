package reach

import "go4.org/netipx"

// For returns a share's cause as it is for some of the share's addresses, so that its cure lets in no others.
func (c *Cause) For(addresses *netipx.IPSet) *Cause {
	ranges := addresses.Ranges()
	if c.among == nil || c.subject == neither || len(ranges) == 0 {
		return c
	}
	narrowed, was := *c, header{Packet: c.Packet}
	narrowed.among, narrowed.Packet = addresses, was.with(c.subject, ranges[0].From()).Packet
	if c.Address == was.address(c.subject) {
		narrowed.Address = ranges[0].From()
	}
	return &narrowed
}
