package openstack

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/gophercloud/gophercloud/v2"

	"ovnsight/backend/model/api"
)

// Send makes one write. It is repeated only after a 401, which shows that it was not carried out.
//
// A refusal is an *api.Error, and a write that never left is ErrNotSent. After any other error, and after a 5xx,
// the write may have been carried out, in whole or in part.
func (c *Client) Send(ctx context.Context, call api.Call) (api.Reply, error) {
	root := c.roots[call.Service]
	if root == "" {
		return api.Reply{}, fmt.Errorf("%w: the catalog has no %s", ErrNotSent, call.Service)
	}
	options := &gophercloud.RequestOpts{
		OkCodes:          []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
		KeepResponseBody: true,
	}
	if len(call.Body) > 0 {
		options.JSONBody = call.Body
	}
	if call.IfRevision != nil {
		options.MoreHeaders = map[string]string{"If-Match": "revision_number=" + strconv.Itoa(*call.IfRevision)}
	}
	var sent atomic.Bool
	response, err := c.provider.Request(context.WithValue(ctx, sentKey{}, &sent), call.Method, root+call.Path, options)
	if err != nil {
		err = explain(err, call.Service, root)
		if !sent.Load() {
			err = fmt.Errorf("%w: %w", ErrNotSent, err)
		}
		return api.Reply{}, err
	}
	defer func() { _ = response.Body.Close() }()

	// The status has said that the write was accepted. A body that is cut off costs only the id.
	reply := api.Reply{RequestID: requestID(response.Header)}
	var objects map[string]json.RawMessage
	if json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&objects) == nil && len(objects) == 1 {
		for key, object := range objects {
			reply.ID = decode[api.Ref](key, object).record.ID
			if router := decode[api.Router](key, object); key == "router" && router.fault == "" && router.record.Revision > 0 {
				reply.Router = &router.record
			}
		}
	}
	return reply, nil
}
