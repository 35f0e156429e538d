package check

import (
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

var (
	probePortUnused = &Rule{
		Code: "probe-port-unused", Severity: Info, needs: north, wait: editWait,
		Title: "A probe port is left behind",
		Explanation: "No monitored load balancer has a member on its subnet. It holds an address, and keeps the " +
			"subnet from being deleted.",
		Cure: "Delete the port through Neutron.", Reference: "LP 2062965",
	}
	probePortOwner = &Rule{
		Code: "metadata-port-ambiguous", Severity: Info, needs: north, wait: editWait,
		Title: "A network has several ports that look like its metadata port",
		Explanation: "Older providers gave probe ports the owner network:distributed. Neutron may take one for the " +
			"metadata port, " +
			"and new servers then get no metadata.",
		Cure:      "Upgrade Neutron and the provider to 2024.1, which give probe ports the owner `ovn-lb-hm:distributed`.",
		Reference: "LP 2038091",
	}
	qosOrphan = &Rule{
		Code: "qos-orphan", Severity: Info, needs: north, wait: editWait,
		Title: "A gateway's QoS rule outlived the gateway's port",
		Explanation: "The rule matches a port that is gone, so it limits nothing. If the router has another " +
			"gateway, that one may be unlimited.",
		Cure: "Run `ovnsight router clean`, or remove the rule with `ovn-nbctl` if its router is gone.",
	}

	networkRules = []*Rule{probePortUnused, probePortOwner, qosOrphan}
)

func (j *judge) network(n *cloud.Network) {
	for _, port := range n.ProbePorts {
		if !port.Used {
			j.suspect(probePortUnused, n.Ref, "probe port %s on %s is not used", port.Address, n.Name).about("%s %s", port.ID, port.Address).
				because("no row with a health check has a member on subnet %s", port.Subnet).
				advise("%s", text.Command("openstack", "port", "delete", string(port.ID)))
		}
	}
	if n.MetadataPorts > 1 {
		j.suspect(probePortOwner, n.Ref, "%s has %d ports that look like its metadata port", n.Name, n.MetadataPorts).
			because("each has the owner network:distributed")
	}
	for _, rule := range n.OrphanQoS {
		router := cloud.NeutronID(rule.ExternalIDs["neutron:router_id"])
		object := n.Ref
		object.Owner = router
		s := j.suspect(qosOrphan, object, "a QoS rule of router %s on %s matches a port that is gone", router.Short(), n.Name).
			about("%s", rule.UUID).because("QoS %s matches %s", rule.UUID, rule.Match)
		if j.cloud.Router(router) != nil {
			s.fixedBy(onRouter(plan.RouterClean, router))
		} else {
			s.advise("%s", text.Command("ovn-nbctl", "remove", "Logical_Switch", n.Raw.UUID.String(), "qos_rules", rule.UUID.String()))
		}
	}
}
