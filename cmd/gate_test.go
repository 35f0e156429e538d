package cmd_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/ovsdbtest"
	"ovnsight/test/scenario"
)

func TestAShortIDNamesAnObjectOnlyWhereSomeoneLooks(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	lb, pool := c.Named(scenario.Octavia, "lbaas/loadbalancers", "shop").ID, c.Named(scenario.Octavia, "lbaas/pools", "shop-http").ID
	router, network := c.Named(scenario.Neutron, "routers", "edge").ID, c.Named(scenario.Neutron, "networks", "ext-b").ID
	for _, test := range []struct{ line, id string }{
		{"lb delete ID", lb}, {"repair ID", lb}, {"pool delete shop-http --lb ID", lb}, {"pool delete ID", pool},
		{"listener delete ID", c.List(scenario.Octavia, "lbaas/listeners")[0].ID},
		{"member remove shop-http ID", c.Members("shop-http")[0].ID},
		{"member add shop-http web3 --subnet ID", c.Named(scenario.Neutron, "subnets", "app").ID},
		{"lb create blog ID", c.Named(scenario.Neutron, "subnets", "app").ID},
		{"gateway remove ID ext-b", router}, {"router clean ID", router}, {"bfd set-timers ID --min-tx 300", router},
		{"gateway add plain ID", network},
	} {
		short := strings.Fields(strings.ReplaceAll(test.line, "ID", test.id[:7]))
		c.Want(1, append(short, "--yes"), test.id, "at least 8 characters")
		c.Want(0, append(short, "--dry-run"), test.id)
	}
	c.Want(0, []string{"show", "lb", lb[:7]}, "shop")
	if writes := c.Demo.Writes(); writes > 0 {
		t.Fatalf("%d writes were sent", writes)
	}
	c.Apply("lb", "rename", lb[:8], lb[:2])
	c.Apply("lb", "rename", lb[:2], "shop") // a name, whatever it looks like
}

func TestANorthboundDatabaseThatTakesNoWritesIsFoundOutFirst(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	server, readOnly := ovsdbtest.ServeReadOnly(t, ovsdbtest.Dump(t, c.Demo.NB(), "OVN_Northbound"))
	before, _ := os.ReadFile(server.File())
	c.Env["OVN_NB_DB"] = server.Remote()
	c.Want(0, []string{"doctor"})
	c.Env["OVN_NB_DB"] = readOnly
	c.Want(1, strings.Fields("pool set-port shop-http 9090 --yes"), "takes no writes", "--accept unguarded-mapping")
	c.Want(1, strings.Fields("bfd set-timers edge --min-tx 300 --yes"), "takes no writes")
	c.Want(1, []string{"doctor"}, "takes no writes")
	c.Want(0, []string{"doctor", "--read-only"})
	if after, _ := os.ReadFile(server.File()); c.Demo.Writes() > 0 || !bytes.Equal(before, after) {
		t.Error("something was written")
	}
}

func TestARepairThatNorthdNeverCompilesIsNotVerified(t *testing.T) {
	t.Parallel()
	live := served(ovsdbtest.Case(t, "batch-port-change")).with("XDG_STATE_HOME", t.TempDir())
	live.run(t, "repair --yes --patience 2s").exits(1).remarks("no Service_Monitor for 10.0.0.11:9090").remarks("ovn-northd")
	live.run(t, "journal resume --yes --patience 2s").exits(1).remarks("no Service_Monitor for 10.0.0.11:9090")
}

func TestAnEmptyNorthboundDatabaseBesideAFullSouthboundOneIsNoHealthyCloud(t *testing.T) {
	t.Parallel()
	cloud := savedFiles("healthy").with("OVN_NB_DB", ovsdbtest.EmptyFile(t, ovsdbtest.CaseSchema(t, "nb")))
	for _, line := range []string{"check", "list routers", "list bfd"} {
		cloud.run(t, line).exits(1).remarks("northbound database is empty")
	}
	cloud.run(t, "doctor").exits(1).has("northbound database is empty")
}

func TestDoctorFailsSourcesOfDifferentClouds(t *testing.T) {
	t.Parallel()
	c, other := scenario.Demo(t, demo.Options{}), served(ovsdbtest.Case(t, "healthy"))
	c.Want(1, []string{"doctor", "--nb", other["OVN_NB_DB"], "--sb", other["OVN_SB_DB"]}, "FAILED   agreement", "Neutron's")
	c.Want(1, []string{"doctor", "--sb", other["OVN_SB_DB"]}, "FAILED   agreement")
	c.Want(1, []string{"check", "--sb", other["OVN_SB_DB"]}, "none of the northbound one's ports")
}

