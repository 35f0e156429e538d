package openstack_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestAnEchoedTokenIsInNoError(t *testing.T) {
	const theirs = "gAAAAABservice-token_of-Octavia"
	f := newFake(t)
	f.tokens = 7_391_846_205_517
	f.HandleFunc(neutron+"routers/", func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Auth-Token")
		w.Header().Set("X-Openstack-Request-Id", "req-"+token)
		if strings.HasSuffix(r.URL.Path, "moved") {
			http.Redirect(w, r, "https://sso.invalid/"+url.PathEscape(token), http.StatusFound)
			return
		}
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = fmt.Fprintf(w, `{"NeutronError": {"message": "failed with X-Auth-Token: %s, as %s"}}`, token, theirs)
	})
	client := connect(t, f.options())
	for _, path := range []string{"routers/r", "routers/moved"} {
		_, err := client.Send(t.Context(), put(path))
		said := fmt.Sprintf("%v %+v", err, refusal(err))
		if strings.Contains(said, "739184620") || strings.Contains(said, theirs) || !strings.Contains(said, "[token]") && !strings.Contains(said, "%5Btoken") {
			t.Errorf("%s: %s", path, said)
		}
	}
}
