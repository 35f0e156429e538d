package cloud

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// Candidate is something that an operator's word may name.
type Candidate[T any] struct {
	Value T
	ID    api.ID
	// Names holds its name, and any other words that it goes by, such as its addresses.
	Names []text.Name
	// Where tells it from namesakes: "project demo".
	Where string
}

// NotFoundError reports a word that names nothing.
type NotFoundError struct {
	Noun, Word string
	Known      []text.Name
}

func (e *NotFoundError) Error() string {
	message := fmt.Sprintf("no %s matches %q", e.Noun, e.Word)
	if len(e.Known) == 0 {
		return message + ", and none is known"
	}
	return message + "; give a name, an id or the start of one (known: " + text.List(e.Known) + ")"
}

// Pick returns what word names: an id, else a name, else the start of an id. An ambiguous word lists the candidates.
func Pick[T any](noun, word string, candidates []Candidate[T]) (T, error) {
	found, err := Match(noun, word, candidates)
	return found.Value, err
}

// Match is Pick, and returns the whole candidate.
func Match[T any](noun, word string, candidates []Candidate[T]) (none Candidate[T], _ error) {
	const shortestPrefix = 2
	for _, matches := range []func(Candidate[T]) bool{
		func(c Candidate[T]) bool { return string(c.ID) == word },
		func(c Candidate[T]) bool { return slices.Contains(c.Names, text.Name(word)) },
		func(c Candidate[T]) bool { return len(word) >= shortestPrefix && strings.HasPrefix(string(c.ID), word) },
	} {
		var found []string
		var value Candidate[T]
		for _, candidate := range candidates {
			if word != "" && matches(candidate) {
				value, found = candidate, append(found, candidate.describe())
			}
		}
		if len(found) == 1 {
			return value, nil
		}
		if len(found) > 1 {
			return none, fmt.Errorf("%q matches %s: %s; give the id, or the start of it", word, text.Count(len(found), noun), text.List(found))
		}
	}
	missing := &NotFoundError{Noun: noun, Word: word}
	for _, candidate := range candidates {
		if len(candidate.Names) > 0 && candidate.Names[0] != "" {
			missing.Known = append(missing.Known, candidate.Names[0])
		}
	}
	slices.Sort(missing.Known)
	missing.Known = slices.Compact(missing.Known)
	return none, missing
}

func (c Candidate[T]) describe() string {
	about := slices.DeleteFunc([]string{text.List(c.Names[:min(1, len(c.Names))]), c.Where}, func(s string) bool { return s == "" })
	return fmt.Sprintf("%s (%s)", c.ID, strings.Join(about, ", "))
}

func (s *Common) where() string {
	if s.ProjectName == "" {
		return ""
	}
	return "project " + s.ProjectName.String()
}

// Endpoint reads ADDRESS, [ADDRESS] or ADDRESS:PORT. Without a port, that is 0. For any other word the result is not valid.
func Endpoint(word string) netip.AddrPort {
	if endpoint, err := netip.ParseAddrPort(word); err == nil && endpoint.Port() != 0 {
		return endpoint
	}
	address, _ := netip.ParseAddr(strings.Trim(word, "[]"))
	return netip.AddrPortFrom(address, 0)
}

// At reports whether the load balancer has an endpoint's address and, if it names a port, listens on that.
func (b *Balancer) At(endpoint netip.AddrPort) bool {
	if !endpoint.IsValid() || !slices.ContainsFunc(b.VIPs, func(vip VIP) bool { return vip.Address == endpoint.Addr() }) {
		return false
	}
	return endpoint.Port() == 0 || slices.ContainsFunc(b.Listeners, func(l *Listener) bool { return l.Port == endpoint.Port() }) ||
		slices.ContainsFunc(b.Rows, func(r *Row) bool {
			return slices.ContainsFunc(r.Frontends, func(f *Frontend) bool { return f.VIP == endpoint })
		})
}

// ExplainPort replaces the error that ADDRESS:PORT names nothing, where a load balancer has the address.
func (s *Snapshot) ExplainPort(word string, err error) error {
	endpoint := Endpoint(word)
	atAddress := func(b *Balancer) bool { return b.At(netip.AddrPortFrom(endpoint.Addr(), 0)) }
	if !IsMissing(err) || !slices.ContainsFunc(s.Balancers, atAddress) {
		return err
	}
	return fmt.Errorf("no load balancer at %s listens on port %d; to see its listeners, run: ovnsight show lb %[1]s", endpoint.Addr(), endpoint.Port())
}

