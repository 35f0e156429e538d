package trace

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

const (
	// A group chooses by a hash of the packet. So several are tried: fewestPackets however slow the hosts are.
	fewestPackets, mostPackets = 4, 32
	// mostHosts ends a packet that goes round between hosts.
	mostHosts = 8
)

// Flows is what the hosts' installed flows do with some first packets of a connection.
type Flows struct {
	trace    *Trace
	ways     []*way
	journeys []*journey
}

// journey is one packet's, from host to host.
type journey struct {
	// number sets its hash and its source port.
	number int
	visits []Visit
	// It ends in one of these, or else its last visit is unknown.
	tap     api.ID
	physnet text.Name
	dropped bool
	// frame is as it left the last host, and destination as that host had it.
	frame       host.Frame
	destination netip.AddrPort
	chose       bool
	datapaths   []uint64
	leaving     bool
}

// Follow asks the hosts on the path about first packets, until each way has been taken or more returns false.
func (t *Trace) Follow(ask func(host.Entry) host.Course, more func() bool) *Flows {
	f := &Flows{trace: t, ways: t.ways()}
	open := func(w *way) bool {
		return w.compared() && w.obstacle() == "" && !slices.ContainsFunc(f.journeys, func(j *journey) bool { return f.takes(j, w) })
	}
	for number := 0; number < mostPackets && slices.ContainsFunc(f.ways, open) && (number < fewestPackets || more()); number++ {
		j := f.send(number, ask)
		f.journeys = append(f.journeys, j)
		if !j.chose {
			break
		}
	}
	return f
}

// Again follows the packets that parted from the databases once more, since a controller takes a moment to install a change.
func (f *Flows) Again(ask func(host.Entry) host.Course) *Flows {
	again := &Flows{trace: f.trace, ways: f.ways, journeys: slices.Clone(f.journeys)}
	for _, w := range f.ways {
		if j, agreement := f.judge(w); agreement == Parts && again.journeys[j.number] == j {
			second := f.send(j.number, ask)
			if !second.dropped && j.dropped { // the hosts are changing, so none of the first look's drops counts
				return f.trace.Follow(ask, func() bool { return false })
			}
			again.journeys[j.number] = second
		}
	}
	return again
}

func (f *Flows) send(number int, ask func(host.Entry) host.Course) *journey {
	j := &journey{number: number, destination: f.trace.Question.To}
	first := f.ways[slices.IndexFunc(f.ways, func(w *way) bool { return w.compared() && w.obstacle() == "" })]
	entry, by, why := f.trace.start(first)
	entry.Hash = number + 1
	if entry.Source.Port() != 0 {
		entry.Source = netip.AddrPortFrom(entry.Source.Addr(), entry.Source.Port()+uint16(number))
	}
	for {
		visit := Visit{Chassis: entry.Chassis, In: by, Unknown: why}
		if why == "" && len(j.visits) == mostHosts {
			visit.Unknown = fmt.Sprintf("it has passed %d hosts", mostHosts)
		}
		var out *host.Output
		if visit.Unknown == "" {
			out = f.visit(j, &visit, entry, ask(entry))
		}
		j.visits = append(j.visits, visit)
		if out == nil {
			return j
		}
		var goesOn bool
		entry, by, why, goesOn = f.onward(j, out)
		if !goesOn {
			return j
		}
	}
}

// visit notes what one host does, and returns how the packet leaves it, if it does.
func (f *Flows) visit(j *journey, visit *Visit, entry host.Entry, course host.Course) *host.Output {
	if course.Problem.Kind != "" {
		visit.Unknown = course.Problem.Cause
		return nil
	}
	if course.LacksPort && f.balances(course.Destination) {
		visit.Unknown = "this OVN balances by conntrack's record of the port, which only a real connection has"
		return nil
	}
	j.chose, j.destination = j.chose || course.Chose, course.Destination
	if len(course.Datapaths) > 0 {
		j.datapaths, j.leaving = slices.Compact(append(j.datapaths, course.Datapaths...)), course.Leaving
	}
	s := f.trace.Cloud.HostReport(entry.Chassis).Switch
	// A bridge that has not learnt the MAC floods the frame, which says nothing of what OVN does with it.
	outputs := slices.DeleteFunc(slices.Clone(course.Outputs), func(out host.Output) bool {
		return out.Bridge == entry.Bridge && entry.Bridge != s.Integration && out.DestinationMAC == entry.DestinationMAC
	})
	if len(outputs) == 0 {
		visit.Unknown, j.dropped = course.Doubt, course.Doubt == ""
		if j.dropped {
			visit.Drop = &course.Last
		}
		return nil
	}
	// Mirrors, floods and migrations make copies.
	out := slices.MaxFunc(outputs, func(a, b host.Output) int { return cmp.Compare(f.fitness(s, a), f.fitness(s, b)) })
	j.frame, j.destination, visit.Out = out.Frame, out.Destination, cmp.Or(out.Port, "the bond of "+out.Bridge).String()
	if out.Source.Addr() != entry.Source.Addr() {
		visit.Source = out.Source.Addr()
	}
	if out.Destination != entry.Destination {
		visit.Destination = out.Destination
	}
	switch tunnel := tunnelTo(s, out.Remote); {
	case tunnel != nil:
		visit.Out = "the tunnel to " + tunnel.Peer.String()
	case out.Remote.IsValid() || out.Bridge == "":
		visit.Out, visit.Unknown = "", "it leaves by a tunnel that leads to no known chassis"
		return nil
	case f.fitness(s, out) < fitsUplink && (course.Doubt != "" || len(outputs) > 1 || portOf(s, out) == ""):
		visit.Unknown = cmp.Or(course.Doubt, "nothing tells where that leads")
		return nil
	}
	return &out
}

