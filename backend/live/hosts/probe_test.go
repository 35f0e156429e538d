package hosts_test

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"ovnsight/backend/live/hosts"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// segment is a physical network with a peer, and the chassis active and standby.
type segment struct {
	standbyCut, activeCut, ignoresProbes, activeBusy bool

	mu    sync.Mutex
	heard map[text.Name]string
	sent  []string
}

const peerMAC = "da:f0:01:ee:4a:13"

var sentFrame = regexp.MustCompile(`packet=(\w{12}(..)(..)(..)(..)(..)(..)\w+)`)

func (s *segment) run(chassis text.Name, command hosts.Command) ([]byte, host.Problem) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := func(mac string) string { return "    1     7  " + mac + "    0\n" }
	frame := sentFrame.FindStringSubmatch(command.String())
	if frame == nil {
		table := " Port  VLAN  MAC                Age\n    1     0  " + peerMAC + "    0\n    2     7  " + peerMAC + "    0\n" + s.heard[chassis]
		if chassis == "active" && s.activeBusy {
			table += entry(peerMAC)
		}
		return []byte(table), host.Problem{}
	}
	s.sent = append(s.sent, frame[1])
	if cut := map[text.Name]bool{"active": s.activeCut, "standby": s.standbyCut}; !cut[chassis] {
		for other := range cut {
			if other != chassis && !cut[other] {
				s.heard[other] += entry(strings.Join(frame[2:], ":"))
			}
		}
		if !s.ignoresProbes {
			s.heard[chassis] += entry(peerMAC)
		}
	}
	return nil, host.Problem{}
}

func (s *segment) probe(peer string) (results []string) {
	s.heard = map[text.Name]string{}
	mac, _ := reach.ParseMAC(peerMAC)
	var all []*hosts.Probing
	for _, chassis := range []text.Name{"active", "standby"} {
		bridge := &host.Bridge{Name: "br-a", Patches: []host.Patch{{Link: host.Link{OFPort: 2}, Localnet: "provnet"}}}
		all = append(all, &hosts.Probing{Chassis: chassis, Bridge: bridge, VLAN: 7, Peer: netip.MustParseAddr(peer), MAC: mac})
	}
	hosts.Probe(s.run, func(time.Duration) bool { return true }, all)
	for _, p := range all {
		results = append(results, map[[2]bool]string{{true, false}: "answered", {false, true}: "failed", {}: "unknown"}[[2]bool{p.Result.Answered, p.Result.Failed()}])
	}
	return results
}

func TestSilenceCountsOnlyBesideAChassisThatWorks(t *testing.T) {
	for i, trial := range []struct {
		*segment
		want string
	}{
		{&segment{}, "[answered answered]"},
		{&segment{standbyCut: true}, "[answered failed]"},
		{&segment{standbyCut: true, activeBusy: true}, "[answered failed]"},
		{&segment{activeCut: true}, "[failed answered]"},
		{&segment{activeCut: true, standbyCut: true}, "[unknown unknown]"},
		{&segment{ignoresProbes: true}, "[unknown unknown]"},
		{&segment{ignoresProbes: true, activeBusy: true}, "[answered unknown]"},
	} {
		equal(t, fmt.Sprint("trial ", i), fmt.Sprint(trial.probe("192.0.2.1")), trial.want)
	}
}

func TestProbesComeFromNoAddress(t *testing.T) {
	for peer, frame := range map[string]string{
		"192.0.2.1": "^f{12}02.{10}8100000708060001080006040001" + "02.{10}0{20}c0000201" + "0+$",
		"fd00::1":   "^3333ff00000102.{10}8100000786dd6000000000183aff0{32}ff020{19}1ff000001" + "87007da500000000fd0{29}1$",
	} {
		var s segment
		s.probe(peer)
		if !regexp.MustCompile(frame).MatchString(s.sent[0]) || s.sent[0] == s.sent[1] {
			t.Errorf("the probes of %s are %s", peer, s.sent)
		}
	}
}
