package scenario_test

import (
	"testing"

	"ovnsight/backend/demo"
	"ovnsight/test/scenario"
)

func TestListingTheChassisHasNeutronAskThem(t *testing.T) {
	t.Parallel()
	c := scenario.Demo(t, demo.Options{})
	asked := func() string { return c.North("NB_Global")[0].Map("external_ids")["neutron:liveness_check_at"] }
	password := c.Env["OS_PASSWORD"]

	c.Env["OS_PASSWORD"] = "wrong"
	c.Want(0, words("list chassis"), "gw1") // it does without the API
	if asked() != "" {
		t.Fatal("the chassis were asked without credentials")
	}
	c.Env["OS_PASSWORD"] = password
	c.Await("Neutron to ask the chassis", func() bool {
		c.Want(0, words("list chassis"), "gw1")
		return asked() != ""
	})
}
