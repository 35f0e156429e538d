package reach

import "sync"

// reusable hands out values that last until the walk runs again. A large cloud takes a million runs, and collecting
// their garbage would cost as much as the runs.
type reusable[T any] struct {
	values []*T
	taken  int
}

// take returns a value that has not been zeroed.
func (s *reusable[T]) take() *T {
	if s.taken == len(s.values) {
		s.values = append(s.values, new(T))
	}
	s.taken++
	return s.values[s.taken-1]
}

// scratch is what a run needs only until its verdict has been read.
type scratch struct {
	packets    reusable[packetState]
	paths      reusable[Path]
	visits     reusable[visit]
	balancings reusable[balancing]
	rules      []*Rule
	rewrites   reusable[rewrite]
	// sets outlasts the question, since the next one is mostly about the same addresses.
	sets recentSets
}

func (s *scratch) reset() {
	s.packets.taken, s.paths.taken, s.visits.taken, s.balancings.taken, s.rewrites.taken = 0, 0, 0, 0, 0
}

// branchOff copies a packet onto a path of its own.
func (s *scratch) branchOff(pkt *packetState) *packetState {
	branch, path := s.packets.take(), s.paths.take()
	*branch, *path = *pkt, Path{Forks: path.Forks[:0]}
	branch.path = path
	return branch
}

var idleWalks = sync.Pool{New: func() any { return new(walk) }}

// pooledWalk returns a walk that keeps no hops. Call release once its answer is complete.
func pooledWalk(cloud Cloud) *walk {
	w, _ := idleWalks.Get().(*walk)
	w.cloud = cloud
	return w
}

func (w *walk) release() {
	*w = walk{scratch: w.scratch, class: w.class}
	idleWalks.Put(w)
}
