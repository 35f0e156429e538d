package row

import "time"

// LinkState says how far a source's data can be trusted.
type LinkState string

// The states of a link.
const (
	Absent     LinkState = ""           // not configured
	Connecting LinkState = "connecting" // no data yet, and no failure yet
	Live       LinkState = "live"       // connected: the loaded parts are current
	Stale      LinkState = "stale"      // the data is kept from a lost connection, or from a member cut off from its cluster
	Failed     LinkState = "failed"     // no data, and the last try failed
	File       LinkState = "file"       // read once from a database file
)

// Link is the state of one database connection.
type Link struct {
	State   LinkState
	Since   time.Time // when State began
	Loaded  Part      // the parts that have arrived whole; it never shrinks
	Remote  string    // the remote or file in use
	Role    string    // standalone, leader, follower or relay; empty if the server does not say
	Schema  string    // the schema's version
	Problem string    // cause and cure for Stale and Failed; a warning for File
	RTT     time.Duration
	Unheard Unheard
	// AsOf is the moment that a File shows: the date of its last transaction, or the time that was asked for.
	// It is zero for a file without dates.
	AsOf time.Time
	// SessionChassis is whether the southbound BFD table has the chassis_name column.
	SessionChassis bool
	// Servers is nil for a database's file. It keeps its pointer until it changes.
	Servers *Servers
}

// Unheard is the latest time in which a server was not heard. What it sent then arrived late, or not at all.
type Unheard struct {
	Since   time.Time
	Ongoing bool
}

// Current reports whether the parts have loaded and nothing has been missed since.
func (l Link) Current(parts Part) bool {
	return (l.State == Live || l.State == File) && l.Loaded.Has(parts)
}

// Update is one message from a source: its state once Changes are applied.
type Update struct {
	Link    Link
	Changes Changes
}
