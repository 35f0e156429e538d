package check

import (
	"net/netip"
	"strconv"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

var floatingIPReleased = &Rule{
	Code: "floating-ip-released", Severity: Warning, needs: north, wait: editWait,
	Title: "A load balancer still serves a floating IP that is no longer its own",
	Explanation: "Neutron has removed the address's NAT row, and the provider has not taken the address out of the load balancer. " +
		"The router still answers for it, so the members stay open to the outside, and whoever gets the address next loses traffic.",
	Cure: "Take the address out of the rows with the `ovn-nbctl` command that the finding prints.", Reference: "LP 2150682",
}

// adviseOnReleased removes the provider's note of the address too, from which it would write the frontends again.
func adviseOnReleased(s *suspect, b *cloud.Balancer, address netip.Addr) {
	command := []string{"ovn-nbctl"}
	for _, r := range b.Rows {
		remove := func(column, value string) {
			command = append(command, "--", "remove", "Load_Balancer", r.Raw.UUID.String(), column, value)
		}
		frontends, _, _ := r.Raw.Frontends()
		for _, frontend := range frontends {
			if frontend.VIP.Addr() == address {
				remove("vips", strconv.Quote(frontend.Key))
			}
		}
		for _, check := range r.Checks {
			if check.VIP.Addr() == address {
				remove("health_check", check.Raw.UUID.String())
			}
		}
		for _, key := range []string{"neutron:vip_fip", "neutron:additional_vip_fips"} {
			if r.Raw.ExternalIDs[key] == address.String() {
				remove("external_ids", strconv.Quote(key))
			}
		}
	}
	if b.Asked == nil {
		s.advise("If Neutron still has it on the VIP's port, disassociate it and associate it again. If not: %s", text.Command(command...))
	} else {
		s.advise("%s", text.Command(command...))
	}
}
