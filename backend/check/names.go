package check

import (
	"regexp"
	"slices"
	"strings"

	"ovnsight/backend/api"
	"ovnsight/backend/cloud"
	"ovnsight/backend/text"
)

// idWord matches an id that stands by itself, with what is around it. One inside a row's name, such as neutron-ID, does not.
var idWord = regexp.MustCompile(`(^|\bid | )([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b`)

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

func (n *namer) named(words string, about cloud.Ref) string {
	if strings.Count(words, "-") < 4 {
		return words
	}
	return idWord.ReplaceAllStringFunc(words, func(match string) string {
		parts := idWord.FindStringSubmatch(match)
		before, id := parts[1], api.ID(parts[2])
		if name := n.nameOf(id, about.Owner); before != "id " && typable(name, id) {
			return before + string(name)
		}
		return match
	})
}

// typable reports whether a name can stand in a command as it is, and be taken for nothing else.
func typable(name text.Name, id api.ID) bool {
	word := string(name)
	return word != "" && text.Command(word) == word && word[0] != '-' && !strings.ContainsAny(word, "=,") &&
		!strings.HasPrefix(string(id), word) && !idWord.MatchString(word)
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
	default:
		ref = cloud.Ref{Kind: cloud.KindSecurityGroup, Name: n.cloud.Directory.SecurityGroupName(id)}
	}
	if !typable(ref.Name, id) || n.count()[bearer{ref.Kind, ref.Name}] != 1 {
		return ""
	}
	return ref.Name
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
