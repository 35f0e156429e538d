package cloud

import "time"

// Owner names the load balancer or router that an object belongs to, or else the object.
func (s *Snapshot) Owner(object Ref) Ref {
	if balancer := s.Balancer(object.Owner); balancer != nil {
		return balancer.Ref()
	}
	if router := s.Router(object.Owner); router != nil {
		return router.Ref()
	}
	return object
}

// Latest is the moment that database files show: that of the later one. It is zero for servers, and without dates.
func (s Sources) Latest() time.Time {
	if s.NB.AsOf.After(s.SB.AsOf) {
		return s.NB.AsOf
	}
	return s.SB.AsOf
}
