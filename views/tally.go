package views

import (
	"fmt"
	"iter"

	"ovnsight/backend/model/cloud"
	"ovnsight/views/widget"
)

// degree is a state that indexes its looks, the worst first.
type degree interface {
	~uint8
	fmt.Stringer
}

// counts holds how many objects are in each state.
type counts[D degree] [256]int

func (c *counts[D]) line(looks []look) widget.Line {
	var parts []widget.Line
	for i, look := range looks {
		if c[i] > 0 {
			parts = append(parts, look.say(fmt.Sprintf("%d %s", c[i], D(i))))
		}
	}
	return widget.Join("  ", parts...)
}

// tally counts objects by state.
func tally[T any, D degree](items iter.Seq[T], looks []look, state func(T) D) widget.Line {
	var c counts[D]
	for item := range items {
		c[state(item)]++
	}
	return c.line(looks)
}

// replace brings a list and its counts up to date, at a cost that does not grow with the rows that stay.
func replace[Row comparable, D degree](list *widget.List[Row], c *counts[D], gone, come []Row, state func(Row) D) {
	for _, row := range gone {
		c[state(row)]--
	}
	for _, row := range come {
		c[state(row)]++
	}
	list.Replace(gone, come)
}

// goneAndCome lists the objects that only the first, and only the second, of two states' lists has.
func goneAndCome[T cloud.Identified](before, after []T) (gone, come []T) {
	var none T
	for was, is := range cloud.Changed(before, after) {
		if was != none {
			gone = append(gone, was)
		}
		if is != none {
			come = append(come, is)
		}
	}
	return gone, come
}
