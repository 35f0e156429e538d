package row

import (
	"net/netip"
	"testing"
)

func TestAMentionIsOfTheWholeAddress(t *testing.T) {
	four, six := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("fd00::11")
	for _, c := range []struct {
		Mention
		text string
		want bool
	}{
		{Mention{Address: four}, `"fa:16:3e:00:00:01 10.0.0.1"`, true},
		{Mention{Address: four}, `["set",["10.0.0.1/24"]]`, true},
		{Mention{Address: four}, `member_6c1f_10.0.0.1:8080_9a`, true},
		{Mention{Address: four}, `10.0.0.11 110.0.0.1 10.0.0.0/24`, false},
		{Mention{Address: four, Around: true}, `10.0.0.254/24`, true},
		{Mention{Address: four, Around: true}, `10.0.1.1/24`, false},
		{Mention{Address: six}, `[fd00::11]:443`, true},
		{Mention{Address: six}, `member_6c1f_fd00::11:8080_9a`, true},
		{Mention{Address: six}, `FD00:0::11/64`, true},
		{Mention{Address: six}, `fd00::111`, false},
		{Mention{MAC: "fa:16:3e:00:00:01"}, `FA:16:3E:00:00:01 10.0.0.1`, true},
	} {
		if got := c.In(c.text); got != c.want {
			t.Errorf("%+v in %s: %t", c.Mention, c.text, got)
		}
	}
}
