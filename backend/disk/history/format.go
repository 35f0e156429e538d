// Package history keeps a cloud's past, and plays it back.
//
// The model is a function of rows and records, so the past is the same model over a shorter log. The log is the
// servers' own files, a recording, or a snapshot, which is a zip of a recording.
//
// A recording is a folder of segments. Each starts with the whole cloud, so any moment opens at the cost of one.
// docs/reference/formats.md describes the files.
package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/timeline"
	"ovnsight/ovn/row"
)

// Version is the format of recordings and snapshots that this release writes, and the newest that it reads.
const Version = 2

// momentVersion is that of a snapshot of one moment, which needs nothing newer, so that every release can read it.
const momentVersion = 1

// Parts is all that is recorded.
const Parts = row.PartsNorth | row.PartsSouth | row.PartNames

const (
	manifestFile = "ovnsight.json"
	markFile     = "until.json"
	eventsFile   = "events" + compressed
	// segmentLayout names a segment's folder by its start. Its number follows.
	segmentLayout = "20060102T150405.000Z"
	// maxNoteSize bounds a line of sources.jsonl.
	maxNoteSize = 256 << 20
)

// side is one of a segment's logs. Entries of the same millisecond are played in this order.
type side uint8

const (
	north side = iota
	south
	sources
	sides
)

var sideFiles = [sides]string{"nb.db", "sb.db", "sources.jsonl"}

type manifest struct {
	Version  int      `json:"version"`
	Cloud    string   `json:"cloud"`
	Identity identity `json:"identity"`
}

// mark says how much of a segment is complete. It is written only after the data that it covers.
type mark struct {
	Until time.Time `json:"until"`
	// Sizes are those before compression.
	Sizes [sides]int64 `json:"sizes"`
	// Copy is the size of its full copy on the disk, and Changes counts the updates after that.
	Copy    int64 `json:"copy"`
	Changes int   `json:"changes"`
	// SetBack is by how many milliseconds the clock was set back, between the segment before and this one.
	SetBack int64 `json:"set_back"`
	// Unheard is for how many milliseconds a server had not been heard at its start, if that was noticed only later.
	Unheard [sources]int64 `json:"unheard"`
	// Events are complete from one time until another, together with those of the segments around it.
	Events struct {
		From  time.Time `json:"from"`
		Until time.Time `json:"until"`
		Size  int64     `json:"size"`
	} `json:"events"`
}

// note is a line of sources.jsonl: the state of the connections, and OpenStack's records. The first is whole,
// and the others hold what has changed.
type note struct {
	At      time.Time      `json:"at"`
	NB      *link          `json:"nb"`
	SB      *link          `json:"sb"`
	Records *cloud.Records `json:"records"`
	// Dropped lists what has left the directory.
	Dropped []api.ID `json:"dropped"`
}

// link is a connection's state, without the fields that change all the time or from release to release.
type link struct {
	row.Link
	// Whole is whether every part has loaded.
	Whole bool
	// Silent is whether a segment starts while the server is not heard.
	Silent bool
}

// The comments of a database's log that date a silence. It is noticed only later, when sources.jsonl has gone on.
const (
	notHeard   = "ovnsight: the server was last heard here"
	heardAgain = "ovnsight: the server is heard again"
)

var jsonOptions = json.JoinOptions(json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))

func appendLine[Line manifest | mark | note | timeline.Event](to []byte, line Line) []byte {
	encoded, err := json.Marshal(line, jsonOptions)
	if err != nil {
		panic(fmt.Sprintf("history: a record has a field that JSON cannot hold: %v", err))
	}
	return append(append(to, encoded...), '\n')
}

func readSmall[Content manifest | mark](files fs.FS, name string, options ...json.Options) (content Content, err error) {
	const largest = 64 << 10
	file, err := files.Open(name)
	if err != nil {
		return content, err
	}
	defer file.Close()
	return content, json.UnmarshalRead(io.LimitReader(file, largest), &content, append(options, jsonOptions)...)
}

// readManifest fails with fs.ErrNotExist where there is none.
func readManifest(files fs.FS, path, what string) (manifest, error) {
	m, err := readSmall[manifest](files, manifestFile)
	switch {
	case m.Version > Version:
		return m, fmt.Errorf("%s is a version %d %s, and this ovnsight reads version %d; upgrade ovnsight", path, m.Version, what, Version)
	case errors.Is(err, fs.ErrNotExist):
		return m, err
	case errors.Is(err, fs.ErrPermission):
		return m, fmt.Errorf("cannot read the %s %s: permission denied; run as its owner or as root", what, path)
	case err != nil || m.Version < 1:
		return m, fmt.Errorf("%s is not an ovnsight %s, or its %s is damaged; copy it again", path, what, manifestFile)
	}
	return m, nil
}
