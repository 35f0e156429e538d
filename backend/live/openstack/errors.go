package openstack

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

var (
	// ErrCredentials marks a login that Keystone refused. Trying again will not help, and may lock the account.
	ErrCredentials = errors.New("cannot log in to OpenStack")
	// ErrNotSent marks a write that surely never reached the service.
	ErrNotSent = errors.New("nothing was sent")
	// ErrReadOnly marks a write that a read-only Client refused. Such an error is ErrNotSent too.
	ErrReadOnly = errors.New("ovnsight is read-only")
)

// explain turns an error of gophercloud into an *api.Error if the service answered, or an *unreachable if it did not.
func explain(err error, service api.Service, endpoint string) error {
	var renewal *gophercloud.ErrUnableToReauthenticate
	var renewed *gophercloud.ErrErrorAfterReauthentication
	var answer gophercloud.ErrUnexpectedResponseCode
	var failure *url.Error
	switch {
	case errors.As(err, &renewal):
		return fmt.Errorf("%w; the token could not be renewed: %w", explain(renewal.ErrOriginal, service, endpoint), renewal.ErrReauth)
	case errors.As(err, &renewed):
		return explain(renewed.ErrOriginal, service, endpoint)
	case errors.As(err, &answer):
		return &api.Error{
			Service: service, Status: answer.Actual, Reason: reason(answer), RequestID: requestID(answer.ResponseHeader),
			NoSuchObject: noSuchObject(answer),
		}
	case errors.Is(err, ErrReadOnly):
		return ErrReadOnly
	case errors.As(err, &failure):
		return &unreachable{service: service, endpoint: endpoint, cause: failure.Err}
	case errors.As(err, new(net.Error)) || errors.Is(err, context.Canceled):
		return &unreachable{service: service, endpoint: endpoint, cause: err}
	}
	return err
}

func requestID(header http.Header) string { return text.Clean(header.Get("X-Openstack-Request-Id")) }

var markup = regexp.MustCompile(`(?is)<(head|style|script)\b.*?</(head|style|script)>|<[^>]*>`)

// reason finds the words in a refusal. Each service wraps them in its own way, and a proxy sends HTML.
func reason(answer gophercloud.ErrUnexpectedResponseCode) string {
	if location, err := url.Parse(answer.ResponseHeader.Get("Location")); err == nil && location.String() != "" {
		location.User, location.RawQuery = nil, ""
		return "it redirects to " + text.Clean(location.String()) + ", which is not followed; if that is right, set it as the endpoint"
	}
	type message struct{ Message string }
	var body struct {
		Faultstring, Message string
		NeutronError, Error  message
	}
	_ = json.Unmarshal(answer.Body, &body) // whatever does not fit is shown as it came
	words := cmp.Or(body.Faultstring, body.NeutronError.Message, body.Error.Message, body.Message)
	if words == "" {
		words = markup.ReplaceAllString(string(answer.Body), " ")
	}
	words = strings.Join(strings.Fields(words), " ")
	const longest = 600
	if len(words) > longest {
		words = strings.ToValidUTF8(words[:longest], "") + "..."
	}
	return cmp.Or(text.Clean(words), "no reason given")
}

// unreachable is a request that got no answer.
type unreachable struct {
	service  api.Service
	endpoint string
	cause    error
}

func (u *unreachable) Unwrap() error { return u.cause }

func (u *unreachable) Error() string {
	message := fmt.Sprintf("no answer from %s at %s: %v", u.service, u.endpoint, u.cause)
	if cure := u.cure(); cure != "" {
		message += "; " + cure
	}
	return text.Clean(message)
}

func (u *unreachable) cure() string {
	var dial *net.OpError
	switch {
	case errors.As(u.cause, new(x509.UnknownAuthorityError)):
		return "give the cloud's CA bundle as cacert in clouds.yaml, or OS_CACERT"
	case errors.As(u.cause, new(x509.HostnameError)):
		return "use a name that the certificate has"
	case errors.Is(u.cause, http.ErrSchemeMismatch) || errors.As(u.cause, new(tls.RecordHeaderError)):
		return "try http:// in place of https://"
	case errors.Is(u.cause, io.EOF):
		return "it closed the connection: check the port, and whether it is http:// or https://"
	case strings.Contains(u.cause.Error(), "remote error: tls:"):
		return "it may want a client certificate: set cert and key in clouds.yaml, or OS_CERT and OS_KEY"
	case !errors.As(u.cause, &dial) || dial.Op != "dial":
		return ""
	case u.service == api.Keystone:
		return "check auth_url, or reach it through a jump host with -J"
	}
	return "try another --os-interface, or reach it through a jump host with -J"
}

// gone reports whether the service says that the object does not exist.
func gone(err error) bool {
	var refusal *api.Error
	return errors.As(err, &refusal) && refusal.NoSuchObject
}

// noSuchObject tells a service's word on an object from a proxy's 404, and from the service's own for a path that it lacks.
func noSuchObject(answer gophercloud.ErrUnexpectedResponseCode) bool {
	var body struct {
		Faultstring  string
		NeutronError struct{ Type string }
	}
	if answer.Actual != http.StatusNotFound || json.Unmarshal(answer.Body, &body) != nil {
		return false
	}
	const noSuchPath = "The resource could not be found."
	return !slices.Contains([]string{"", "Not Found", noSuchPath}, body.Faultstring) ||
		!slices.Contains([]string{"", "HTTPNotFound"}, body.NeutronError.Type)
}
