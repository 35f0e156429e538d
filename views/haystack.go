package views

import (
	"iter"
	"slices"
	"strings"
)

// haystack holds the words of every place in one string, which is many times faster to search than each by itself.
type haystack struct {
	text strings.Builder
	ends []int
	// first is the number of its first place.
	first int
}

// fence stands before and after each word. Cleaned text never holds it.
const fence = "\n"

func (h *haystack) add(words ...string) {
	h.text.WriteString(fence + strings.Join(words, fence) + fence)
	h.ends = append(h.ends, h.text.Len())
}

// holding yields the places whose words hold the needle.
func (h *haystack) holding(needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		all := h.text.String()
		for from := 0; from < len(all); {
			at := strings.Index(all[from:], needle)
			if at < 0 {
				return
			}
			place, _ := slices.BinarySearch(h.ends, from+at+1)
			if !yield(h.first + place) {
				return
			}
			from = h.ends[place]
		}
	}
}

// narrowedTo is holding, for needles that contain the query. A rare query costs one pass, however many needles follow.
func (h *haystack) narrowedTo(query string) func(needle string) iter.Seq[int] {
	const few = 1000
	var places []int
	for place := range h.holding(query) {
		places = append(places, place)
		if len(places) > few {
			return h.holding
		}
	}
	return func(needle string) iter.Seq[int] {
		return slices.Values(slices.DeleteFunc(slices.Clone(places), func(place int) bool { return !strings.Contains(h.words(place), needle) }))
	}
}

func (h *haystack) words(place int) string {
	from := 0
	place -= h.first
	if place > 0 {
		from = h.ends[place-1]
	}
	return h.text.String()[from:h.ends[place]]
}
