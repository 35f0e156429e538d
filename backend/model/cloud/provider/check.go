package provider

import (
	"strconv"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/ovn/row"
)

// ParseCheck reads a health check row.
func ParseCheck(raw *row.HealthCheck) *cloud.Check {
	check := &cloud.Check{Raw: raw, Monitor: api.ID(raw.ExternalIDs.Monitor), Pool: poolID(raw.ExternalIDs.Pool)}
	if vip, ok := row.ParseEndpoint(raw.VIP); ok && vip.Port() != 0 {
		check.VIP = vip
	}
	option := func(name string, controllerDefault int) int {
		value, set := raw.Options[name]
		number, err := strconv.Atoi(value)
		if err == nil {
			return number
		}
		if set {
			check.BadOptions = append(check.BadOptions, name)
		}
		return controllerDefault
	}
	check.Timing = api.Timing{
		Delay: option("interval", 5), Timeout: option("timeout", 3),
		RetriesUp: option("success_count", 1), RetriesDown: option("failure_count", 1),
	}
	return check
}
