package openstack_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/live/openstack"
	"ovnsight/backend/model/api"
)

func TestATokenCommandIsRunAgainWhenItsTokenExpires(t *testing.T) {
	f := newFake(t)
	f.list("/neutron/v2.0/routers")
	runs := filepath.Join(t.TempDir(), "runs")
	options := openstack.Options{Cloud: config.Cloud{
		AuthURL: f.URL, ProjectName: "shop", TokenCommand: config.Secret("echo run >>" + runs + "; echo hunter2"),
	}}
	client := connect(t, options)
	for range 2 {
		f.expire(false)
		equal(t, "a read", client.Ping(t.Context(), api.Neutron), nil)
		equal(t, "another", client.Ping(t.Context(), api.Neutron), nil)
	}
	equal(t, "runs", string(must(os.ReadFile(runs))), "run\nrun\nrun\n")
	equal(t, "trades of a token that has the scope", f.seen("POST"), 0)

	options.Cloud.ProjectName = "other"
	connect(t, options)
	equal(t, "trades of one that has not", f.seen("POST"), 1)
}

func TestATokenCommandThatGivesNoTokenSaysWhy(t *testing.T) {
	f := newFake(t)
	for command, want := range map[config.Secret]string{
		"echo hunter2; echo one >&2; echo 'Sign on first' >&2; exit 3": "failed: Sign on first",
		"exit 3":                  "exit status 3",
		"true":                    "one token and nothing else",
		"echo '| id | hunter2 |'": "-f value -c id",
		"yes hunter2":             "token command",
	} {
		_, err := openstack.Connect(t.Context(), openstack.Options{Cloud: config.Cloud{AuthURL: f.URL, TokenCommand: command}})
		wantError(t, err, want)
		equal(t, "final", errors.Is(err, openstack.ErrCredentials), true)
	}
	_, err := openstack.Connect(t.Context(), openstack.Options{
		Cloud: config.Cloud{AuthURL: f.URL, TokenCommand: "tail -f /dev/null"}, Timeout: 50 * time.Millisecond,
	})
	wantError(t, err, "did not finish within 50ms")
	equal(t, "requests", f.seen(""), 0)
}
