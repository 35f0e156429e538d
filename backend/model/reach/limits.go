package reach

import "fmt"

// The limits, which docs/reference/coverage.md states. Past one, the answer is unknown, with the reason TooLarge.
const (
	// mostRows bounds the rules of a port, and the routes and the policies of a router, in a question about sets of
	// addresses. A trace reads each row once, and needs no limit.
	mostRows = 20_000
	// mostRouters is the TTL that Linux gives a packet.
	mostRouters = 64
	// mostForks bounds the ways of one connection, after those that meet again have been merged.
	mostForks = 20_000
	// mostWork bounds one question, where sizes that are each below their limit multiply. It counts tests of a match.
	mostWork = 20_000_000
	// wayWork is about what following one way costs, in tests.
	wayWork = 40
)

// pastRowLimit returns the cause for an object that has too many rows of a kind, or nil.
func (w *walk) pastRowLimit(object Ref, count int, rows string) *Cause {
	if count <= mostRows || w.recording {
		return nil
	}
	return &Cause{Reason: TooLarge, Object: object, Detail: fmt.Sprintf("it has %d %s, and the limit is %d", count, rows, mostRows)}
}

// spend counts work that an object causes, and reports whether the walk may go on.
func (w *walk) spend(work int, object Ref) bool {
	w.work += work
	if w.work > mostWork && w.gaveUp == nil {
		w.gaveUp = &Cause{Reason: TooLarge, Object: object, Detail: "together, the rules, routes and members on its paths are past the limit"}
	}
	return w.gaveUp == nil
}

// mayFork counts a fork at an object, and reports whether the walk may follow it.
func (w *walk) mayFork(object Ref) bool {
	w.forks++
	if w.forks > mostForks && w.gaveUp == nil {
		w.gaveUp = &Cause{Reason: TooLarge, Object: object, Detail: fmt.Sprintf("the path forks into more than %d branches", mostForks)}
	}
	return w.spend(wayWork, object)
}
