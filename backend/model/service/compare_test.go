package service

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/reach"
)

// answer reads shares written as "NETWORK PREFIX VERDICT". The detail of each one's cause is its prefix.
func answer(words string) (shares reach.Shares) {
	for share := range strings.SplitSeq(words, ",") {
		f := strings.Fields(share)
		shares = append(shares, reach.Share{
			From: reach.Origin{Network: api.ID(f[0])}, Addresses: SetOf(netip.MustParsePrefix(f[1])), Verdict: reach.Verdict(f[2]),
		})
		if f[2] != "delivered" {
			shares[len(shares)-1].Cause = &reach.Cause{Reason: reach.Unseen, Detail: f[1]}
		}
	}
	return shares
}

func TestWhoLosesAndGains(t *testing.T) {
	for _, test := range [][3]string{
		{"a 10.0.0.0/24 delivered", "a 10.0.0.0/25 delivered, a 10.0.0.128/25 delivered", ""},
		{"a 10.0.0.0/24 delivered", "a 10.0.0.0/25 dropped, a 10.0.0.128/25 dropped", "a loses 10.0.0.0/24 (10.0.0.0/25)"},
		{"a 10.0.0.0/25 dropped, a 10.0.0.128/25 unknown", "a 10.0.0.0/25 dropped, a 10.0.0.128/25 dropped", "a loses 10.0.0.128/25 (10.0.0.128/25)"},
		{"a 10.0.0.0/25 dropped, a 10.0.0.128/25 delivered", "a 10.0.0.0/24 partial", "a loses-some 10.0.0.128/25 (10.0.0.0/24), a gains-some 10.0.0.0/25 (10.0.0.0/24)"},
		{"a 10.0.0.0/25 dropped, a 10.0.0.128/25 delivered", "a 10.0.0.0/24 unknown", "a may-lose 10.0.0.128/25 (10.0.0.0/24), a may-gain 10.0.0.0/25 (10.0.0.0/24)"},
		{"a 10.0.0.0/24 partial", "a 10.0.0.0/24 delivered", "a gains 10.0.0.0/24 ()"},
		{"a 10.0.0.0/24 delivered, b 10.0.0.0/24 delivered", "b 10.0.0.0/24 delivered, c 10.0.0.0/24 delivered", "c gains 10.0.0.0/24 (), a loses 10.0.0.0/24 ()"},
		{"a 10.0.0.0/24 delivered", "a 10.0.0.0/25 dropped", "a loses 10.0.0.0/24 (10.0.0.0/25)"},
	} {
		var got []string
		for _, c := range Compare(answer(test[0]), answer(test[1])) {
			got = append(got, fmt.Sprintf("%s %s %s (%s)", string(c.From.Network), c.Effect, reach.Describe(c.Addresses), c.Why()))
		}
		if strings.Join(got, ", ") != test[2] {
			t.Errorf("from %q to %q: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
}
