package tui

import (
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
)

const (
	// momentsKept bounds the moments that the console can open without a history.
	momentsKept = 32
	// A moment keeps alive its list of findings and their starts, and the objects that have changed since. On a large and busy cloud, that bounds them first.
	momentsBytes, objectBytes, findingBytes = 8 << 20, 10 << 10, 100
)

// moments is the cloud as the console has seen it, oldest first.
type moments []*timeline.Moment

// trimmed drops the oldest moments until the rest take little memory, compared with the present state.
func (m moments) trimmed(present *timeline.Moment) moments {
	first, cost := len(m), 0
	for later := present; first > 0 && len(m)-first < momentsKept; first-- {
		earlier := m[first-1]
		for range cloud.Changed(earlier.Snapshot.Balancers, later.Snapshot.Balancers) {
			cost += objectBytes
		}
		for range cloud.Changed(earlier.Snapshot.Routers, later.Snapshot.Routers) {
			cost += objectBytes
		}
		if earlier.Report != later.Report {
			cost += findingBytes * len(earlier.Report.Findings)
		}
		later = earlier
		if cost > momentsBytes {
			break
		}
	}
	return slices.Clone(m[first:])
}

// firstFrom returns the moment that first showed what happened at a time, or nil if that is no longer kept.
func (m moments) firstFrom(at time.Time) *timeline.Moment {
	const longestCheck = 2 * time.Second
	for _, moment := range m {
		if !moment.At.Before(at) && moment.At.Sub(at) < longestCheck {
			return moment
		}
	}
	return nil
}
