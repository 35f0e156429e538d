package check

import (
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
)

// Silence accepts the findings of one rule, on one object or on all.
type Silence struct {
	Code Code `json:"code"`
	// Object is the id of an object, or of the load balancer or router that it belongs to. One from the configuration
	// file may be a name. It is empty for every object.
	Object string `json:"object"`
	// Name is what the object was called when it was silenced.
	Name   text.Name `json:"name,omitempty"`
	Reason text.Name `json:"reason"`
	// Mild is whether it ends where a finding turns critical.
	Mild bool `json:"mild,omitempty"`
	// Until is zero for a silence without an end.
	Until time.Time `json:"until,omitzero"`
	// By is who made it, or the line of the configuration file.
	By text.Name `json:"by"`
}

// Over reports whether the silence has ended.
func (s Silence) Over(now time.Time) bool { return !s.Until.IsZero() && !now.Before(s.Until) }

func (s Silence) covers(f *Finding, snapshot *cloud.Snapshot) bool {
	if s.Code != f.Code || s.Mild && f.Severity == Critical {
		return false
	}
	id, name := api.ID(s.Object), text.Name(s.Object)
	if s.Object == "" || id == f.Object.ID || id == f.Object.Owner {
		return true
	}
	return s.Name == "" && (name == f.Object.Name || name == snapshot.Owner(f.Object).Name)
}

// Silenced is a finding that a silence accepts.
type Silenced struct {
	*Finding
	Silence Silence
}

// Sift takes out of a snapshot's findings those that are silenced.
func Sift(findings []*Finding, snapshot *cloud.Snapshot, silences []Silence, now time.Time) (heard []*Finding, silenced []Silenced) {
	if len(silences) == 0 {
		return findings, nil
	}
	for _, finding := range findings {
		if at := slices.IndexFunc(silences, func(s Silence) bool { return !s.Over(now) && s.covers(finding, snapshot) }); at >= 0 {
			silenced = append(silenced, Silenced{finding, silences[at]})
		} else {
			heard = append(heard, finding)
		}
	}
	return heard, silenced
}

// Sifted returns the report with its silenced findings set apart.
func (r *Report) Sifted(snapshot *cloud.Snapshot, silences []Silence, now time.Time) *Report {
	sifted := *r
	sifted.Findings, sifted.Silenced = Sift(r.Findings, snapshot, silences, now)
	if len(sifted.Silenced) == 0 {
		return r
	}
	return &sifted
}
