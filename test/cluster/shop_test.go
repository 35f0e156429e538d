// Package cluster_test holds repairs to their promises against real servers, while leaders die and others write.
package cluster_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"ovnsight/cmd"
)

// asProgram makes the test binary run as ovnsight, which saves linking a second one.
const asProgram = "CLUSTER_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cmd.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr, os.Getenv))
	}
	goleak.VerifyTestMain(m)
}

const (
	northbound = "OVN_Northbound"
	web1, web2 = "10.0.0.11", "10.0.0.12"
	// foreign is an address whose mapping has a form that Octavia never writes, so that a repair must leave it alone.
	foreign = "10.0.0.99"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// column is an OVSDB map.
type column map[string]string

func (c *column) UnmarshalJSON(encoded []byte) error {
	var pairs [][2]string
	if err := json.Unmarshal(encoded, &[]any{new(string), &pairs}); err != nil {
		return err
	}
	*c = column{}
	for _, pair := range pairs {
		(*c)[pair[0]] = pair[1]
	}
	return nil
}

// shop is the TCP row of the saved clouds' load balancer.
type shop struct {
	VIPs     column `json:"vips"`
	Mappings column `json:"ip_port_mappings"`
	IDs      column `json:"external_ids"`
}

type transactor interface {
	Transact(t testing.TB, operations string) string
}

func readShop(t *testing.T, server transactor) shop {
	var results []struct{ Rows []shop }
	reply := server.Transact(t, `{"op":"select","table":"Load_Balancer","where":[["protocol","==","tcp"]]}`)
	if err := json.Unmarshal([]byte(reply), &results); err != nil {
		t.Fatal(err)
	}
	return results[0].Rows[0]
}

func (s shop) serves(address string) bool {
	return strings.Contains(strings.Join(slices.Collect(maps.Values(s.VIPs)), ","), address+":")
}

// members returns the operations that give the pools and vips all of s's members, but for those at an address.
func (s shop) members(without string) string {
	var operations []string
	for name, values := range map[string]column{"vips": s.VIPs, "external_ids": s.IDs} {
		for key, value := range values {
			if name == "vips" || strings.HasPrefix(key, "pool_") {
				gone := func(item string) bool { return without != "" && strings.Contains(item, without+":") }
				operations = append(operations, put(name, key, strings.Join(slices.DeleteFunc(strings.Split(value, ","), gone), ",")))
			}
		}
	}
	return strings.Join(operations, ",")
}

func mutate(mutations string) string {
	return `{"op":"mutate","table":"Load_Balancer","where":[["protocol","==","tcp"]],"mutations":[` + mutations + `]}`
}

func put(name, key, value string) string {
	return mutate(fmt.Sprintf(`[%[1]q,"delete",["set",[%[2]q]]],[%[1]q,"insert",["map",[[%[2]q,%[3]q]]]]`, name, key, value))
}

func putMapping(address, value string) string { return put("ip_port_mappings", address, value) }

func lose(address string) string {
	return mutate(fmt.Sprintf(`["ip_port_mappings","delete",["set",[%q]]]`, address))
}
