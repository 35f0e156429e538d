package balancer

import (
	"fmt"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/text"
)

// This file works around the providers of Zed and before: see cloud.EarlyProvider.

// mayBeEarly reports whether nothing rules those faults out.
func (d *draft) mayBeEarly() bool { return d.provider != cloud.CurrentProvider }

// refuseDisabled stops a plan that counts on the provider to keep a member out, where it is known not to.
func (d *draft) refuseDisabled(pool *api.PoolTree, member api.Member) {
	if d.provider == cloud.EarlyProvider {
		d.refusal = fmt.Errorf("%s cannot be disabled: %s (if the provider has been upgraded since, run `ovnsight monitor recreate` on any pool first)",
			memberLabel(member), removalAdvice(pool.ID, member.Endpoint().String()))
	}
}

func removalAdvice(pool api.ID, member string) string {
	return "this cloud's provider goes on serving a disabled member, so only a removal keeps it out: " +
		text.Command("ovnsight", "member", "remove", string(pool), member)
}

// suspendMonitors comes before a new listener. It removes the monitors that the provider would crash on, leaving the
// load balancer locked for good, and returns what makes them again.
func (d *draft) suspendMonitors(protocol api.Protocol) (restore func() error, err error) {
	monitored := slices.DeleteFunc(d.allPools(), func(pool *api.PoolTree) bool { return pool.Protocol != protocol || pool.Monitor == nil })
	switch crashes, err := d.crashesBesideChecks(monitored); {
	case err != nil:
		return nil, err
	case !crashes:
		monitored = nil
	default:
		if err := d.refuseOrphanedChecks(protocol); err != nil {
			return nil, err
		}
	}
	monitors := make([]api.Monitor, len(monitored))
	for i, pool := range monitored {
		d.m.Risk(plan.Risk{Name: plan.RiskMonitorsRemade, Text: fmt.Sprintf(
			"The provider leaves %s stuck if a listener is created while a monitor exists, so pool %s is briefly unmonitored.", d.ref.Name, nameOf(pool.Common))})
		monitors[i] = d.suspendMonitor(pool)
	}
	return func() error {
		for i, pool := range monitored {
			if err := d.addMonitor(pool, monitors[i]); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// crashesBesideChecks asks Neutron when OVN is out of sight: probe ports came together with the fix.
func (d *draft) crashesBesideChecks(monitored []*api.PoolTree) (bool, error) {
	if (plan.State{Cloud: d.m.Cloud}).SeesOVN() || len(monitored) == 0 {
		return d.mayBeEarly(), nil
	}
	var networks []api.ID
	for _, pool := range monitored {
		for _, member := range pool.Details {
			if subnet := d.m.Cloud.Directory.Subnet(member.Subnet); subnet != nil && !slices.Contains(networks, subnet.Network) {
				networks = append(networks, subnet.Network)
			}
		}
	}
	ports, err := d.portsOn(networks)
	return !slices.ContainsFunc(ports, func(port api.Port) bool { return strings.HasPrefix(string(port.Name), "ovn-lb-hm-") }), err
}

// refuseOrphanedChecks finds a health check that outlived its pool, and that no call can remove.
func (d *draft) refuseOrphanedChecks(protocol api.Protocol) error {
	for _, r := range d.lb.Rows {
		for _, check := range r.Checks {
			owned := func(pool api.PoolTree) bool { return pool.Monitor != nil && pool.Monitor.ID == check.Monitor }
			if r.Protocol == protocol && !slices.ContainsFunc(d.before.Pools, owned) {
				return fmt.Errorf("a deleted pool's health check is left in OVN, and a new listener would then leave %s stuck; remove it first: %s",
					d.ref.Name, text.Command("ovn-nbctl", "remove", "Load_Balancer", r.Raw.UUID.String(), "health_check", check.Raw.UUID.String()))
			}
		}
	}
	return nil
}

// endangerRow notes that a monitor's deletion may take the mappings of every other monitored pool along.
func (d *draft) endangerRow(protocol api.Protocol) {
	for _, pool := range d.tree.Pools {
		for _, member := range pool.Details {
			if s := (slot{protocol, member.Address}); pool.Protocol == protocol && pool.Monitor != nil {
				d.slots[s], d.endangered[s] = true, true
			}
		}
	}
}

// targetOf is the mapping that the provider will write for a member once its pool has a monitor.
func (d *draft) targetOf(member *cloud.Member) cloud.Target {
	target := member.Target
	if d.provider == cloud.EarlyProvider && target.Obstacle == cloud.NoProbePort {
		target.Obstacle = ""
		if !target.Source.IsValid() {
			target.Obstacle = cloud.NoMetadataAddress
		}
	}
	return target
}
