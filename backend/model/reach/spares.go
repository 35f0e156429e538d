package reach

import "sync"

// spares hands out values that last until the walk runs again. A cloud takes a million runs, and their garbage would
// cost as much as the walking.
type spares[T any] struct {
	values []*T
	taken  int
}

// take returns a value that may hold anything.
func (s *spares[T]) take() *T {
	if s.taken == len(s.values) {
		s.values = append(s.values, new(T))
	}
	s.taken++
	return s.values[s.taken-1]
}

// scratch is what a run needs only until its verdict has been read.
type scratch struct {
	flights    spares[flight]
	paths      spares[Path]
	visits     spares[visit]
	balancings spares[balancing]
	rules      []*Rule
	rewrites   spares[rewrite]
	// sets outlasts the question, since the next one is mostly about the same addresses.
	sets recentSets
}

func (s *scratch) rewind() {
	s.flights.taken, s.paths.taken, s.visits.taken, s.balancings.taken, s.rewrites.taken = 0, 0, 0, 0, 0
}

// launch copies a flight onto a path of its own.
func (s *scratch) launch(f *flight) *flight {
	branch, path := s.flights.take(), s.paths.take()
	*branch, *path = *f, Path{Forks: path.Forks[:0]}
	branch.path = path
	return branch
}

var idleWalks = sync.Pool{New: func() any { return new(walk) }}

// surveyor returns a walk that keeps no hops. Call rest when its audience is complete.
func surveyor(cloud Cloud) *walk {
	w, _ := idleWalks.Get().(*walk)
	w.cloud = cloud
	return w
}

func (w *walk) rest() {
	*w = walk{scratch: w.scratch, class: w.class}
	idleWalks.Put(w)
}
