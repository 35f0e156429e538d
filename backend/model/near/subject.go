package near

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/find"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/backend/model/trace"
	"ovnsight/ovn/row"
)

// Subject is what a command is about, in the operator's words. Each word may be a name, an id or the start of one.
// The zero value is the whole cloud.
type Subject struct {
	balancers, routers, ports, networks []string
	// part is a pool or a listener, as partField says. Only Octavia knows whose it is.
	part      string
	partField plan.Field
	// servers holds the ids of servers, which lead to their ports.
	servers []string
	// mentions are addresses and MACs of which every holder and user is wanted.
	mentions []row.Mention
	// addresses are outside addresses that a path may lead to.
	addresses []netip.Addr
	// anyPort is whether the answer may be about any port of an external network, even one that is not Neutron's.
	anyPort bool
	// needsAPI is whether the command fails without OpenStack, and says so better than an unknown word would.
	needsAPI bool
	// live is whether the rows must be kept current.
	live bool

	// resolve says why the words do not name one object each. It may be nil.
	resolve func(*cloud.Snapshot) error
	// leavesFor returns the address for which a trace leaves the cloud, if it does. It is nil for other subjects.
	leavesFor func(*cloud.Snapshot) netip.Addr
	// needsAll says why the command cannot do with a snapshot of its neighbourhood. It may be nil.
	needsAll func(*cloud.Snapshot) string
}

// Narrow reports whether the words say where to start. An address in place of a name does not: it may be any tenant's VIP.
func (s Subject) Narrow() bool {
	words := slices.Concat(s.balancers, s.routers, s.ports)
	return len(words)+len(s.mentions)+len(s.part) > 0 && !slices.ContainsFunc(words, func(word string) bool {
		return cloud.Endpoint(word).IsValid() || word == ""
	})
}

// Live reports whether the rows must be kept current from the start.
func (s Subject) Live() bool { return s.live }

// Balancers is about load balancers.
func Balancers(words ...string) Subject {
	return Subject{balancers: words, resolve: each(words, (*cloud.Snapshot).FindBalancer)}
}

// Routers is about routers.
func Routers(words ...string) Subject {
	return Subject{routers: words, resolve: each(words, (*cloud.Snapshot).FindRouter)}
}

func each[Object any](words []string, find func(*cloud.Snapshot, string) (Object, error)) func(*cloud.Snapshot) error {
	return func(snapshot *cloud.Snapshot) error {
		for _, word := range words {
			if _, err := find(snapshot, word); err != nil {
				return err
			}
		}
		return nil
	}
}

// Edit is about what an edit names. An edit that places gateways or searches the cloud is about all of it.
func Edit(edit *plan.Edit, request plan.Request, dryRun bool) (subject Subject) {
	switch first := edit.Fields; {
	case edit.Name == plan.BFDSetTimers:
		subject = Routers(request.Values[plan.FieldRouter]...)
	case !edit.OnBalancers():
	case request.Value(plan.FieldBalancer) != "":
		subject = Balancers(request.Values[plan.FieldBalancer]...)
	case first[0].Name == plan.FieldPool || first[0].Name == plan.FieldListener:
		subject = Subject{part: request.Value(first[0].Name), partField: first[0].Name}
	}
	subject.needsAPI, subject.live = edit.Needs&plan.NeedsOctavia != 0, !dryRun
	return subject
}

// Check is about the findings of load balancers, routers and chassis.
func Check(words ...string) Subject {
	mayBeChassis := func(snapshot *cloud.Snapshot) bool {
		// Without the southbound database, only other routers' lists may know a chassis's name.
		if _, err := find.Objects(snapshot, words); snapshot.Sources.SB.State == row.Absent && cloud.IsMissing(err) {
			return true
		}
		return slices.ContainsFunc(words, func(word string) bool { _, err := snapshot.FindHost(word); return !cloud.IsMissing(err) })
	}
	subject := Subject{balancers: words, routers: words}
	subject.resolve = func(snapshot *cloud.Snapshot) error {
		if mayBeChassis(snapshot) {
			return nil
		}
		_, err := find.Objects(snapshot, words)
		return err
	}
	subject.needsAll = func(snapshot *cloud.Snapshot) string {
		if mayBeChassis(snapshot) {
			return "a chassis may be meant"
		}
		objects, _ := find.Objects(snapshot, words) // resolve has passed
		if slices.ContainsFunc(objects, func(object cloud.Ref) bool { return seeksMembers(snapshot, object.ID) }) {
			return membersSought
		}
		report := check.Look(snapshot, time.Now()).Report
		// Trouble with a chassis, a session or northd is judged against the rest of the cloud's.
		for _, finding := range slices.Concat(report.Findings, report.Held) {
			kind := finding.Object.Kind
			if ((finding.Object.Owner == "" && kind != cloud.KindPort) || kind == cloud.KindChassis || kind == cloud.KindSession) &&
				slices.ContainsFunc(objects, func(object cloud.Ref) bool { return finding.Concerns(object.ID) }) {
				return string(finding.Code) + " is judged over the whole cloud"
			}
		}
		return ""
	}
	return subject
}

