package cloud

import (
	"slices"
	"time"
)

// Recall gives the BFD sessions what an earlier watcher saw of them, up to the time when it stopped.
func (b *Builder) Recall(past *Snapshot, until time.Time) {
	for session := range past.Sessions() {
		for _, t := range b.tracks.byPort[string(session.Port)] {
			if t.peer == string(session.Name) && len(t.history) > 0 {
				t.recall(session, until)
				b.touch(about(aboutHosting, t.port))
				b.changed = true
			}
		}
	}
}

func (t *track) recall(past *Session, until time.Time) {
	first := t.history[0]
	earlier := slices.DeleteFunc(slices.Clone(past.History), func(spell Spell) bool { return !spell.From.Before(first.From) })
	if len(earlier) == 0 {
		return
	}
	t.flaps += past.Flaps - past.FlapsSince(first.From)
	switch {
	case until.Before(first.From):
		earlier = append(earlier, Spell{State: SessionStale, From: until}, first)
	case earlier[len(earlier)-1].State != first.State:
		earlier = append(earlier, first)
	}
	t.history = append(earlier, t.history[1:]...)
}
