package trace

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// Clear reports whether every way is in use and delivered, so that there is nothing to explain.
func (t *Trace) Clear() bool {
	for branch := range t.Branches() {
		if branch.Verdict != reach.Delivered {
			return false
		}
	}
	return true
}

// Chassis names the chassis that its ways pass, in the order in which they are met.
func (t *Trace) Chassis() (names []text.Name) {
	for branch := range t.Branches() {
		for _, hop := range branch.Hops {
			if name := hop.Host.Chassis; name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		// A host that has stopped the packet has no hop, and must be asked whether it still does.
		if branch.Cause != nil {
			for _, party := range []reach.Ref{branch.Cause.Object, branch.Cause.Other} {
				if party.Kind == reach.KindChassis && !slices.Contains(names, party.Name) {
					names = append(names, party.Name)
				}
			}
		}
	}
	return names
}

// Records lists the objects whose records could change the answer, or explain it. A floating IP, which has no id
// here, stands for whichever Neutron has at the destination's address.
func (t *Trace) Records() (objects []cloud.Ref) {
	add := func(kind cloud.Kind, id api.ID) {
		if object := (cloud.Ref{Kind: kind, ID: id}); !slices.Contains(objects, object) {
			objects = append(objects, object)
		}
	}
	var untranslated, unowned bool
	for branch := range t.Branches() {
		unowned = unowned || (branch.Cause != nil && branch.Cause.Reason == reach.NoPort)
		for _, hop := range branch.Hops {
			if hop.Step == reach.StepLeave {
				untranslated, unowned = untranslated || hop.Untranslated, unowned || hop.Leg == reach.Request
			}
		}
	}
	if unowned && t.onExternalSubnet() {
		add(cloud.KindFloatingIP, "")
	}
	doubted := untranslated || !t.Clear()
	for _, object := range t.Objects() {
		switch lb, router := t.Cloud.Balancer(object.ID), t.Cloud.Router(object.ID); {
		case lb != nil && lb.Origin == cloud.OVNProvider && lb.Asked == nil: // only Octavia knows its name
			add(cloud.KindBalancer, lb.ID)
		case router != nil && router.Asked == nil && !router.Foreign && doubted:
			add(cloud.KindRouter, router.ID)
		}
	}
	for branch := range t.Branches() {
		if cause := branch.Cause; branch.Verdict != reach.Delivered && cause != nil {
			for _, object := range []reach.Ref{cause.Object, cause.Other} {
				if object.Kind == reach.KindPort || object.Kind == reach.KindNetwork {
					add(cloud.Kind(object.Kind), object.ID)
				}
			}
		}
	}
	return objects
}

func (t *Trace) onExternalSubnet() bool {
	directory := t.Cloud.Directory
	return slices.ContainsFunc(directory.Subnets, func(subnet api.Subnet) bool {
		network := directory.Network(subnet.Network)
		return subnet.CIDR.Contains(t.Question.To.Addr()) && network != nil && network.External
	})
}
