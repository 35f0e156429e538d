package balancer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// slowLink is the round trip above which a restored mapping comes late enough for northd to have acted on its loss.
const slowLink = 20 * time.Millisecond

// users lists, for each of a tree's references to a mapping, the pool that holds it.
func users(tree *api.BalancerTree, s slot) []text.Name {
	var pools []text.Name
	for _, pool := range tree.Pools {
		for _, member := range pool.Details {
			if pool.Monitor != nil && pool.Protocol == s.protocol && member.Address == s.address {
				pools = append(pools, nameOf(pool.Common))
			}
		}
	}
	slices.Sort(pools)
	return pools
}

// guardMappings shows the reference counts, and arranges for the mappings to be kept while the plan runs.
func (d *draft) guardMappings() {
	var endangered []string
	for _, s := range slices.SortedFunc(maps.Keys(d.slots), func(a, b slot) int {
		return cmp.Or(a.address.Compare(b.address), cmp.Compare(a.protocol, b.protocol))
	}) {
		before, after := users(d.before, s), users(d.tree, s)
		count := plan.Count{Address: s.address.String(), Before: len(before), After: len(after), Fate: "kept for " + text.List(slices.Compact(after))}
		switch {
		case count.Before+count.After == 0:
			continue
		case count.Before == 0:
			count.Fate = "mapping added"
		case count.After == 0:
			count.Fate = "mapping removed"
		case d.endangered[s]:
			endangered = append(endangered, count.Address)
		}
		if count.Before != count.After || d.endangered[s] {
			d.m.Plan.Counts = append(d.m.Plan.Counts, count)
		}
	}
	nb := d.m.Cloud.Sources.NB
	switch {
	case !nb.Current(row.PartsNorth) && len(endangered) > 0:
		d.m.Risk(plan.Risk{Name: plan.RiskUnguarded, MustAccept: true, Text: fmt.Sprintf(
			"The provider may delete the mapping of %s, which other members need, and OVN's northbound database is out of reach to put it back.",
			text.List(endangered))})
	case !nb.Current(row.PartsNorth):
		d.m.Note("Without OVN's northbound database, the result cannot be verified there.")
	default:
		d.warnOfSlowLink(nb.RTT, endangered)
		d.m.Plan.Endangered = append(d.m.Plan.Endangered, endangered...)
		d.m.Keep(d.keep)
		for _, write := range d.keep(plan.State{Cloud: d.m.Cloud}) {
			if lost, ok := write.(row.SetMappings); ok && len(lost.Set) > 0 {
				d.m.Note("This also restores the mapping of %s.", text.List(slices.Sorted(maps.Keys(lost.Set))))
			}
		}
	}
}

func (d *draft) warnOfSlowLink(rtt time.Duration, endangered []string) {
	if len(endangered) == 0 {
		return
	}
	if rtt <= slowLink {
		d.m.Note("A mapping that the provider deletes too early is put back at once (round trip to OVN: %s).", rtt.Round(100*time.Microsecond))
		return
	}
	d.m.Risk(plan.Risk{Name: plan.RiskSlowLink, Text: fmt.Sprintf(
		"The round trip to OVN is %s, so the mapping of %s is back that much later, and a few requests can fail. Run `ovnsight guard` beside the database.",
		rtt.Round(time.Millisecond), text.List(endangered))})
}

// keep puts back what a staying member needs, and takes away what the plan has made useless.
func (d *draft) keep(state plan.State) []row.Write {
	lb := d.seen(state)
	if lb == nil {
		return nil
	}
	var writes []row.Write
	for _, r := range lb.Rows {
		if write, needed := r.Mend(func(mapping *cloud.Mapping) bool { return d.keeps(r, mapping) }); needed {
			writes = append(writes, write)
		}
	}
	return writes
}

func (d *draft) keeps(r *cloud.Row, mapping *cloud.Mapping) bool {
	if s := (slot{r.Protocol, mapping.Address}); mapping.Need == cloud.Surplus {
		return d.slots[s] && len(users(d.tree, s)) == 0
	}
	return slices.ContainsFunc(mapping.Refs, func(member *cloud.Member) bool { return !d.leaving[member.ID] })
}

func (d *draft) mappingDifferences(lb *cloud.Balancer) []string {
	var differences []string
	for _, r := range lb.Rows {
		for _, mapping := range r.Mappings {
			mendable := mapping.Restorable() || mapping.Removable()
			noProbePort := mapping.Lost() && mapping.Want.Obstacle == cloud.NoProbePort &&
				d.slots[slot{r.Protocol, mapping.Address}]
			if (mendable && d.keeps(r, mapping)) || noProbePort {
				differences = append(differences, mappingTrouble(lb, r, mapping))
			}
		}
	}
	return differences
}

func mappingTrouble(lb *cloud.Balancer, r *cloud.Row, mapping *cloud.Mapping) string {
	trouble := string(mapping.State)
	if mapping.Need == cloud.Surplus {
		trouble = string(cloud.Surplus)
	} else if mapping.Want.Obstacle != "" {
		trouble += ", and " + string(mapping.Want.Obstacle)
	}
	return fmt.Sprintf("the %s mapping of %s in %s is %s", r.Protocol, mapping.Address, lb.Name, trouble)
}
