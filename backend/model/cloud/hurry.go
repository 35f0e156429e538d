package cloud

import "ovnsight/backend/model/api"

// hurriedShare is how many other objects one snapshot derives again, for no change of their own, while some are hurried.
const hurriedShare = 32

// Hurry keeps snapshots quick until the function that it returns is called, because a mapping of one of these objects
// may have to be put back at any moment. They, and whatever has changed itself, are always up to date. News that
// concerns every object, such as a source's reconnection, reaches the others over several snapshots.
func (b *Builder) Hurry(ids ...api.ID) (end func()) {
	count := func(delta int) {
		for _, id := range ids {
			tally(b.hurried, id, delta)
		}
	}
	count(+1)
	return func() { count(-1) }
}

// Behind reports whether the last snapshot has left work for the next.
func (b *Builder) Behind() bool { return b.postponed > 0 }

// postpones reports whether a stirred object is left for a later snapshot, after so many of its kind.
func (b *Builder) postpones(n *node, derived int) bool {
	if len(b.hurried) == 0 || !n.sweptOnly || derived < hurriedShare || b.hurried[n.id] > 0 {
		return false
	}
	b.postponed++
	return true
}
