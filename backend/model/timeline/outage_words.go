package timeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

func (l Loss) words() string {
	return map[Loss]string{LossAll: "down", LossSome: "degraded", LossBrief: "failed over"}[l]
}

// Worst is the most that any service lost.
func (o *Outage) Worst() Loss { return o.Hits[0].Loss }

// HitLines words what was hit, worst first, in a line for each object and loss: "shop TCP 80, TCP 443 degraded".
func (o *Outage) HitLines() (lines []string) {
	const mostServices = 3
	for hits := o.Hits; len(hits) > 0; {
		first := hits[0]
		count := slices.IndexFunc(hits, func(hit Hit) bool { return hit.Object.ID != first.Object.ID || hit.Loss != first.Loss })
		if count < 0 {
			count = len(hits)
		}
		var services []string
		for _, hit := range hits[:count] {
			if hit.Service != "" {
				services = append(services, hit.Service)
			}
		}
		if len(services) > mostServices {
			services = []string{services[0], fmt.Sprint(len(services)-1, " more")}
		}
		line := first.Object.Name.String()
		if len(services) > 0 {
			line += " " + strings.Join(services, ", ") + " " + first.Loss.words()
		}
		lines, hits = append(lines, line), hits[count:]
	}
	return lines
}

// Few joins the first items of a list, and counts the others.
func Few[T ~string](items []T, most int) string {
	var words []string
	for _, item := range items[:min(len(items), most)] {
		words = append(words, text.Clean(string(item)))
	}
	if len(items) > most {
		words = append(words, fmt.Sprint("and ", len(items)-most, " more"))
	}
	return strings.Join(words, "; ")
}

// Why is the cause, with its object unless only that was hit, and how often it came back.
func (o *Outage) Why() string {
	words, name := o.Cause, o.Object.Name.String()
	if o.Object.Kind == cloud.KindSecurityGroup && !strings.HasPrefix(name, "group ") {
		name = "group " + name
	}
	onlyHit := !slices.ContainsFunc(o.Hits, func(hit Hit) bool { return hit.Object.ID != o.Object.ID })
	if !onlyHit && !mentions(words, name) && o.Object.Kind != cloud.KindCloud {
		words = name + ": " + words
	}
	if o.Times > 1 {
		words += fmt.Sprintf(" (%d times)", o.Times)
	}
	return words
}

// Words writes a start or an end with some way to write a time. It is empty for an end that has not come.
func (b Bound) Words(write func(time.Time) string) string {
	switch {
	case b.At.IsZero():
		return ""
	case b.Earlier:
		return "before " + write(b.At)
	case !b.After.IsZero():
		return "unknown, by " + write(b.At)
	}
	return write(b.At)
}

// EndWords is End.Words, or why there is no end.
func (o *Outage) EndWords(write func(time.Time) string) string {
	switch {
	case o.Ongoing:
		return "ongoing"
	case o.End.At.IsZero():
		return "unknown"
	}
	return o.End.Words(write)
}

// Length is how long it lasted, or has until a time. It is empty where a gap hides that.
func (o *Outage) Length(until time.Time) string {
	end, least := o.End.At, ""
	switch {
	case !o.Start.After.IsZero() || !o.End.After.IsZero() || end.IsZero() && !o.Ongoing:
		return ""
	case o.Ongoing:
		end, least = until, ">"
	case o.Start.Earlier:
		least = ">"
	}
	if length := end.Sub(o.Start.At); length >= time.Hour {
		return least + strings.TrimSuffix(length.Truncate(time.Minute).String(), "0s")
	}
	return least + lasted(end.Sub(o.Start.At))
}

// Words says when the history knows nothing.
func (g Gap) Words(write func(time.Time) string) string {
	switch {
	case g.From.IsZero():
		return "until " + write(g.Until)
	case g.Until.IsZero():
		return "from " + write(g.From) + " on"
	}
	return "from " + write(g.From) + " to " + write(g.Until)
}
