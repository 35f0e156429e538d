package find

import (
	"fmt"
	"net/netip"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// Objects resolves words among load balancers, routers and chassis at once, so that namesakes are not mistaken.
func Objects(snapshot *cloud.Snapshot, words []string) ([]cloud.Ref, error) {
	if len(words) == 0 {
		return nil, nil
	}
	var candidates []cloud.Candidate[cloud.Ref]
	add := func(object cloud.Ref, project text.Name, aliases ...text.Name) {
		where := string(object.Kind)
		if project != "" {
			where += " of project " + project.String()
		}
		candidates = append(candidates, cloud.Candidate[cloud.Ref]{
			Value: object, ID: object.ID, Names: append([]text.Name{object.Name}, aliases...), Where: where,
		})
	}
	endpoints := make([]netip.AddrPort, len(words))
	for i, word := range words {
		endpoints[i] = cloud.Endpoint(word)
	}
	for _, lb := range snapshot.Balancers {
		var vips []text.Name
		for i, endpoint := range endpoints {
			if lb.At(endpoint) {
				vips = append(vips, text.Name(words[i]))
			}
		}
		add(lb.Ref(), lb.ProjectName, vips...)
	}
	for _, router := range snapshot.Routers {
		add(router.Ref(), router.ProjectName)
	}
	for _, chassis := range snapshot.Chassis {
		add(chassis.Ref(), "", chassis.Hostname)
	}
	objects := make([]cloud.Ref, len(words))
	for i, word := range words {
		object, err := cloud.Pick("object", word, candidates)
		if err != nil {
			return nil, snapshot.ExplainPort(word, err)
		}
		if lb := snapshot.Balancer(object.ID); lb != nil && lb.Origin != cloud.OVNProvider {
			return nil, fmt.Errorf("cannot check %s, which is not the OVN provider's (%s)", lb.Name, lb.Whose())
		}
		objects[i] = object
	}
	return objects, nil
}