// Trace is about the two ends of a connection.
func Trace(words trace.Words) Subject {
	subject := Subject{anyPort: true}
	if words.Via != "" {
		subject.networks = []string{words.Via}
	}
	source, fromAddress := find.Address(words.From)
	switch {
	case !fromAddress:
		subject.ports, subject.balancers = []string{words.From}, []string{words.From}
	case source.IsPrivate():
		subject.mentions = []row.Mention{{Address: source}}
	default:
		subject.mentions = []row.Mention{{Address: source}, {Address: source, Around: true}}
	}
	target, targetErr := trace.ParseTarget(words.To)
	address, err := netip.ParseAddr(strings.Trim(target.Host, "[]"))
	switch {
	case targetErr != nil:
		subject.ports = append(subject.ports, words.To) // a port's name may hold a colon or a slash
	case err == nil:
		subject.addresses = []netip.Addr{address.Unmap()}
	default:
		subject.ports, subject.balancers = append(subject.ports, target.Host, words.To), append(subject.balancers, target.Host)
	}
	subject.resolve = func(snapshot *cloud.Snapshot) error {
		// Only an address or a network can make an error speak of more than the named ends.
		_, err := trace.Ask(snapshot, words)
		if isMissing(err) || (targetErr != nil && len(snapshot.PortsNamed(text.Name(words.To))) == 0) || (!fromAddress && words.Via == "") {
			return err
		}
		return nil
	}
	subject.leavesFor = func(snapshot *cloud.Snapshot) netip.Addr { return traceLeavesFor(snapshot, words) }
	subject.needsAll = func(snapshot *cloud.Snapshot) string { return traceNeedsAll(snapshot, words) }
	return subject
}

func traceLeavesFor(snapshot *cloud.Snapshot, words trace.Words) netip.Addr {
	if t, err := trace.Ask(snapshot, words); err == nil && t.Leaves() {
		return t.Question.To.Addr()
	}
	return netip.Addr{}
}

func traceNeedsAll(snapshot *cloud.Snapshot, words trace.Words) string {
	t, err := trace.Ask(snapshot, words)
	switch {
	case err != nil:
		return err.Error()
	case !t.Clear() && slices.ContainsFunc(t.Objects(), func(object reach.Ref) bool { return seeksMembers(snapshot, object.ID) }):
		return membersSought
	case words.Via != "" || !t.Question.From.Outside:
		return ""
	case t.Question.Source.IsPrivate():
		return "the source may be in any tenant's subnet"
	case !slices.ContainsFunc(snapshot.Network(t.Network.ID).Subnets(), func(subnet netip.Prefix) bool { return subnet.Contains(t.Question.To.Addr()) }):
		return "any external network may lead to the destination"
	}
	return ""
}

const membersSought = "its members' addresses may be on any network"

func seeksMembers(snapshot *cloud.Snapshot, id api.ID) bool {
	lb := snapshot.Balancer(id)
	return lb != nil && len(check.SoughtElsewhere(lb)) > 0
}

func isMissing(err error) bool {
	_, noEnd := errors.AsType[*trace.NotFoundError](err)
	return noEnd || cloud.IsMissing(err)
}

// Find is about whatever goes by a word. If no port does, parts of names are searched, in the whole cloud.
func Find(word string) Subject {
	word = strings.TrimSpace(word)
	subject := Subject{anyPort: true}
	if address, is := find.Address(word); is {
		subject.mentions, subject.addresses = []row.Mention{{Address: address}}, []netip.Addr{address}
	} else if mac, is := find.MAC(word); is {
		subject.mentions = []row.Mention{{MAC: mac.String()}}
	} else {
		words := []string{word}
		subject.ports, subject.routers, subject.networks = words, words, words
		if uuid.Validate(word) == nil {
			subject.servers = words
		}
	}
	subject.needsAll = func(snapshot *cloud.Snapshot) string {
		if found, _ := find.Word(check.Look(snapshot, time.Time{}), word); !found.Settled() {
			return "no port has exactly that name, id or address"
		}
		return ""
	}
	return subject
}
