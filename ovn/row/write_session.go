package row

// The values of a BFD row's status that a SetSession may write.
const (
	StatusInit = "init"
	StatusDown = "down"
)

// SetSession changes a southbound BFD row. It is the only write to that database, so it shares a transaction with
// no other kind. Guard: Row's port, peer, status and source port, and that no row has a new SourcePort already.
type SetSession struct {
	Row    *Session
	Status string
	// SourcePort, unless it is zero, replaces the row's. That makes ovn-controller start the session afresh.
	SourcePort int
}

// AdvanceSequence adds one to nb_cfg, as `ovn-nbctl --wait` does. Every running ovn-controller wakes up and answers.
type AdvanceSequence struct{}

func (SetSession) write()      {}
func (AdvanceSequence) write() {}
