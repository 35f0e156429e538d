package neutron

import (
	"net/http"
	"slices"

	"ovnsight/backend/demo/rest"
)

// Gateway is one entry of a request about gateways. The zero value asks for no gateway.
type Gateway struct {
	NetworkID string    `json:"network_id"`
	SNAT      *bool     `json:"enable_snat"`
	FixedIPs  []FixedIP `json:"external_fixed_ips"`
}

// AddGateways is the add_external_gateways action.
func (s *Service) AddGateways(routerID string, gateways ...Gateway) error {
	return s.editRouter(routerID, func(r *router) error { return s.addGateways(r, gateways) })
}

// addGateways commits each entry by itself, so it can fail halfway.
func (s *Service) addGateways(r *router, gateways []Gateway) error {
	for _, g := range gateways {
		if len(r.gateways) == 0 {
			if err := s.setFirstGateway(r, g); err != nil {
				return err
			}
			continue
		}
		if err := s.validateGateways(g); err != nil {
			return err
		}
		if r.first == nil {
			return rest.Errorf(http.StatusInternalServerError, "UnableToAddExtraGateways",
				"Unable to add extra gateways to a router %s", r.id)
		}
		if _, err := s.attachGateway(r, g); err != nil {
			return err
		}
	}
	return nil
}

// removeGateways means to promote another gateway when the first goes, but that choice is never saved.
func (s *Service) removeGateways(r *router, gateways []Gateway) error {
	if len(gateways) > 0 && len(r.gateways) == 0 {
		return rest.Errorf(http.StatusInternalServerError, "UnableToRemoveGateways",
			"Unable to remove extra gateways from a router %s", r.id)
	}
	if err := s.validateGateways(gateways...); err != nil {
		return err
	}
	matched, unmatched, err := r.match(gateways)
	if err != nil {
		return err
	}
	if len(unmatched) > 0 {
		return r.unableToMatch()
	}
	if err := s.detachLaterGateways(r, func(p *port) bool { return matched[p] != nil }); err != nil {
		return err
	}
	if matched[r.first] != nil {
		return s.setFirstGateway(r, Gateway{})
	}
	return nil
}

// updateGateways replaces the whole list. Entry 0 is always applied to the present first gateway, even if it
// describes a later one: the first is then deleted, and the later one's address is found to be taken.
func (s *Service) updateGateways(r *router, gateways []Gateway) error {
	if len(gateways) == 0 {
		if err := s.detachLaterGateways(r, func(*port) bool { return true }); err != nil || r.first == nil {
			return err
		}
		return s.setFirstGateway(r, Gateway{})
	}
	if err := s.validateGateways(gateways...); err != nil {
		return err
	}
	if _, _, err := r.match(gateways[:1]); err != nil {
		return err
	}
	if err := s.setFirstGateway(r, gateways[0]); err != nil {
		return err
	}
	matched, unmatched, err := r.match(gateways[1:])
	if err != nil {
		return err
	}
	for p, g := range matched {
		if err := s.readdress(p, g.FixedIPs); err != nil {
			return err
		}
	}
	if err := s.detachLaterGateways(r, func(p *port) bool { return matched[p] == nil }); err != nil {
		return err
	}
	return s.addGateways(r, unmatched)
}

// setFirstGateway is what external_gateway_info does. SNAT goes on unless the entry says otherwise.
func (s *Service) setFirstGateway(r *router, g Gateway) error {
	if snat := g.SNAT == nil || *g.SNAT; snat != r.snat {
		r.snat = snat
		r.revise()
	}
	if g.NetworkID != "" {
		if err := s.validateGateways(g); err != nil {
			return err
		}
	}
	if r.first != nil && r.first.network.id == g.NetworkID {
		return s.readdress(r.first, g.FixedIPs)
	}
	if err := r.checkIfMatch(); err != nil {
		return err
	}
	if r.first != nil {
		if len(s.floatingIPs.Where(func(f *floatingIP) bool { return f.router == r })) > 0 {
			return r.inUseByFloatingIP(r.first)
		}
		if r.ifMatch != "" && g.NetworkID != "" { // it is disowned in one transaction, and deleted in the next
			r.first = nil
			r.revise()
			return r.checkIfMatch()
		}
		s.detachGateway(r, r.first)
		r.first = nil
	}
	if g.NetworkID == "" {
		return nil
	}
	var err error
	r.first, err = s.attachGateway(r, g)
	return err
}

