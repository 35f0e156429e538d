package check

import (
	"slices"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
	"ovnsight/backend/model/text"
)

const recreateCure = "Run `ovnsight monitor recreate` on the pool."

var (
	checkMissing = &Rule{
		Code: "check-missing", Severity: Warning, needs: north, wait: editWait,
		Title: "A VIP of a monitored pool has no health check",
		Explanation: "OVN needs one check for each VIP, additional VIP and floating IP, on each listener's port. " +
			"Traffic to an address without one reaches dead members too.",
		Cure:      recreateCure + " The provider checks a pool on only one of its listeners, so give each listener its own pool.",
		Reference: "LP 1997418",
	}
	checkMisplaced = &Rule{
		Code: "check-misplaced", Severity: Warning, needs: north, wait: editWait,
		Title: "A VIP has another pool's health check",
		Explanation: "The provider leaves the old check on the VIP when a listener's default pool changes. " +
			"Members of an unmonitored pool then have no mapping, and OVN drops them.",
		Cure: "Run `ovnsight monitor recreate` on the old pool, and on the new one if it has a monitor.",
	}
	checkMalformed = &Rule{
		Code: "check-malformed", Severity: Warning, needs: north, wait: editWait,
		Title: "A health check's VIP is not ADDRESS:PORT",
		Explanation: "Older providers left the port out when a floating IP came after the monitor. The check matches no VIP, " +
			"so traffic to that address reaches dead members too.",
		Cure: recreateCure,
	}
	checkBadOptions = &Rule{
		Code: "check-bad-timers", Severity: Warning, needs: north, wait: editWait,
		Title: "A health check's timers are not numbers",
		Explanation: "On older providers, changing one timer of a monitor spoiled the others. OVN probes with other timing " +
			"than Octavia shows.",
		Cure: recreateCure, Reference: "LP 1997416",
	}
	checkIPv6 = &Rule{
		Code: "check-ipv6-unsupported", Severity: Critical, Varies: unprobedVaries, needs: north, wait: editWait,
		Title:       "An IPv6 VIP is monitored on an OVN before 23.03",
		Explanation: "These releases cannot probe over IPv6, and drop every backend of the VIP.",
		Cure:        "Delete the pool's monitor, or upgrade OVN.",
	}
	monitorLeftover = &Rule{
		Code: "monitor-leftover", Severity: Info, needs: north, wait: editWait,
		Title:       "A row lists a monitor that is gone",
		Explanation: "Older providers left a monitor's id in octavia:healthmonitors when its pool was deleted. It does no harm.",
		Cure:        "None is needed.", Reference: "LP 2008695",
	}

	healthCheckRules = []*Rule{checkMissing, checkMisplaced, checkMalformed, checkBadOptions, checkIPv6, monitorLeftover}
)

// unchecked is a pool that lacks a check which it should have.
func unchecked(pool api.ID) causeKey { return causeKeyOf("unchecked", pool) }

// underWrongCheck is a pool that is served under another pool's check.
func underWrongCheck(pool api.ID) causeKey { return causeKeyOf("wrong check", pool) }

func (j *judge) healthChecks(b *cloud.Balancer, r *cloud.Row) {
	for _, check := range r.Checks {
		if check.Raw.VIP != "" && !check.VIP.IsValid() {
			j.onCheck(checkMalformed, b, check, "%s: the health check for %q names no port", b.Name, check.Raw.VIP).
				causing(unchecked(check.Pool))
		}
		if len(check.BadOptions) > 0 {
			s := j.onCheck(checkBadOptions, b, check, "%s: the health check for %s has no number for %s",
				b.Name, check.Raw.VIP, text.List(check.BadOptions))
			for _, option := range check.BadOptions {
				s.because("options:%s is %q", option, check.Raw.Options[option])
			}
		}
	}
	for _, frontend := range r.Frontends {
		if frontend.Check != nil && frontend.VIP.Addr().Is6() && !j.cloud.Northd.ProbesIPv6() {
			j.unsupportedCheck(b, frontend)
		}
	}
	for _, id := range r.MonitorIDs {
		checked := slices.ContainsFunc(r.Checks, func(check *cloud.Check) bool { return check.Monitor == id })
		asked := slices.ContainsFunc(b.Pools, func(pool *cloud.Pool) bool { return pool.Monitor != nil && pool.Monitor.ID == id })
		if r.Legible && !checked && !asked {
			j.suspect(monitorLeftover, b.Ref(), "%s lists monitor %s, which has no health check", b.Name, id.Short()).about("%s", id).
				because("octavia:healthmonitors of row %s has %s", r.Raw.UUID, id)
		}
	}
}

func (j *judge) onCheck(rule *Rule, b *cloud.Balancer, check *cloud.Check, format string, arguments ...any) *suspect {
	s := j.suspect(rule, b.Ref(), format, arguments...).about("%s", check.Raw.UUID).
		because("Load_Balancer_Health_Check %s belongs to monitor %s", check.Raw.UUID, check.Monitor)
	if b.Pool(check.Pool) != nil {
		s.fixedBy(onPool(plan.MonitorRecreate, check.Pool))
	}
	return s
}

func (j *judge) unsupportedCheck(b *cloud.Balancer, frontend *cloud.Frontend) {
	pool := frontend.Check.Pool
	s := j.suspect(checkIPv6, b.Ref(), "%s: OVN %s cannot probe the backends of %s", b.Name, j.cloud.Northd, frontend.VIP).
		about("%s", frontend.VIP).because("Load_Balancer_Health_Check %s is on it", frontend.Check.Raw.UUID).
		advise("Upgrade OVN to 23.03, or do without a monitor: %s", catalog.Command(onPool(plan.MonitorDelete, pool))).
		causing(poolStarved(pool))
	if !j.cloud.Northd.DropsUnmapped() {
		s.rated(Warning)
	}
}

func (j *judge) missingCheck(b *cloud.Balancer, d cloud.Difference) {
	s := j.difference(checkMissing, b.Ref(), d, octavia).following(unchecked(d.Object.ID))
	if len(b.Pool(d.Object.ID).Listeners) == 1 {
		s.fixedBy(onPool(plan.MonitorRecreate, d.Object.ID))
	} else {
		s.advise("The provider checks a pool on only one of its listeners: give each listener its own pool.")
	}
}

// misplacedCheck has the monitors made again, the intruding one first, since a new check goes on its own pool's listener.
func (j *judge) misplacedCheck(b *cloud.Balancer, d cloud.Difference) {
	pool := b.Pool(d.Object.ID)
	s := j.difference(checkMisplaced, b.Ref(), d, octavia).causing(underWrongCheck(pool.ID), poolStarved(pool.ID))
	var requests []plan.Request
	for _, other := range b.Pools {
		if other != pool && other.Probed() && slices.ContainsFunc(other.Monitor.Checks, func(check *cloud.Check) bool {
			return slices.ContainsFunc(pool.Listeners, func(listener *cloud.Listener) bool { return listener.Port == check.VIP.Port() })
		}) {
			requests = append(requests, onPool(plan.MonitorRecreate, other.ID))
			s.because("the check is pool %s's", other.Name)
		}
	}
	if len(requests) == 0 {
		return
	}
	if pool.Monitor != nil {
		requests = append(requests, onPool(plan.MonitorRecreate, pool.ID))
	}
	s.fixedBy(requests...)
}
