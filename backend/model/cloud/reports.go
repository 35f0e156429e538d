package cloud

import (
	"cmp"
	"slices"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/text"
)

// HostReport returns what a chassis's host said. It is nil if the host was not asked; use it only if it has Answered.
func (s *Snapshot) HostReport(chassis text.Name) *host.Report { return s.Reports.Get(chassis) }

// HostReport is the snapshot's. A path is followed again only when the report is no longer Like this one, so it must
// rest on nothing that Like leaves out.
func (v *View) HostReport(chassis text.Name) *host.Report {
	v.reads.Add(keyReport.Of(chassis))
	return v.cloud.HostReport(chassis)
}

// HostsAsked returns how many hosts have answered, and in order, the reports of those that were asked and have not.
func (s *Snapshot) HostsAsked() (answered int, unknown []*host.Report) {
	for _, chassis := range s.Hosts {
		if report := s.HostReport(chassis.Name); report.Answered() {
			answered++
		} else if report != nil {
			unknown = append(unknown, report)
		}
	}
	return answered, unknown
}

// AllChassis names every chassis.
func (s *Snapshot) AllChassis() []text.Name { return namesOf(s.Hosts) }

// GatewayChassis names the chassis that offer to host gateways, or that a list names.
func (s *Snapshot) GatewayChassis() []text.Name { return namesOf(s.Chassis) }

func namesOf(list []*Chassis) []text.Name {
	names := make([]text.Name, len(list))
	for i, chassis := range list {
		names[i] = chassis.Name
	}
	return names
}

// ChassisUnder names the chassis that some objects depend on, standbys included: for a router, those of its gateways
// and of its floating IPs' ports; for a load balancer, those of its backends and of its routers' gateways.
func (s *Snapshot) ChassisUnder(objects ...Ref) []text.Name {
	var names []text.Name
	view := s.View()
	addPort := func(port api.ID) { names = append(names, view.Host(port).Chassis) }
	addGateways := func(router *Router) {
		names = append(names, router.Pinned)
		for _, gateway := range router.Gateways {
			names = append(names, gateway.Active)
			for _, rank := range gateway.Ranks {
				names = append(names, rank.Chassis)
			}
		}
	}
	for _, object := range objects {
		owner := cmp.Or(object.Owner, object.ID)
		switch lb, router := s.Balancer(owner), s.Router(owner); {
		case object.Kind == KindChassis:
			names = append(names, text.Names(strings.Split(string(object.ID), "\n"))...)
		case object.Kind == KindPort:
			addPort(object.ID)
		case router != nil:
			addGateways(router)
			for _, floating := range router.FloatingIPs {
				addPort(floating.Port)
			}
		case lb != nil:
			for _, r := range lb.Rows {
				for _, frontend := range r.Frontends {
					for _, backend := range frontend.Backends {
						addPort(backend.Port)
					}
				}
				for _, id := range r.Routers {
					addGateways(cmp.Or(s.Router(id), &Router{}))
				}
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name text.Name) bool { return name == "" })
}

// HostRecord is a report as a recording keeps it. Its two large parts are left out while they stay the same.
type HostRecord struct {
	Report     *host.Report `json:"report"`
	SameSwitch bool         `json:"same_switch,omitempty"`
	SameBFD    bool         `json:"same_bfd,omitempty"`
}

// After returns the whole report, given the one that was recorded before it. It is nil if that is needed and lacking.
func (r HostRecord) After(earlier *host.Report) *host.Report {
	if r.Report == nil || !r.SameSwitch && !r.SameBFD {
		return r.Report
	}
	if !earlier.Answered() {
		return nil
	}
	whole := *r.Report
	if r.SameSwitch {
		whole.Switch = earlier.Switch
	}
	if r.SameBFD {
		whole.BFD = earlier.BFD
	}
	return &whole
}

func reportsSince(earlier, records map[text.Name]HostRecord) map[text.Name]HostRecord {
	news := map[text.Name]HostRecord{}
	for name, record := range records {
		was, is := earlier[name].Report, *record.Report
		if is.Repeats(was) {
			continue
		}
		record = HostRecord{Report: &is}
		if was.Answered() && is.Answered() {
			record.SameSwitch, record.SameBFD = is.Switch == was.Switch, is.BFD.Like(was.BFD)
		}
		if record.SameSwitch {
			is.Switch = nil
		}
		if record.SameBFD {
			is.BFD = host.BFD{}
		}
		news[name] = record
	}
	return news
}

// HostsRef stands for several chassis where one object is asked for, as what a screen shows.
func HostsRef(names ...text.Name) Ref {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = string(name)
	}
	return Ref{Kind: KindChassis, ID: api.ID(strings.Join(words, "\n"))}
}
