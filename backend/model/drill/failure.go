package drill

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// FailureKind is a kind of thing that can be taken away. The values appear in JSON.
type FailureKind string

// The kinds of failure.
const (
	OfChassis FailureKind = "chassis"
	OfZone    FailureKind = "zone"
	OfPeer    FailureKind = "peer"
)

// Failure is what is taken away.
type Failure struct {
	Kind FailureKind
	Name text.Name
	// Chassis lists the hosts that stop, with all that runs on them.
	Chassis []text.Name
	// Peer is an upstream router that stops, on whichever external network has one at this address.
	Peer netip.Addr
	// Moved, if set, tells where an edit will have put a gateway by then. It returns "" for one that the edit leaves.
	Moved func(*cloud.Gateway) text.Name
	// TakenOut, if set, tells whether an edit will have taken a member away from a listener by then.
	TakenOut func(listener api.ID, member netip.AddrPort) bool
}

func (f Failure) String() string { return string(f.Kind) + " " + f.Name.String() }

func (f Failure) takes(chassis text.Name) bool { return slices.Contains(f.Chassis, chassis) }

func (f Failure) dependencyList() []dependency {
	var lost []dependency
	for _, name := range f.Chassis {
		lost = append(lost, dependency{chassis: name})
	}
	if f.Peer.IsValid() {
		lost = append(lost, dependency{peer: f.Peer})
	}
	return lost
}

// ChassisFailure is the failure of some hosts at once.
func ChassisFailure(names ...text.Name) Failure {
	return Failure{Kind: OfChassis, Name: text.Name(text.List(names)), Chassis: names}
}

// Failures lists each registered chassis, each availability zone that one is in, and each next hop or BFD peer of a gateway.
func Failures(snapshot *cloud.Snapshot) []Failure {
	var failures []Failure
	zones, peers := map[text.Name][]text.Name{}, map[netip.Addr]bool{}
	for _, host := range snapshot.Hosts {
		if host.Raw != nil {
			failures = append(failures, ChassisFailure(host.Name))
		}
		for _, zone := range host.Zones {
			zones[zone] = append(zones[zone], host.Name)
		}
	}
	for _, zone := range slices.Sorted(maps.Keys(zones)) {
		failures = append(failures, Failure{Kind: OfZone, Name: zone, Chassis: zones[zone]})
	}
	for _, router := range snapshot.Routers {
		for _, route := range router.Routes {
			if route.Gateway != nil && route.NextHop.IsValid() {
				peers[route.NextHop] = true
			}
		}
		for _, session := range router.Sessions {
			if session.Gateway != nil && session.Peer.IsValid() {
				peers[session.Peer] = true
			}
		}
	}
	for _, peer := range slices.SortedFunc(maps.Keys(peers), netip.Addr.Compare) {
		failures = append(failures, Failure{Kind: OfPeer, Name: text.Name(peer.String()), Peer: peer})
	}
	return failures
}

// Find resolves a chassis's name or host name, a zone, or a peer's address.
func Find(snapshot *cloud.Snapshot, kind FailureKind, word string) (Failure, error) {
	if kind == OfChassis {
		host, err := snapshot.FindHost(word)
		if err != nil {
			return Failure{}, err
		}
		return ChassisFailure(host.Name), nil
	}
	if kind == OfPeer {
		address, err := netip.ParseAddr(word)
		if err != nil {
			return Failure{}, fmt.Errorf("%q is not an address; a peer is the next hop of a gateway, such as 192.0.2.1", word)
		}
		word = address.String()
	}
	var known []text.Name
	for _, failure := range Failures(snapshot) {
		if failure.Kind == kind && string(failure.Name) == word {
			return failure, nil
		} else if failure.Kind == kind {
			known = append(known, failure.Name)
		}
	}
	lack := map[FailureKind]string{OfZone: "no chassis is in zone", OfPeer: "no gateway has the next hop or BFD peer"}[kind]
	return Failure{}, fmt.Errorf("%s %q (known: %s)", lack, word, cmp.Or(text.List(known), "none"))
}