// readdress changes only the port, so the router's revision number stays as it is.
func (s *Service) readdress(p *port, asked []FixedIP) error {
	if len(asked) == 0 {
		return nil
	}
	p.revise()
	return s.assign(p, asked)
}

func (s *Service) validateGateways(gateways ...Gateway) error {
	for _, g := range gateways {
		n := s.networks.Get(g.NetworkID)
		if n == nil {
			return notFound("Network", g.NetworkID)
		}
		if !n.external() {
			return badRequest("Network %s is not an external network", n.id)
		}
		for _, ip := range g.FixedIPs {
			if slices.ContainsFunc(n.subnets, func(sub *subnet) bool { return sub.gateway() == ip.Address }) {
				return badRequest("External IP %s is the same as the gateway IP", ip.Address)
			}
		}
	}
	return nil
}

// match finds the gateway port that each entry means: by network, then by any shared address.
func (r *router) match(gateways []Gateway) (matched map[*port]*Gateway, unmatched []Gateway, err error) {
	matched = map[*port]*Gateway{}
	for _, g := range gateways {
		candidates := slices.DeleteFunc(slices.Clone(r.gateways), func(p *port) bool { return p.network.id != g.NetworkID })
		if len(candidates) > 1 && len(g.FixedIPs) == 0 {
			return nil, nil, r.unableToMatch()
		}
		if len(candidates) > 0 && slices.ContainsFunc(g.FixedIPs, func(ip FixedIP) bool { return !ip.Address.IsValid() }) {
			return nil, nil, rest.Errorf(http.StatusInternalServerError, "HTTPInternalServerError",
				"Request Failed: internal server error while processing your request.")
		}
		if at := slices.IndexFunc(candidates, g.fits); at >= 0 {
			matched[candidates[at]] = &g
		} else {
			unmatched = append(unmatched, g)
		}
	}
	return matched, unmatched, nil
}

func (g Gateway) fits(p *port) bool {
	return len(g.FixedIPs) == 0 || slices.ContainsFunc(g.FixedIPs, func(ip FixedIP) bool {
		return slices.ContainsFunc(p.addresses, func(a allocation) bool { return a.address == ip.Address })
	})
}

func (r *router) unableToMatch() error {
	return rest.Errorf(http.StatusInternalServerError, "UnableToMatchGateways",
		"Unable to match a requested gateway port to existing gateway ports for router %s", r.id)
}

func (r *router) inUseByFloatingIP(gateway *port) error {
	return rest.Errorf(http.StatusConflict, "RouterExternalGatewayInUseByFloatingIp", "Gateway cannot be updated for router %s, "+
		"since a gateway to external network %s is required by one or more floating IPs.", r.id, gateway.network.id)
}

func (s *Service) attachGateway(r *router, g Gateway) (*port, error) {
	p, err := s.createPort(PortSpec{NetworkID: g.NetworkID, DeviceID: r.id, DeviceOwner: gatewayOwner, FixedIPs: g.FixedIPs})
	if err != nil {
		return nil, err
	}
	r.gateways = append(r.gateways, p)
	r.revise()
	return p, nil
}

func (s *Service) detachGateway(r *router, p *port) {
	r.gateways = rest.Without(r.gateways, p)
	r.revise()
	s.deletePort(p)
}

func (s *Service) detachLaterGateways(r *router, chosen func(*port) bool) error {
	for _, p := range slices.Clone(r.gateways) {
		if p == r.first || !chosen(p) {
			continue
		}
		needed := s.floatingIPs.Where(func(f *floatingIP) bool { return f.router == r && f.port.network == p.network })
		hasTwin := slices.ContainsFunc(r.gateways, func(other *port) bool { return other != p && other.network == p.network })
		if len(needed) > 0 && !hasTwin {
			return r.inUseByFloatingIP(p)
		}
		if err := r.checkIfMatch(); err != nil {
			return err
		}
		s.detachGateway(r, p)
	}
	return nil
}
