package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"reflect"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// maxAnswer bounds one answer. An unpaged list of half a million ports fits.
const maxAnswer = 512 << 20

// get reads the JSON object at a path below a service's root.
func (c *Client) get(ctx context.Context, service api.Service, below string, query url.Values) (map[string]json.RawMessage, error) {
	root := c.roots[service]
	address := root + below
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	response, err := c.provider.Request(ctx, "GET", address, &gophercloud.RequestOpts{KeepResponseBody: true})
	if err != nil {
		return nil, explain(err, service, root)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return nil, &unreachable{service: service, endpoint: root, cause: err}
	}
	if len(body) > maxAnswer {
		return nil, fmt.Errorf("%s's answer for %s is over 512 MiB: set pagination_max_limit in its configuration", service, below)
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(body, &object) != nil {
		return nil, c.foreign(service, below)
	}
	return object, nil
}

// foreign is the error for an answer that is not the API's, which must never pass for an empty list.
func (c *Client) foreign(service api.Service, below string) error {
	return fmt.Errorf("the answer from %s is not %s's: check the endpoint in the catalog, and any proxy in between",
		text.Clean(c.roots[service]+below), service)
}

// one reads a single object, which the answer holds under key. It returns nil if the object is gone.
func one[Record any](ctx context.Context, c *Client, service api.Service, collection, key string, id api.ID) (*item[Record], error) {
	if c.roots[service] == "" || id == "" {
		return nil, nil
	}
	below := collection + "/" + url.PathEscape(string(id))
	object, err := c.get(ctx, service, below, nil)
	switch {
	case gone(err):
		return nil, nil
	case err != nil:
		return nil, err
	case object[key] == nil:
		return nil, c.foreign(service, below)
	}
	found := decode[Record](key, object[key])
	return &found, nil
}

// list reads every page of a collection.
//
// Of a next-page link it takes only the paging parameters. Octavia's links drop the filters of the request, and a
// service behind a proxy names a host that is unreachable, or that should not see the token.
func list[Record any](
	ctx context.Context, c *Client, service api.Service, collection string, filter url.Values,
) ([]item[Record], error) {
	if c.roots[service] == "" {
		return nil, nil
	}
	query := url.Values{}
	maps.Copy(query, filter)
	kind := strings.TrimSuffix(path.Base(collection), "s")
	var items []item[Record]
	for markers := map[string]bool{}; ; {
		records, next, err := c.page(ctx, service, collection, query)
		if refusal, ok := errors.AsType[*api.Error](err); ok && len(markers) > 0 && refusal.Status == http.StatusNotFound {
			// The object that marked the page was deleted. That must not pass for the collection being gone.
			return nil, fmt.Errorf("%s's list of %ss changed while it was read: try again", service, kind)
		} else if err != nil {
			return nil, err
		}
		for _, record := range records {
			items = append(items, decode[Record](kind, record))
		}
		if next == nil || len(records) == 0 {
			return items, nil
		}
		marker := next.Get("marker")
		if marker == "" || markers[marker] {
			return nil, fmt.Errorf("%s's list of %ss does not end: its next-page link leads nowhere new", service, kind)
		}
		markers[marker] = true
		query.Set("marker", marker)
		if limit := next.Get("limit"); limit != "" && limit != "None" {
			query.Set("limit", limit)
		}
	}
}

// page reads one page, and the query of the link to the next if there is one.
func (c *Client) page(
	ctx context.Context, service api.Service, collection string, query url.Values,
) ([]json.RawMessage, url.Values, error) {
	object, err := c.get(ctx, service, collection, query)
	if err != nil {
		return nil, nil, err
	}
	key := strings.ReplaceAll(path.Base(collection), "-", "_")
	var records []json.RawMessage
	var links []gophercloud.Link
	var keystoneLinks struct{ Next string }
	err = json.Unmarshal(object[key], &records)
	if raw := object[key+"_links"]; raw != nil {
		err = errors.Join(err, json.Unmarshal(raw, &links))
	} else if raw := object["links"]; raw != nil {
		err = errors.Join(err, json.Unmarshal(raw, &keystoneLinks))
	}
	link, _ := gophercloud.ExtractNextURL(links) // it has no failure
	next, linkErr := url.Parse(cmp.Or(link, keystoneLinks.Next))
	if err != nil || linkErr != nil {
		return nil, nil, c.foreign(service, collection)
	}
	if next.String() == "" {
		return records, nil, nil
	}
	return records, next.Query(), nil
}

// listOctavia returns the task of reading one of Octavia's lists.
func listOctavia[Record any](ctx context.Context, c *Client, collection string, filter url.Values, into *[]item[Record]) func() error {
	return func() (err error) {
		*into, err = list[Record](ctx, c, api.Octavia, collection, filter)
		return err
	}
}

// listNeutron returns the task of reading one of Neutron's lists. It asks only for the fields that Record has.
func listNeutron[Record any](ctx context.Context, c *Client, collection string, filter url.Values, into *[]item[Record]) func() error {
	query := url.Values{}
	maps.Copy(query, filter)
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Record]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			query.Add("fields", name)
		}
	}
	return func() (err error) {
		*into, err = list[Record](ctx, c, api.Neutron, collection, query)
		return err
	}
}

// anyOf is the filter for records whose field has one of these values.
func anyOf(field string, ids ...api.ID) url.Values {
	filter := url.Values{}
	for _, id := range ids {
		filter.Add(field, string(id))
	}
	return filter
}
