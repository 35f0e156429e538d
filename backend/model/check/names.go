package check

import (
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
}

type bearer struct {
	kind cloud.Kind
	name text.Name
}

func nameFindings(snapshot *cloud.Snapshot, findings []Finding) {
	n := &namer{cloud: snapshot}
	for i := range findings {
		f := &findings[i]
		f.Remedy, f.Evidence = n.named(f.Remedy, f.Object), slices.Clone(f.Evidence)
		for j, evidence := range f.Evidence {
			f.Evidence[j] = n.named(evidence, f.Object)
		}
	}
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
	for i, word := range words {
		if id, is := leadingID(word); is && (i == 0 || words[i-1] != "id") {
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
func (n *namer) nameOf(id, owner api.ID) text.Name {
	var ref cloud.Ref
	lb, router := n.cloud.Balancer(owner), n.cloud.Router(owner)
	switch {
	case n.cloud.Balancer(id) != nil:
		if lb = n.cloud.Balancer(id); lb.Asked != nil && lb.Asked.Name == lb.Name { // a VIP is no name: tenants share them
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
	case n.cloud.NamesLoaded() && n.cloud.Port(id) != nil:
		if port := n.cloud.Port(id); port.Named && len(n.cloud.PortsNamed(port.Name)) == 1 && !n.cloud.Confined {
			return port.Name
		}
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
	for _, lb := range n.cloud.Balancers {
		n.bearers[bearer{cloud.KindBalancer, lb.Name}]++
		for _, pool := range lb.Pools {
			n.bearers[bearer{cloud.KindPool, pool.Name}]++
		}
	}
	for _, router := range n.cloud.Routers {
		n.bearers[bearer{cloud.KindRouter, router.Name}]++
	}
	for _, group := range n.cloud.Directory.SecurityGroups {
		n.bearers[bearer{cloud.KindSecurityGroup, group.Name}]++
	}
	return n.bearers
}
