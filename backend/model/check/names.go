package check

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

const idLength = 36

// leadingID returns the id that a word starts with, if any. One inside a row's name, such as neutron-ID, does not count.
func leadingID(word string) (api.ID, bool) {
	if len(word) < idLength || uuid.Validate(word[:idLength]) != nil || strings.TrimLeft(word[idLength:], ".,:;)") != "" {
		return "", false
	}
	return api.ID(word[:idLength]), true
}

// namer writes names for ids in remedies and evidence. A finding's Fix keeps its ids.
type namer struct {
	cloud *cloud.Snapshot
	// bearers counts the objects that answer to each name. It is made when first needed.
	bearers map[bearer]int
	// changed holds the load balancers and routers that have changed since the last report. all stands for every one,
	// as when a name has become shared, or unique again.
	changed map[api.ID]bool
	all     bool
	// others collects the ids outside the finding's owner that have been met.
	others []api.ID
}

type bearer struct {
	kind cloud.Kind
	name text.Name
}

// update moves on to the next snapshot.
func (n *namer) update(next *cloud.Snapshot) {
	last := n.cloud
	n.cloud = next
	const mostChanged = 1000
	if n.changed == nil || len(n.changed) > mostChanged {
		n.changed, n.all = map[api.ID]bool{}, true
	}
	if last == nil {
		return
	}
	for was, is := range cloud.Changed(last.Balancers, next.Balancers) {
		n.changed[cmp.Or(is, was).ID] = true
		n.replace(balancerNames(was), balancerNames(is))
	}
	for was, is := range cloud.Changed(last.Routers, next.Routers) {
		n.changed[cmp.Or(is, was).ID] = true
		n.replace(routerNames(was), routerNames(is))
	}
	if last.Directory != next.Directory && !reflect.DeepEqual(last.Directory.SecurityGroups, next.Directory.SecurityGroups) {
		n.replace(groupNames(last.Directory), groupNames(next.Directory))
		n.all = true
	}
}

func (n *namer) replace(was, is []bearer) {
	if n.bearers == nil || slices.Equal(was, is) {
		return
	}
	for _, name := range was {
		add(n.bearers, name, -1)
		n.all = n.all || n.bearers[name] == 1
	}
	for _, name := range is {
		add(n.bearers, name, +1)
		n.all = n.all || n.bearers[name] == 2
	}
}

// renamed reports whether what an object or its parts are called may have changed since the last report.
func (n *namer) renamed(owner api.ID) bool { return n.all || n.changed[owner] }

func (n *namer) reported() {
	clear(n.changed)
	n.all = false
}

// write puts names for a finding's ids, and returns those that were of something outside its owner.
func (n *namer) write(f *Finding) (others []api.ID) {
	n.others = nil
	f.Remedy, f.Evidence = n.named(f.Remedy, f.Object), slices.Clone(f.Evidence)
	for i, evidence := range f.Evidence {
		f.Evidence[i] = n.named(evidence, f.Object)
	}
	return n.others
}

// Named writes names for the ids in a command, as in a finding's remedy.
func Named(snapshot *cloud.Snapshot, command string) string {
	return (&namer{cloud: snapshot}).named(command, cloud.Ref{})
}

func (n *namer) named(sentence string, about cloud.Ref) string {
	if strings.Count(sentence, "-") < 4 {
		return sentence
	}
	words := strings.Split(sentence, " ")
	var program string
	for i, word := range words {
		if word == "ovnsight" || word == "openstack" || word == "ovn-nbctl" {
			program = word
		}
		// ovn-nbctl knows none of these names, and only ovnsight calls a gateway by its network.
		if id, is := leadingID(word); is && (i == 0 || words[i-1] != "id") && program != "ovn-nbctl" {
			if router := n.cloud.Router(about.Owner); program == "openstack" && router != nil && router.Gateway(id) != nil {
				continue
			}
			if name := n.nameOf(id, about.Owner); typable(name, id) {
				words[i] = string(name) + word[idLength:]
			}
		}
	}
	return strings.Join(words, " ")
}

