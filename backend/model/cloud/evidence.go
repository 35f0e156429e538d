package cloud

import "ovnsight/backend/model/api"

// Deserted reports whether the listener and its pool are enabled, and neither side knows a member of the pool.
// Every connection to it is dropped.
func (l *Listener) Deserted() bool {
	pool := l.Pool
	return l.Enabled && pool != nil && pool.Enabled && len(pool.Members) == 0 && (pool.Asked == nil || len(pool.Asked.Members) == 0)
}

// ProbeUnbuilt reports whether the member has a usable mapping, and northd has made no probe of it.
func (m *Member) ProbeUnbuilt() bool {
	return m.Probe == ProbePending && m.Backend.ProbeRow == nil && !m.Mapping.Lost() && m.Pool.Protocol != api.SCTP // OVN never probes SCTP
}
