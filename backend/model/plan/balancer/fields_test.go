package balancer_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"ovnsight/backend"
	"ovnsight/backend/demo"
	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/plan"
	"ovnsight/backend/model/plan/catalog"
)

func TestAChosenPortIsTheOneAddedWhereRangesOverlap(t *testing.T) {
	cloud, err := demo.Start(demo.Options{Seed: demo.Lab})
	if err != nil {
		t.Fatal(err)
	}
	defer cloud.Close()
	cloud.AddNetwork("twin", netip.MustParsePrefix("10.0.0.0/24"))
	cloud.AddMachine("double", "twin", netip.MustParseAddr("10.0.0.13"), 8080)
	b, err := backend.Open(t.Context(), backend.Options{Scope: backend.Everything, Settings: config.Settings{
		NB:    config.Database{Source: cloud.NB()},
		Cloud: &config.Cloud{AuthURL: cloud.AuthURL(), Username: demo.Admin, Password: demo.Password, ProjectName: demo.Project},
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if _, err := b.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	add := func(member string) *plan.Plan {
		made, err := b.Plan(t.Context(), plan.Ask(plan.MemberAdd).With(plan.FieldPool, "shop-http").With(plan.FieldMember, member))
		if err != nil {
			t.Fatal(err)
		}
		return made
	}
	lb := add("web3").Subjects[0].ID // by name, so the ports of both networks are read

	fields := catalog.Lookup(plan.MemberAdd).Fields
	members := fields[slices.IndexFunc(fields, func(spec plan.FieldSpec) bool { return spec.Name == plan.FieldMember })]
	choices := members.Choices(b.Snapshot(), plan.Ask(plan.MemberAdd).With(plan.FieldBalancer, string(lb)))
	for _, name := range []string{"web3", "double"} {
		i := slices.IndexFunc(choices, func(choice plan.Choice) bool { return strings.Contains(choice.Label, name) })
		if i < 0 {
			t.Fatalf("%s is not among %v", name, choices)
		}
		if have, want := add(choices[i].Value).Title, "add "+name+" 10.0.0.13:8080 to shop-http"; have != want {
			t.Errorf("the plan is to %s, want to %s", have, want)
		}
	}
}
