package cloud

import (
	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// Mends returns the writes that put all of a load balancer's mappings right.
func (s *Snapshot) Mends(id api.ID) []row.Write {
	var writes []row.Write
	if lb := s.Balancer(id); lb != nil {
		for _, r := range lb.Rows {
			if write, needed := r.Mend(func(*Mapping) bool { return true }); needed {
				writes = append(writes, write)
			}
		}
	}
	return writes
}
