package plan

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ovnsight/backend/model/cloud"
)

// Outcome is how far a plan got.
type Outcome string

// The outcomes.
const (
	Running    Outcome = "running"
	Done       Outcome = "done"       // the API and OVN both show the end state
	Unverified Outcome = "unverified" // it is as asked, but OVN could not be consulted, or nothing proves a move
	Differs    Outcome = "differs"    // every step ran, but the cloud is not as asked
	Failed     Outcome = "failed"     // a step failed; earlier ones stand
	Refused    Outcome = "refused"    // nothing was sent
	Unfinished Outcome = "unfinished" // its process ended first
	Recovered  Outcome = "recovered"  // it was unfinished, and a later plan has dealt with it
)

// StepState is how far a step got.
type StepState string

// The states of a step.
const (
	StepWaiting StepState = "not run"
	StepRunning StepState = "running"
	StepDone    StepState = "done"
	StepSkipped StepState = "not needed"
	StepFailed  StepState = "failed"
	StepUnknown StepState = "unknown" // it was sent, and nothing shows whether it worked
)

// StepRecord says how one step went.
type StepRecord struct {
	Text      string    `json:"text"`
	State     StepState `json:"state"`
	RequestID string    `json:"request_id,omitempty"`
	// Detail is what it is waiting for, or why it failed.
	Detail string `json:"detail,omitempty"`
}

// Record says how an applied plan went: its progress while it runs, and its entry in the journal.
type Record struct {
	ID       string       `json:"id"`
	Started  time.Time    `json:"started"`
	Ended    time.Time    `json:"ended,omitzero"`
	User     string       `json:"user"`
	APIUser  string       `json:"api_user,omitempty"`
	Cloud    CloudID      `json:"cloud"`
	Title    string       `json:"title"`
	Requests []Request    `json:"requests"`
	Subjects []cloud.Ref  `json:"subjects,omitempty"`
	Before   []string     `json:"before"`
	After    []string     `json:"after"`
	Steps    []StepRecord `json:"steps"`
	// Kept lists the mappings that were put back while it ran.
	Kept []string `json:"kept,omitempty"`
	// Warnings are worth telling whatever the outcome: a wait that ran out, a journal that could not be written.
	Warnings []string `json:"warnings,omitempty"`
	Outcome  Outcome  `json:"outcome"`
	// Problem says what stopped it, and Differences how the cloud then differed from the end state.
	Problem     string    `json:"problem,omitempty"`
	Differences []string  `json:"differences,omitempty"`
	Undo        []Request `json:"undo,omitempty"`
	NoUndo      string    `json:"no_undo,omitempty"`
	Resume      []Request `json:"resume,omitempty"`
	// Undoes is the id of the record that it takes back, if any.
	Undoes string `json:"undoes,omitempty"`
	// Stop says whether the hosts that it has emptied could be stopped when it ended.
	Stop *StopVerdict `json:"stop,omitempty"`
	// Made lists the objects that it created, in order, once it has ended.
	Made []cloud.Ref `json:"made,omitempty"`
	// Unsaved is whether the journal lacks this state of it, so that no command could undo or resume it.
	Unsaved bool `json:"unsaved,omitempty"`
}

// CloudID tells one cloud's records from another's.
type CloudID struct {
	Name    string `json:"name"`
	AuthURL string `json:"auth_url,omitempty"`
	Region  string `json:"region,omitempty"`
	cloud.Identity
}

// Same reports whether both name one cloud.
func (c CloudID) Same(other CloudID) bool {
	sameAPI := c.AuthURL != "" && c.AuthURL == other.AuthURL && c.Region == other.Region
	switch {
	case c.NB == "" || other.NB == "":
		return sameAPI
	case c.NB == other.NB:
		return true
	case c.Mark == "" || other.Mark == "":
		// Not every record has a mark. Keystone's address alone could be a tunnel's, and so several clouds'.
		return sameAPI && c.Name == other.Name
	}
	// A backup that was restored under another OpenStack is a copy, and so another cloud.
	return c.Mark == other.Mark && (sameAPI || c.AuthURL == "" || other.AuthURL == "")
}

// Succeeded reports whether the plan reached its end state, as far as could be seen.
func (r Record) Succeeded() bool { return r.Outcome == Done || r.Outcome == Unverified }

// Resumable reports whether the plan began, and stopped short of its end state.
func (r Record) Resumable() bool {
	return r.Outcome == Unfinished || r.Outcome == Failed || r.Outcome == Differs
}

// ErrNoEdit reports that there is no record to choose.
var ErrNoEdit = errors.New("there is no edit")

// ToUndo returns the record that an undo means if it names none. records has the newest first.
//
// It never is an undo, whose inverse would make the edit again, nor an earlier edit than the one that was just undone:
// a script that repeats its command would take back one edit after another.
func ToUndo(records []Record) (Record, error) {
	at := slices.IndexFunc(records, func(r Record) bool { return r.Outcome != Running && r.Outcome != Refused })
	if at < 0 {
		return Record{}, ErrNoEdit
	}
	latest := records[at]
	if latest.Undoes == "" {
		return latest, nil
	}
	undone := slices.IndexFunc(records, func(r Record) bool { return r.ID == latest.Undoes })
	if latest.Succeeded() || undone < 0 {
		return Record{}, fmt.Errorf("the latest edit was itself an undo, of %s", latest.Undoes)
	}
	return records[undone], nil
}
