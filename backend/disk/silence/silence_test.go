package silence

import (
	"testing"
	"time"

	"ovnsight/backend/model/check"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
)

func TestVersion1OpensWhole(t *testing.T) {
	want := Stored{
		Silence: check.Silence{
			Code: "bfd-down", Object: "13bd7726-069e-407c-86ff-bb27ed20bff1", Name: "edge", Reason: "ext-b is being moved",
			Mild: true, Until: time.Date(2126, 12, 31, 18, 0, 0, 0, time.UTC), By: "ann@jump",
		},
		Cloud: plan.CloudID{Name: "production", Identity: cloud.Identity{NB: "5d1f0a54-3c1e-4c56-9a3e-0d8f6f1b7a10"}},
	}
	if got, err := In("testdata").Read(); err != nil || len(got) != 1 || got[0] != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWhichCloudASilenceHoldsFor(t *testing.T) {
	id := func(name, keystone, nb, mark string) plan.CloudID {
		return plan.CloudID{Name: name, AuthURL: keystone, Identity: cloud.Identity{NB: nb, Mark: mark}}
	}
	restored := id("east", "https://keystone", "new", "mark")
	for stored, want := range map[plan.CloudID]bool{
		id("east", "https://keystone", "old", "mark"):  true,
		id("unix:nb.sock", "", "old", "mark"):          true,
		id("east", "https://keystone", "old", ""):      true,
		id("west", "https://keystone", "old", ""):      false,
		id("east", "https://keystone", "old", "other"): false,
		id("copy", "https://staging", "old", "mark"):   false,
	} {
		if stored.Same(restored) != want || restored.Same(stored) != want {
			t.Errorf("%+v is the same: %t", stored, !want)
		}
	}
}
