// Package ovn keeps a replica of the rows of ovn/row from an OVN database, and sends guarded writes to it.
//
// A Source is one database: a list of servers that it supervises for as long as it runs, or a file that it reads once.
// It reports every change of rows, and how far they can be trusted, as a row.Update. Data that may have missed a
// change is never reported as live. A transaction arrives as one update, but for the tables that are
// wanted twice: a switch port and its details can arrive as two, one right after the other.
//
// A Writer sends each call as one transaction, which takes effect only if the rows it was derived from are unchanged.
package ovn

import (
	"cmp"
	"context"
	"net"
	"time"

	"ovnsight/ovn/row"
)

// Database is one of OVN's two databases.
type Database uint8

// The databases.
const (
	North Database = iota
	South
)

type databaseFacts struct {
	short, long, schema, flag, socket, port string
	parts                                   row.Part
}

var databases = [...]databaseFacts{
	North: {"NB", "northbound", "OVN_Northbound", "--nb", "ovnnb_db.sock", "6641", row.PartsNorth | row.PartNames},
	South: {"SB", "southbound", "OVN_Southbound", "--sb", "ovnsb_db.sock", "6642", row.PartsSouth},
}

func (d Database) String() string       { return d.facts().short }
func (d Database) facts() databaseFacts { return databases[d] }

func (d Database) other() Database {
	if d == North {
		return South
	}
	return North
}

// Dialer opens a "tcp" or "unix" connection. Host names reach it unresolved. The context bounds only the dialling.
type Dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// TLS names the files for ssl: remotes. The server's chain is always verified, and its name if ServerName is set.
type TLS struct{ PrivateKey, Certificate, CACert, ServerName string }

// Config says where a database is, and what to load from it.
type Config struct {
	Database Database
	Source   string // a comma list of remotes, or a database file
	TLS      TLS
	Dial     Dialer   // nil dials directly
	Parts    row.Part // which of this database's parts to load; 0 is all but the names
	// Narrow starts the tables of row.Slots with no rows: see Source.Widen.
	Narrow bool
	// Recorded is whether a history is kept of it, which must learn of a silence sooner.
	Recorded bool
	Timing   Timing
}

func (c Config) parts() row.Part {
	all := c.Database.facts().parts
	if c.Parts == 0 {
		return all &^ row.PartNames
	}
	return c.Parts & all
}

// Timing holds the periods of supervision. A zero field takes its default.
type Timing struct {
	Dial     time.Duration // for one remote to accept a connection
	Echo     time.Duration // between echo requests; also how long a slow follower is waited for before a load, and a server's trouble must last
	Silence  time.Duration // without a byte after an echo request, or behind the cluster, before the data is stale
	Abandon  time.Duration // without a byte, before the only remote is dialled afresh; with several, Silence applies
	Load     time.Duration // without a byte, while the server composes a dump; also see Source.olderData
	RetryMin time.Duration // the first pause after every remote has failed
	RetryMax time.Duration // the longest such pause
	Reply    time.Duration // for the answer to a write or a Sync
	Renewal  time.Duration // between two looks at a certificate that is near its end
}

func (t Timing) withDefaults() Timing {
	return Timing{
		Dial:     cmp.Or(t.Dial, 4*time.Second),
		Echo:     cmp.Or(t.Echo, 2*time.Second),
		Silence:  cmp.Or(t.Silence, 6*time.Second),
		Abandon:  cmp.Or(t.Abandon, 15*time.Second),
		Load:     cmp.Or(t.Load, 2*time.Minute),
		RetryMin: cmp.Or(t.RetryMin, 100*time.Millisecond),
		RetryMax: cmp.Or(t.RetryMax, 4*time.Second),
		Reply:    cmp.Or(t.Reply, 20*time.Second),
		Renewal:  cmp.Or(t.Renewal, 2*time.Minute),
	}
}
