package api

import (
	"encoding/json"
	"strings"
)

// Referring returns the call with each id that it refers to replaced: the segments of its path, and the fields of its
// object whose names end in _id. A name that looks like an id stays as it is.
func (c Call) Referring(replace func(ID) ID) Call {
	path, query, queried := strings.Cut(c.Path, "?")
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = string(replace(ID(segment)))
	}
	c.Path = strings.Join(segments, "/")
	if queried {
		c.Path += "?" + query
	}
	var body map[string]map[string]json.RawMessage
	if json.Unmarshal(c.Body, &body) != nil {
		return c
	}
	for key, fields := range body {
		for name, value := range fields {
			var id ID
			if strings.HasSuffix(name, "_id") && json.Unmarshal(value, &id) == nil && replace(id) != id {
				fields[name], _ = json.Marshal(replace(id))
				c.Body = newCall(c.Service, c.Method, c.Path, key, fields).Body
			}
		}
	}
	return c
}