// How well an output fits the path.
const (
	fitsNothing = iota
	fitsUplink
	fitsTunnel
	fitsPort
)

func (f *Flows) fitness(s *host.Switch, out host.Output) int {
	port, tunnel := portOf(s, out), tunnelTo(s, out.Remote)
	switch {
	case port != "" && slices.ContainsFunc(f.ways, func(w *way) bool { return w.last().Object.ID == port && w.arrives }):
		return fitsPort
	case tunnel != nil && f.passes(tunnel.Peer):
		return fitsTunnel
	case physnetOf(s, out) != "":
		return fitsUplink
	}
	return fitsNothing
}

func (f *Flows) balances(destination netip.AddrPort) bool {
	return slices.ContainsFunc(f.ways, func(w *way) bool {
		return slices.ContainsFunc(w.hops, func(hop reach.Hop) bool {
			return hop.Step == reach.StepBalance && hop.Packet.Destination == destination
		})
	})
}

func (f *Flows) passes(chassis text.Name) bool {
	return slices.ContainsFunc(f.ways, func(w *way) bool { return slices.Contains(w.chassis, chassis) })
}

func portOf(s *host.Switch, out host.Output) api.ID {
	if i := slices.IndexFunc(s.Taps, func(tap host.Tap) bool { return tap.Name == out.Port }); i >= 0 {
		return s.Taps[i].Port
	}
	return ""
}

func tunnelTo(s *host.Switch, remote netip.Addr) *host.Tunnel {
	if i := slices.IndexFunc(s.Tunnels, func(tunnel host.Tunnel) bool { return tunnel.Remote == remote }); i >= 0 && remote.IsValid() {
		return &s.Tunnels[i]
	}
	return nil
}

// physnetOf is empty for an output that is no uplink.
func physnetOf(s *host.Switch, out host.Output) text.Name {
	for _, mapping := range s.Mappings {
		if bridge := s.Bridge(mapping.Bridge); bridge != nil && bridge.Name == out.Bridge &&
			(out.Port == "" || slices.ContainsFunc(bridge.NICs(), func(nic host.NIC) bool { return nic.Name == out.Port })) {
			return mapping.Physnet
		}
	}
	return ""
}

// onward finds where a frame comes into the next host on the path, or else ends the journey.
func (f *Flows) onward(j *journey, out *host.Output) (entry host.Entry, by, why string, goesOn bool) {
	here := &j.visits[len(j.visits)-1]
	s := f.trace.Cloud.HostReport(here.Chassis).Switch
	if tunnel := tunnelTo(s, out.Remote); tunnel != nil {
		if !f.passes(tunnel.Peer) {
			here.Unknown = tunnel.Peer.String() + " is not on the path, and so is not asked"
			return entry, "", "", false
		}
		entry, by, why = f.byTunnel(here.Chassis, tunnel, out.Frame)
		return entry, by, why, true
	}
	j.tap, j.physnet = portOf(s, *out), physnetOf(s, *out)
	var next []text.Name
	for _, w := range f.ways {
		if at := slices.Index(w.chassis, here.Chassis); j.physnet != "" && j.fits(w) {
			next = append(next, slices.Concat(w.chassis, []text.Name{""})[at+1])
		}
	}
	if next = slices.Compact(next); len(next) != 1 || next[0] == "" {
		return entry, "", "", false
	}
	out.TunnelID, out.TunnelPorts = 0, 0
	entry, by, why = f.trace.byUplink(next[0], j.physnet, out.Frame)
	j.physnet = ""
	return entry, by, why, true
}

func (f *Flows) byTunnel(from text.Name, sent *host.Tunnel, frame host.Frame) (entry host.Entry, by, why string) {
	entry, by = host.Entry{Chassis: sent.Peer, Frame: frame}, "the tunnel from "+from.String()
	report := f.trace.Cloud.HostReport(sent.Peer)
	if !report.Answered() {
		return entry, by, report.Unknown()
	}
	for _, tunnel := range report.Switch.TunnelsTo(from) {
		if tunnel.Type == sent.Type && tunnel.OFPort > 0 && frame.TunnelID != 0 && (frame.TunnelPorts != 0 || tunnel.Type != "geneve") {
			entry.Bridge, entry.OFPort = report.Switch.Integration, tunnel.OFPort
			return entry, by, ""
		}
	}
	return entry, by, "nothing shows how it comes in there"
}

// fits reports whether all that is known of a journey could be a way's.
func (j *journey) fits(w *way) bool {
	has := func(hop reach.Hop) bool { return hop.Packet.Destination == j.destination }
	// A way that stops lacks its further chassis.
	return slices.ContainsFunc(w.hops, has) && (!w.compared() || !slices.ContainsFunc(j.visits, func(v Visit) bool { return !slices.Contains(w.chassis, v.Chassis) }))
}