// behindProxy puts a proxy before all of the demo's APIs. It answers a request itself where answer returns a status.
func behindProxy(t *testing.T, c *scenario.Cloud, answer func(*http.Request) (int, string), rewrite func([]byte) []byte) {
	var front func(origin string) string
	front = func(origin string) string {
		target, _ := url.Parse(origin)
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ModifyResponse = func(response *http.Response) error {
			body, err := io.ReadAll(response.Body)
			if strings.HasSuffix(response.Request.URL.Path, "/auth/tokens") {
				body = regexp.MustCompile(`http://[\d.:]+`).ReplaceAllFunc(rewrite(body), func(o []byte) []byte { return []byte(front(string(o))) })
			}
			response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), -1
			response.Header.Del("Content-Length")
			return err
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if status, body := answer(r); status != 0 {
				w.WriteHeader(status)
				_, _ = io.WriteString(w, body)
				return
			}
			proxy.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	c.Env["OS_AUTH_URL"] = front(strings.TrimSuffix(c.Demo.AuthURL(), "/v3")) + "/v3"
}

func wantNoRemedy(t *testing.T, result scenario.Result) {
	t.Helper()
	if said := result.All(); strings.Contains(said, "missing-in-api") || strings.Contains(said, "lb-del") || strings.Contains(said, "db-sync") {
		t.Errorf("absence was taken for evidence:\n%s", said)
	}
}

func TestOnlyAServicesOwn404SaysThatAnObjectIsGone(t *testing.T) {
	t.Parallel()
	single := regexp.MustCompile(`/(loadbalancers|pools|routers)/[0-9a-f-]{36}`)
	for _, body := range []string{
		"<html><body><h1>404 Not Found</h1></body></html>", `{"message": "no Route matched with those values"}`, "",
		`{"NeutronError": {"type": "HTTPNotFound", "message": "The resource could not be found."}}`,
	} {
		c := scenario.Demo(t, demo.Options{})
		behindProxy(t, c, func(r *http.Request) (int, string) {
			if single.MatchString(r.URL.Path) {
				return http.StatusNotFound, body
			}
			return 0, ""
		}, bytes.Clone)
		for _, line := range []string{"check", "check shop", "doctor"} {
			wantNoRemedy(t, c.Want(1, strings.Fields(line), "404"))
		}
	}
}

func TestASystemScopedTokenThatIsShownNothingIsAFailedSource(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	behindProxy(t, c, func(r *http.Request) (int, string) {
		if list := filepath.Base(r.URL.Path); strings.HasPrefix(r.URL.Path, "/v2") && list != "extensions" {
			return http.StatusOK, `{"` + strings.ReplaceAll(list, "-", "_") + `": []}`
		}
		return 0, ""
	}, func(body []byte) []byte {
		var granted map[string]map[string]any
		_ = json.Unmarshal(body, &granted)
		delete(granted["token"], "project")
		granted["token"]["system"] = map[string]bool{"all": true}
		body, _ = json.Marshal(granted)
		return body
	})
	for _, line := range []string{"check", "list routers", "show router edge", "doctor"} {
		wantNoRemedy(t, c.Want(1, strings.Fields(line), "system-scoped"))
	}
}

func TestTheDebugLogHasCallsAndTransactionsAndNoSecret(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	tokens := make(chan string, 1000)
	behindProxy(t, c, func(r *http.Request) (int, string) {
		token := r.Header.Get("X-Auth-Token")
		if token != "" {
			tokens <- token
		}
		if r.Method == http.MethodPut {
			return http.StatusBadRequest, `{"faultstring": "refused for token ` + token + `"}`
		}
		return 0, ""
	}, bytes.Clone)
	path := filepath.Join(t.TempDir(), "debug.log")
	c.Batch("shop", "shop-http", 9090)
	c.Apply("repair", "--debug", path)
	c.Want(1, strings.Fields("lb rename shop store --yes --debug "+path))
	c.Want(0, []string{"doctor", "--debug", path})
	c.Env["OS_PASSWORD"] = "not-the-password"
	c.Want(1, []string{"check", "--debug", path})

	content, _ := os.ReadFile(path)
	log := string(content)
	for _, want := range []string{"method=PUT", "status=400", "request_id=req-", "msg=transaction", "10.0.0.11", "took=", "state=live", "outcome=done"} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q:\n%s", want, log)
		}
	}
	secrets := []string{"not-the-password", `"` + demo.Password, "=" + demo.Password}
	for len(tokens) > 0 {
		secrets = append(secrets, <-tokens)
	}
	for _, secret := range secrets {
		if strings.Contains(log, secret) {
			t.Fatalf("the log holds the secret %s", secret)
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log is %v, %v", info, err)
	}
	c.Want(1, []string{"check", "--debug", filepath.Join(path, "below")}, "cannot write the log")
}
