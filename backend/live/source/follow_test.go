package source

import (
	"slices"
	"testing"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
)

func TestFollowerKeepsListsToTheirShareWhileAReadKeepsFailing(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{
		time.Millisecond: retryPause, 4 * time.Second: 40 * time.Second, 20 * time.Second: 200 * time.Second,
	} {
		var f refresher
		ended := time.Now()
		f.listed(ended.Add(-took), ended, true)
		f.listSoon(ended)
		if got := f.nextList.Sub(ended); got != retryPause {
			t.Errorf("a first failure waits %v for the list that tells whether the API is down", got)
		}
		ended = f.nextList.Add(took)
		f.listed(ended.Add(-took), ended, true)
		f.listSoon(ended)
		if got := f.nextList.Sub(ended); got != want {
			t.Errorf("after a list of %v the next is in %v, want %v", took, got, want)
		}
	}
}

func TestFollowerPassesOverALoadBalancerThatStaysUnread(t *testing.T) {
	var balancers []*cloud.Balancer
	for _, id := range []api.ID{"a", "b", "c"} {
		balancers = append(balancers, &cloud.Balancer{
			Common: cloud.Common{ID: id}, Origin: cloud.OVNProvider, Asked: &api.BalancerTree{Detailed: id == "b"},
		})
	}
	var f refresher
	var tried []api.ID
	for range 2 {
		tried = append(tried, f.nextUnread(balancers)[0].ID)
	}
	slices.Sort(tried)
	if !slices.Equal(tried, []api.ID{"a", "c"}) {
		t.Errorf("tried %v, want each unread one", tried)
	}
}
