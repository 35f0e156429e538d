package openstack

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ovnsight/backend/model/text"
)

// item is one record of an answer.
type item[Record any] struct {
	record Record
	// fault says what could not be decoded, if anything. The record then holds only its other fields.
	fault string
}

// decode reads a record. Of one that does not fit it reads each field that does, so that its place can be found.
func decode[Record any](kind string, raw json.RawMessage) item[Record] {
	var whole, partial Record
	if json.Unmarshal(raw, &whole) == nil {
		return item[Record]{record: whole}
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil {
		return item[Record]{fault: "a " + kind + " that is not a JSON object"}
	}
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		single, _ := json.Marshal(map[string]json.RawMessage{name: fields[name]}) // it has just been parsed
		if json.Unmarshal(single, new(Record)) != nil || json.Unmarshal(single, &partial) != nil {
			faults = append(faults, fmt.Sprintf("%s %.60s", name, fields[name]))
		}
	}
	fault := fmt.Sprintf("%s %s: cannot read %s", kind, strings.Trim(string(fields["id"]), `"`), text.List(faults))
	return item[Record]{record: partial, fault: text.Clean(fault)}
}

// records drops the faults, for lists that only give names: a record with a field missing still does that.
func records[Record any](items []item[Record]) []Record {
	all := make([]Record, len(items))
	for i, found := range items {
		all[i] = found.record
	}
	return all
}

// place adds a record to its list in a tree or, if it is faulty, its fault to the tree's Unreadable.
func place[Record any](found item[Record], into *[]Record, unreadable *[]string) {
	if found.fault != "" {
		*unreadable = append(*unreadable, found.fault)
	} else {
		*into = append(*into, found.record)
	}
}
