package history

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/ovn"
)

// A server dates its transactions by the time of day, which may be set back. As in a recording, the later dates are
// taken to be right, and the earlier ones are moved.

const (
	// smallestStep is the least that counts as a step back, in milliseconds. Members of a cluster differ by less.
	smallestStep = 1000
	// shortestPause is what is left of a pause that takes up a step, in milliseconds.
	shortestPause = 10_000
)

// fileDates holds a file's dates, as written and as they are told. It is nil if the clock was never set back.
type fileDates struct {
	written, told []int64
	// next is the place of the first that has not been read.
	next int
}

func stepsIn(dates []int64) (places []int) {
	for i := 1; i < len(dates); i++ {
		if dates[i-1]-dates[i] > smallestStep {
			places = append(places, i)
		}
	}
	return places
}

// readFileDates gives both files the same steps if they have as many, since they are then of one host.
func readFileDates(paths [sources]string) (dates [sources]*fileDates) {
	var written [sources][]int64
	var steps [sources][]int
	for database, path := range paths {
		written[database] = ovn.FileDates(path)
		steps[database] = stepsIn(written[database])
	}
	for database, own := range written {
		if len(steps[database]) == 0 {
			continue
		}
		told, back := slices.Clone(own), int64(0)
		for i := len(own) - 1; i > 0; i-- {
			if step, found := slices.BinarySearch(steps[database], i); found {
				before, after := own[i-1], own[i]
				if other := 1 - database; len(steps[other]) == len(steps[database]) {
					before, after = max(before, written[other][steps[other][step]-1]), min(after, written[other][steps[other][step]])
				}
				back += before - after + unknownPause.Milliseconds()
			} else if own[i]-own[i-1] > back+shortestPause {
				back = 0 // the clock may have been set forward here
			}
			told[i-1] -= back
		}
		dates[database] = &fileDates{written: own, told: told}
	}
	return dates
}

// tell takes the written dates in order. step says in words that the clock was set back just before this one.
func (d *fileDates) tell(written time.Time) (at time.Time, step string) {
	place := slices.Index(d.written[d.next:], written.UnixMilli())
	if place < 0 {
		return time.Time{}, ""
	}
	place += d.next
	if place > d.next && d.written[d.next]-d.written[place] > smallestStep {
		moved := time.Duration(d.written[d.next]-d.told[d.next]) * time.Millisecond
		step = fmt.Sprintf("the server's clock was set back here, so what came before is dated about %v earlier than in its file", moved.Round(time.Second))
	}
	d.next = place
	return time.UnixMilli(d.told[place]), step
}