// FindBalancer resolves a load balancer's name, VIP, VIP:PORT or id.
func (s *Snapshot) FindBalancer(word string) (*Balancer, error) {
	if balancer := s.Balancer(api.ID(word)); balancer != nil {
		return balancer, nil
	}
	candidates, endpoint := make([]Candidate[*Balancer], len(s.Balancers)), Endpoint(word)
	for i, balancer := range s.Balancers {
		names := []text.Name{balancer.Name}
		if balancer.At(endpoint) {
			names = append(names, text.Name(word))
		}
		candidates[i] = Candidate[*Balancer]{balancer, balancer.ID, names, balancer.where()}
	}
	balancer, err := Pick("load balancer", word, candidates)
	return balancer, s.ExplainPort(word, err)
}

// FindRouter resolves a router's name or id.
func (s *Snapshot) FindRouter(word string) (*Router, error) {
	if router := s.Router(api.ID(word)); router != nil {
		return router, nil
	}
	candidates := make([]Candidate[*Router], len(s.Routers))
	for i, router := range s.Routers {
		candidates[i] = Candidate[*Router]{router, router.ID, []text.Name{router.Name}, router.where()}
	}
	return Pick("router", word, candidates)
}

// Names lists the words that a chassis goes by.
func (c *Chassis) Names() []text.Name {
	short, _, _ := strings.Cut(string(c.Hostname), ".")
	return []text.Name{c.Name, c.Hostname, text.Name(short)}
}

// FindChassis resolves a chassis's name or host name.
func (s *Snapshot) FindChassis(word string) (*Chassis, error) {
	chassis, err := findChassis(s.Chassis, word)
	if host, _ := s.FindHost(word); IsMissing(err) && host != nil {
		return nil, fmt.Errorf("%s is a compute host, and has no gateways; to prepare it for maintenance, run: %s", host.Name,
			text.Command("ovnsight", "chassis", "take-out", string(host.Name)))
	}
	return chassis, err
}

// FindHost is FindChassis for every chassis, compute nodes included.
func (s *Snapshot) FindHost(word string) (*Chassis, error) { return findChassis(s.Hosts, word) }

func findChassis(all []*Chassis, word string) (*Chassis, error) {
	candidates := make([]Candidate[*Chassis], len(all))
	for i, chassis := range all {
		candidates[i] = Candidate[*Chassis]{chassis, api.ID(chassis.Name), chassis.Names(), ""}
	}
	return Pick("chassis", word, candidates)
}

// FindGateway resolves a gateway's network, address or port id.
func (r *Router) FindGateway(word string) (*Gateway, error) {
	candidates := make([]Candidate[*Gateway], len(r.Gateways))
	for i, gateway := range r.Gateways {
		names := []text.Name{gateway.Name, text.Name(gateway.Network)}
		for _, prefix := range gateway.Addresses {
			names = append(names, text.Name(prefix.Addr().String()))
		}
		candidates[i] = Candidate[*Gateway]{gateway, gateway.ID, names, gateway.Address().String()}
	}
	return Pick("gateway", word, candidates)
}

// FindNetwork resolves a network's name or id.
func (d *Directory) FindNetwork(word string) (api.Network, error) {
	candidates := make([]Candidate[api.Network], len(d.Networks))
	for i, network := range d.Networks {
		candidates[i] = Candidate[api.Network]{network, network.ID, []text.Name{network.Name}, "project " + d.ProjectName(network.Project).String()}
	}
	return Pick("network", word, candidates)
}

// FindSubnet resolves a subnet's name, CIDR or id. A network, if given, narrows the search.
func (d *Directory) FindSubnet(word string, network api.ID) (api.Subnet, error) {
	var candidates []Candidate[api.Subnet]
	for _, subnet := range d.Subnets {
		if network == "" || subnet.Network == network {
			names := []text.Name{subnet.Name, text.Name(subnet.CIDR.String())}
			candidates = append(candidates, Candidate[api.Subnet]{subnet, subnet.ID, names, "project " + d.ProjectName(subnet.Project).String()})
		}
	}
	return Pick("subnet", word, candidates)
}

// FindProject resolves a project's name or id.
func (d *Directory) FindProject(word string) (api.Project, error) {
	candidates := make([]Candidate[api.Project], len(d.Projects))
	for i, project := range d.Projects {
		candidates[i] = Candidate[api.Project]{project, project.ID, []text.Name{project.Name}, ""}
	}
	return Pick("project", word, candidates)
}

// IsMissing reports whether an error says that a word names nothing.
func IsMissing(err error) bool {
	var missing *NotFoundError
	return errors.As(err, &missing)
}
