package openstack

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/gophercloud/gophercloud/v2"
)

// waitOutRateLimit answers a 429. A read or a login is sent again after the pause that the answer asks for, for as
// long as the pauses fit in a request's time. A write is only held for that pause, and then fails as not carried out:
// whether it is still safe by then is for its plan to say.
func (c *Client) waitOutRateLimit(ctx context.Context, answer *gophercloud.ErrUnexpectedResponseCode, _ error, tries uint) error {
	pause := retryAfter(answer.ResponseHeader)
	if time.Duration(tries)*pause > c.provider.HTTPClient.Timeout {
		return *answer
	}
	select {
	case <-time.After(pause):
	case <-ctx.Done():
		return *answer
	}
	if answer.Method != http.MethodGet && answer.URL != c.transport.tokenURL {
		return *answer
	}
	return nil
}

// retryAfter reads seconds or a date.
func retryAfter(header http.Header) time.Duration {
	const shortest, unstated = 100 * time.Millisecond, time.Second
	written := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(written, 10, 24); err == nil {
		return max(shortest, time.Duration(seconds)*time.Second)
	}
	if at, err := http.ParseTime(written); err == nil {
		return max(shortest, time.Until(at))
	}
	return unstated
}
