package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Filters holds the query parameters of a list that are not plain comparisons with a field of the same name.
type Filters map[string]func(item Object, wanted []string) bool

var notFilters = []string{"limit", "marker", "fields", "sort", "sort_key", "sort_dir", "page_reverse"}

// List answers with one page of the items that pass the request's filters.
func (c *Call) List(name string, items []Object, special Filters) (Object, error) {
	query := c.URL.Query()
	for key, wanted := range query {
		passes := special[key]
		if slices.Contains(notFilters, key) || len(items) == 0 {
			continue
		}
		if passes == nil {
			if _, known := items[0][key]; !known {
				return nil, Errorf(http.StatusBadRequest, "HTTPBadRequest", "['%s'] is invalid attribute for filtering", key)
			}
			passes = func(item Object, wanted []string) bool { return equalsAny(item[key], wanted) }
		}
		items = slices.DeleteFunc(items, func(item Object) bool { return !passes(item, wanted) })
	}
	return c.page(name, items, query)
}

func equalsAny(field any, wanted []string) bool {
	if flag, ok := field.(bool); ok {
		return slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, strconv.FormatBool(flag)) })
	}
	return slices.Contains(wanted, fmt.Sprint(field))
}

func (c *Call) page(name string, items []Object, query url.Values) (Object, error) {
	if marker := query.Get("marker"); marker != "" {
		at := slices.IndexFunc(items, func(item Object) bool { return item["id"] == marker })
		if at < 0 {
			return nil, Errorf(http.StatusBadRequest, "HTTPBadRequest", "Supplied pagination marker '%s' is not valid.", marker)
		}
		items = items[at+1:]
	}
	limit := c.pageSize
	if asked, err := strconv.Atoi(query.Get("limit")); err == nil && asked > 0 && (limit == 0 || asked < limit) {
		limit = asked
	}
	links := []Object{}
	// OpenStack links to a next page whenever this one is full, so the last page can be empty.
	if limit > 0 && len(items) >= limit {
		items = items[:limit]
		query.Set("limit", strconv.Itoa(limit))
		query.Set("marker", fmt.Sprint(items[limit-1]["id"]))
		links = append(links, Object{"rel": "next", "href": c.BaseURL() + c.URL.Path + "?" + query.Encode()})
	}
	return Object{name: append([]Object{}, items...), name + "_links": links}, nil
}

// Table holds a service's objects of one kind by id, in the order of their creation. The zero value is empty.
type Table[T any] struct {
	byID    map[string]*T
	ordered []*T
}

// Add stores a new object.
func (t *Table[T]) Add(id string, object *T) {
	if t.byID == nil {
		t.byID = map[string]*T{}
	}
	t.byID[id] = object
	t.ordered = append(t.ordered, object)
}

// Get returns the object, or nil.
func (t *Table[T]) Get(id string) *T { return t.byID[id] }

// All returns every object. The caller must not change the list.
func (t *Table[T]) All() []*T { return t.ordered }

// Where returns the objects that match.
func (t *Table[T]) Where(match func(*T) bool) []*T {
	var found []*T
	for _, object := range t.ordered {
		if match(object) {
			found = append(found, object)
		}
	}
	return found
}

// Remove forgets the object.
func (t *Table[T]) Remove(id string) {
	t.ordered = Without(t.ordered, t.byID[id])
	delete(t.byID, id)
}

// Without returns a copy of list that lacks element.
func Without[T comparable](list []T, element T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == element })
}
