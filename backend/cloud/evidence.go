package cloud

import "slices"

// Deserted reports whether the listener and its pool are enabled, and the pool has no member that is.
// Every connection to it is dropped.
func (l *Listener) Deserted() bool {
	return l.Enabled && l.Pool != nil && l.Pool.Enabled && !slices.ContainsFunc(l.Pool.Members, func(m *Member) bool { return m.Enabled != No })
}

// ProbeUnbuilt reports whether the member has a usable mapping, and northd has made no probe of it.
func (m *Member) ProbeUnbuilt() bool { return m.Probe == ProbePending && m.Backend.ProbeRow == nil }
