package ovn

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // the file format's checksum
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"ovnsight/ovn/row"
)

// recordedMark stands in for the checksum in the schema of a LogWriter's file. Such a file has one table for each
// of row.Changes, with the rows that a monitor chose, so no condition is applied to it again.
const recordedMark = "ovnsight recording"

// IsRecorded reports whether a file that starts with these bytes is a LogWriter's. 256 bytes are enough.
func IsRecorded(start []byte) bool {
	return bytes.HasPrefix(start, []byte("OVSDB JSON ")) && bytes.Contains(start, fmt.Appendf(nil, `"cksum":%q`, recordedMark))
}

// LogWriter makes standalone OVSDB files of the rows of ovn/row, which `ovsdb-tool show-log` reads too.
// It keeps the rows as of the last transaction, and does no I/O.
type LogWriter struct {
	db     Database
	parts  row.Part
	tables replica
	body   []byte
}

// NewLogWriter returns a writer of an empty database. Parts of the other database are ignored.
func NewLogWriter(db Database, parts row.Part) *LogWriter {
	parts &= db.facts().parts
	return &LogWriter{db: db, parts: parts, tables: recordedReplica(parts)}
}

// Rows returns all rows.
func (w *LogWriter) Rows() (all row.Changes) {
	for _, t := range w.tables {
		t.export(&all)
	}
	return all
}

// Remark appends a transaction that has only a comment.
func (w *LogWriter) Remark(to []byte, at time.Time, comment string) []byte {
	w.encode(&row.Changes{})
	return appendRecord(to, w.dated(at, comment))
}

// Begin appends the start of a file: the schema, and all rows. version is that of the server's schema.
func (w *LogWriter) Begin(to []byte, version string, at time.Time) []byte {
	fresh := LogWriter{tables: recordedReplica(w.parts)}
	fresh.encode(new(w.Rows()))
	return appendRecord(appendRecord(to, w.schema(version)), fresh.dated(at, ""))
}

// Append appends one transaction, unless it changes nothing.
func (w *LogWriter) Append(to []byte, changes *row.Changes, at time.Time, comment string) []byte {
	w.encode(changes)
	if len(w.body) == 1 {
		return to
	}
	to = appendRecord(to, w.dated(at, comment))
	if cap(w.body) > readBufferSize {
		w.body = nil // the first load is far larger than what follows
	}
	return to
}

func (w *LogWriter) encode(changes *row.Changes) {
	w.body = append(w.body[:0], '{')
	for _, t := range w.tables {
		w.body = t.encode(w.body, changes)
	}
}

func (w *LogWriter) dated(at time.Time, comment string) []byte {
	if comment != "" {
		w.body = append(appendText(append(w.body, `"_comment":`...), comment), ',')
	}
	w.body = strconv.AppendInt(append(w.body, `"_is_diff":true,"_date":`...), at.UnixMilli(), 10)
	w.body = append(w.body, "}\n"...)
	return w.body
}

func appendRecord(to, body []byte) []byte {
	return append(fmt.Appendf(to, "OVSDB JSON %d %x\n", len(body), sha1.Sum(body)), body...) //nolint:gosec // see the import
}

func (w *LogWriter) schema(version string) []byte {
	if version == "" {
		version = "0.0.0"
	}
	to := fmt.Appendf(nil, `{"name":%q,"cksum":%q,"version":%s,"tables":{`, w.db.facts().schema, recordedMark, appendText(nil, version))
	for _, t := range w.tables {
		spec := t.spec()
		to = fmt.Appendf(to, `%q:{"columns":{`, spec.name)
		for _, column := range spec.order {
			to = fmt.Appendf(to, `%q:{"type":%s},`, column, columnType(spec.row.FieldByIndex(spec.fields[column]).Type))
		}
		to = append(closeList(to, '}'), "},"...)
	}
	return append(closeList(to, '}'), "}\n"...)
}

func columnType(field reflect.Type) string {
	atom := func(t reflect.Type) string {
		return map[reflect.Kind]string{
			reflect.String: `"string"`, reflect.Int: `"integer"`, reflect.Bool: `"boolean"`, reflect.Array: `"uuid"`,
		}[t.Kind()]
	}
	switch field.Kind() {
	case reflect.Array:
		return `{"key":"uuid","min":0}`
	case reflect.Pointer:
		return `{"key":` + atom(field.Elem()) + `,"min":0}`
	case reflect.Slice:
		return `{"key":` + atom(field.Elem()) + `,"min":0,"max":"unlimited"}`
	case reflect.Map, reflect.Struct:
		return `{"key":"string","value":"string","min":0,"max":"unlimited"}`
	default:
		return atom(field)
	}
}

// recordedReplica is the tables of a LogWriter's file. Where several come from one of OVN's, all but the first have
// their row type's name added.
func recordedReplica(parts row.Part) replica {
	all, tables := everyTable(), newReplica(parts)
	unreadable, _ := reflect.TypeFor[row.Meta]().FieldByName("Unreadable")
	for _, t := range tables {
		spec := t.spec()
		if all.named([]byte(spec.name)).spec().row != spec.row {
			spec.name += "_" + spec.row.Name()
		}
		spec.fields["unreadable"] = slices.Concat(spec.meta, unreadable.Index)
		spec.order = slices.Sorted(maps.Keys(spec.fields))
	}
	return tables
}

// recordedParts leaves out the parts of which a recording lacks a table: they are unknown, not empty.
func recordedParts(s *schema, parts row.Part) row.Part {
	for _, t := range recordedReplica(parts) {
		if _, found := s.Tables[t.spec().name]; !found {
			parts &^= t.spec().part
		}
	}
	return parts
}