// typable reports whether a name can stand in a command as it is, and be taken for nothing else.
func typable(name text.Name, id api.ID) bool {
	word := string(name)
	return word != "" && text.Command(word) == word && word[0] != '-' && !strings.ContainsAny(word, "=,") &&
		!strings.HasPrefix(string(id), word) && uuid.Validate(word) != nil
}

// nameOf returns an object's name if no other of its kind answers to it. Parts are looked for in the finding's owner.
// A port keeps its id, since most commands load too few ports' names to know that one is unique.
func (n *namer) nameOf(id, owner api.ID) text.Name {
	var ref cloud.Ref
	lb, router := n.cloud.Balancer(owner), n.cloud.Router(owner)
	ofOwner := id == owner || (lb != nil && (lb.Pool(id) != nil || memberName(lb, id) != "")) || (router != nil && router.Gateway(id) != nil)
	if !ofOwner && !slices.Contains(n.others, id) {
		n.others = append(n.others, id)
	}
	switch {
	case n.cloud.Balancer(id) != nil:
		lb = n.cloud.Balancer(id)
		if lb.Asked != nil && lb.Asked.Name == lb.Name { // a VIP is no name: tenants share them
			ref = lb.Ref()
		}
	case n.cloud.Router(id) != nil:
		ref = n.cloud.Router(id).Ref()
	case lb != nil && lb.Pool(id) != nil:
		ref = lb.Pool(id).Ref
	case router != nil && router.Gateway(id) != nil:
		name := router.Gateway(id).Name
		if found, _ := router.FindGateway(string(name)); found == router.Gateway(id) {
			return name
		}
	case lb != nil && memberName(lb, id) != "":
		return memberName(lb, id)
	default:
		ref = cloud.Ref{Kind: cloud.KindSecurityGroup, Name: n.cloud.Directory.SecurityGroupName(id)}
	}
	if !typable(ref.Name, id) || n.count()[bearer{ref.Kind, ref.Name}] != 1 {
		return ""
	}
	return ref.Name
}

// memberName names a member within its pool. Only Octavia's record tells a name, and all of the pool's.
func memberName(lb *cloud.Balancer, id api.ID) text.Name {
	for _, pool := range lb.Pools {
		member := pool.Member(id)
		if member != nil && member.Asked != nil && !slices.ContainsFunc(pool.Members, func(other *cloud.Member) bool {
			return other != member && other.Name == member.Name
		}) {
			return member.Asked.Name
		}
	}
	return ""
}

func (n *namer) count() map[bearer]int {
	if n.bearers != nil {
		return n.bearers
	}
	n.bearers = make(map[bearer]int, 3*len(n.cloud.Balancers)+len(n.cloud.Routers))
	names := groupNames(n.cloud.Directory)
	for _, lb := range n.cloud.Balancers {
		names = append(names, balancerNames(lb)...)
	}
	for _, router := range n.cloud.Routers {
		names = append(names, routerNames(router)...)
	}
	for _, name := range names {
		n.bearers[name]++
	}
	return n.bearers
}

func balancerNames(lb *cloud.Balancer) []bearer {
	if lb == nil {
		return nil
	}
	names := []bearer{{cloud.KindBalancer, lb.Name}}
	for _, pool := range lb.Pools {
		names = append(names, bearer{cloud.KindPool, pool.Name})
	}
	return names
}

func routerNames(router *cloud.Router) []bearer {
	if router == nil {
		return nil
	}
	return []bearer{{cloud.KindRouter, router.Name}}
}

func groupNames(directory *cloud.Directory) (names []bearer) {
	for _, group := range directory.SecurityGroups {
		names = append(names, bearer{cloud.KindSecurityGroup, group.Name})
	}
	return names
}
