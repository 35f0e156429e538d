package report

import (
	"strings"
	"testing"

	"ovnsight/backend/model/cloud"
)

func TestPictureJoinsFeedersHopsAndBranches(t *testing.T) {
	good := func(words string) Hop { return Hop{Health: cloud.Good, Text: words} }
	tenant := good("tenant")
	tenant.Feeders = []Path{{good("shop")}, {good("blog")}}
	edge := Hop{Health: cloud.Degraded, Text: "edge", Note: "ECMP", Feeders: []Path{{tenant}, {good("db")}}, Branches: []Path{
		{good("ext-a"), good("peer")},
		{good("ext-b"), {Health: cloud.Down, Text: "peer\x1b[2J", Under: []Line{{Text: "No answer.\n"}}}},
	}}
	var got []string
	for _, line := range Unicode.Lines(Path{edge}) {
		got = append(got, line.Text)
	}
	const want = `  ╭─● shop
  ├─● blog
╭─● tenant
├─● db
▲ edge  ECMP
├─● ext-a
│ ● peer
╰─● ext-b
  ✖ peer\x1b[2J
    No answer.\n`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), want)
	}
}
