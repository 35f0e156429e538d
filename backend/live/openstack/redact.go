package openstack

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

const (
	redacted = "[token]"
	// shortestToken keeps a placeholder such as "1" from blanking parts of a message. Keystone's have 32 characters or more.
	shortestToken  = 8
	longestRefusal = 1 << 20
)

// fernet matches Keystone's usual tokens, so also one that a service used on our behalf, or one that was cut short.
var fernet = regexp.MustCompile(`gAAAAA[\w%=-]{10,}`)

// redact takes tokens out of what we may print or store of an answer: its headers, and a refusal's body.
// Proxies and services in debug mode echo the request.
func redact(request *http.Request, response *http.Response) {
	var pairs []string
	for _, header := range []string{"X-Auth-Token", "X-Subject-Token"} {
		if token := request.Header.Get(header); len(token) >= shortestToken {
			quoted, _ := json.Marshal(token)
			for _, spelling := range []string{token, url.QueryEscape(token), string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(token, "/", `\/`)} {
				pairs = append(pairs, spelling, redacted)
			}
		}
	}
	clean := func(s string) string {
		return fernet.ReplaceAllLiteralString(strings.NewReplacer(pairs...).Replace(s), redacted)
	}
	for _, header := range []string{"X-Openstack-Request-Id", "Location"} {
		if value := response.Header.Get(header); value != "" {
			response.Header.Set(header, clean(value))
		}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		body, _ := io.ReadAll(io.LimitReader(response.Body, longestRefusal)) // the status tells enough if it is cut off
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewBufferString(clean(string(body))))
	}
}
