package check

import (
	"slices"

	"ovnsight/backend/model/api"
)

// links says, across objects, which suspect is the cause of which.
type links struct {
	causes   map[causeKey]*suspect
	blames   blames[*suspect]
	standIns map[stop]*suspect
}

// link also returns the findings on objects that stop services and have no finding of their own.
func link(ordered, wide []*suspect) (l links, standIns []*suspect) {
	l.causes = map[causeKey]*suspect{}
	for _, cause := range wide {
		for _, key := range cause.causes {
			l.causes[key] = cause
		}
	}
	for _, list := range [...][]*suspect{ordered, wide} {
		for _, s := range list {
			l.blames.add(s, s.blames)
			for _, hidden := range s.hidden {
				l.blames.add(s, hidden.blames)
			}
		}
	}
	owners := map[stop]api.ID{}
	l.standIns = map[stop]*suspect{}
	for _, s := range ordered {
		if s.culprit == nil || l.causeOf(s) != nil {
			continue
		}
		at := s.endings[0].stop
		if first, met := owners[at]; s.culprit.always || met && first != s.Object.Owner {
			l.standIns[at] = s.sumUpStopped()
			standIns = append(standIns, l.standIns[at])
		}
		owners[at] = s.Object.Owner
	}
	return l, standIns
}

func (l links) causeOf(s *suspect) *suspect {
	if s.ofCloud {
		return nil
	}
	if i := slices.IndexFunc(s.follows, func(key causeKey) bool { return l.causes[key] != nil }); i >= 0 {
		return l.causes[s.follows[i]]
	}
	if cause := l.blames.find(s.endings, s); cause != nil || s.culprit == nil {
		return cause
	}
	return l.standIns[s.endings[0].stop]
}

// rootOf returns the first cause of a suspect, or nil if it is one. Of suspects that blame each other, each is.
func (l links) rootOf(s *suspect) (root *suspect) {
	const longestChain = 8
	for range longestChain {
		cause := l.causeOf(s)
		if cause == nil {
			return root
		}
		root, s = cause, cause
	}
	return nil
}
