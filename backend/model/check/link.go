package check

import (
	"slices"
	"sort"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/deps"
)

// links says, across objects, which suspect is the cause of which.
type links struct {
	causes map[causeKey]*suspect
	// blames lists the holders at each site in the order of the report, with those of the whole cloud last.
	blames   blames[*suspect]
	standIns map[stop]*suspect
}

// allBlames yields the suspect's blames, and those of the suspects that it hides.
func (s *suspect) allBlames(yield func(*blame) bool) {
	lists := [][]blame{s.blames}
	for _, hidden := range s.hidden {
		lists = append(lists, hidden.blames)
	}
	for _, list := range lists {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

func (l *links) note(s *suspect) {
	if l.blames == nil {
		l.blames = blames[*suspect]{}
	}
	for b := range s.allBlames {
		list := l.blames[b.site]
		place := sort.Search(len(list), func(i int) bool {
			other := list[i].holder
			return !s.ofCloud && (other.ofCloud || worstFirst(&s.Finding, &other.Finding) < 0)
		})
		l.blames[b.site] = slices.Insert(list, place, blameOf[*suspect]{b, s})
	}
}

func (l *links) forget(s *suspect) {
	for b := range s.allBlames {
		deps.Unlist(l.blames, b.site, blameOf[*suspect]{b, s})
	}
}

// noteCauses takes the suspects of the whole cloud, and reports whether they cause anything new.
func (l *links) noteCauses(wide []*suspect) (news bool) {
	earlier := l.causes
	l.causes = map[causeKey]*suspect{}
	for _, cause := range wide {
		for _, key := range cause.causes {
			l.causes[key], news = cause, news || earlier[key] == nil
		}
	}
	return news
}

// link returns the first cause of each suspect, or nil if it is one. It also returns the findings on objects that stop
// services and have no finding of their own.
func (l *links) link(ordered []*suspect) (causes, standIns []*suspect) {
	owners := map[stop]api.ID{}
	causes, l.standIns = make([]*suspect, len(ordered)), map[stop]*suspect{}
	for i, s := range ordered {
		causes[i] = l.causeOf(s)
		if s.culprit == nil || causes[i] != nil {
			continue
		}
		at := s.endings[0].stop
		if first, met := owners[at]; s.culprit.always || met && first != s.Object.Owner {
			l.standIns[at] = s.sumUpStopped()
			standIns = append(standIns, l.standIns[at])
		}
		owners[at] = s.Object.Owner
	}
	for i, s := range ordered {
		if causes[i] == nil && s.culprit != nil {
			causes[i] = l.standIns[s.endings[0].stop]
		}
		if causes[i] != nil {
			causes[i] = l.rootOf(causes[i])
		}
	}
	return causes, standIns
}

func (l *links) causeOf(s *suspect) *suspect {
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

// rootOf follows a cause back to the first. It returns nil among suspects that blame each other.
func (l *links) rootOf(cause *suspect) *suspect {
	const longestChain = 7
	for range longestChain {
		earlier := l.causeOf(cause)
		if earlier == nil {
			return cause
		}
		cause = earlier
	}
	return nil
}
