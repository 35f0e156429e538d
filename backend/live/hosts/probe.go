package hosts

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// probeWaits follow each sending. Together they outlast the second for which a bridge may not yet show a frame that
// its datapath has switched.
var probeWaits = []time.Duration{100 * time.Millisecond, 500 * time.Millisecond, 700 * time.Millisecond, 1200 * time.Millisecond}

// mostProbes bounds those that one chassis sends at a time.
const mostProbes = 128

// Probing is one peer to be asked from one chassis.
type Probing struct {
	Chassis text.Name
	Bridge  *host.Bridge
	Network api.ID
	VLAN    int
	Peer    netip.Addr
	MAC     reach.MAC

	// Result is set by Probe.
	Result host.Probe
	// sent is when it was first sent, and busy whether the chassis was hearing the peer anyway.
	sent time.Time
	busy bool
	// heard is what its bridge has heard since.
	heard map[station]time.Time
}

// station is a MAC on a VLAN.
type station struct {
	vlan int
	mac  reach.MAC
}

func (p *Probing) open() bool { return !p.Result.Answered && p.Result.Doubt == "" }

// hears reports whether a MAC has been heard since a time, as nearly as whole seconds tell.
func (p *Probing) hears(mac reach.MAC, since time.Time) bool {
	at, known := p.heard[station{p.VLAN, mac}]
	return known && !at.Before(since)
}

// Probe sends each probe until it is answered, or has had its tries. wait reports false to give up.
func Probe(run Runner, wait func(time.Duration) bool, all []*Probing) {
	byChassis := map[text.Name][]*Probing{}
	for _, p := range all {
		p.Result = host.Probe{Network: p.Network, Peer: p.Peer, At: time.Now()}
		switch {
		case !plainName(p.Bridge.Name):
			p.Result.Doubt = badBridge(p.Bridge.Name).Cause
		case len(byChassis[p.Chassis]) == mostProbes:
			p.Result.Doubt = fmt.Sprintf("a chassis sends at most %d probes at a time", mostProbes)
		default:
			byChassis[p.Chassis] = append(byChassis[p.Chassis], p)
		}
	}
	onEach := func(do func(Runner, []*Probing)) {
		var group sync.WaitGroup
		for _, own := range byChassis {
			group.Go(func() { do(run, own) })
		}
		group.Wait()
	}
	onEach(listen)
	for _, pause := range probeWaits {
		if !slices.ContainsFunc(all, (*Probing).open) {
			return
		}
		onEach(send)
		if !wait(pause) {
			giveUp(all, "the probe was cut short")
			return
		}
		onEach(listen)
	}
	for _, p := range all {
		if p.open() {
			p.Result.Witness, p.Result.Doubt = judgeSilence(p, all)
		}
	}
}

func giveUp(probings []*Probing, why string) {
	for _, p := range probings {
		if p.open() {
			p.Result.Doubt = why
		}
	}
}

func send(run Runner, own []*Probing) {
	for _, p := range own {
		if !p.open() {
			continue
		}
		if p.sent.IsZero() {
			p.sent = time.Now()
		}
		if _, problem := run(p.Chassis, sendProbe(p.Bridge.Name, probeFrame(probeMAC(p.Chassis), p.VLAN, p.Peer))); problem.Kind != "" {
			giveUp(own, problem.Cause)
		}
	}
}

// listen reads each bridge once, also for probes that have been answered: those chassis may hear the others' probes.
func listen(run Runner, own []*Probing) {
	read := map[*host.Bridge]map[station]time.Time{}
	for _, p := range own {
		if p.Result.Doubt != "" {
			continue
		}
		if read[p.Bridge] == nil {
			output, problem := run(p.Chassis, readLearnt(p.Bridge.Name))
			heard, err := parseLearnt(output, p.Bridge, time.Now())
			if problem.Kind == "" && err != nil {
				problem = garbled(ovsAppctl, err)
			}
			if problem.Kind != "" {
				for _, other := range own {
					other.heard = nil
				}
				giveUp(own, problem.Cause)
				return
			}
			read[p.Bridge] = heard
		}
		p.heard = read[p.Bridge]
		if p.sent.IsZero() {
			const lately = 5 * time.Second
			p.busy = p.hears(p.MAC, time.Now().Add(-lately))
		} else if p.hears(p.MAC, p.sent) {
			p.Result.Answered = true
		}
	}
}

// judgeSilence looks for a chassis that shows the silence to be this one's fault. A bridge does not tell an answer from
// the peer's other frames, and some routers ignore probes. So a chassis that was hearing the peer anyway counts only
// if the silent one's probes have not reached it either.
func judgeSilence(silent *Probing, all []*Probing) (witness text.Name, doubt string) {
	doubt = fmt.Sprintf("no chassis hears %s, which may be down or ignore probes", silent.Peer)
	for _, other := range all {
		switch {
		case other.Network != silent.Network || other.Peer != silent.Peer || !other.Result.Answered || other.heard == nil:
		case other.busy && other.hears(probeMAC(silent.Chassis), silent.sent):
			doubt = fmt.Sprintf("%s does not answer, and may ignore probes: they do reach %s", silent.Peer, other.Chassis)
		default:
			return other.Chassis, ""
		}
	}
	return "", doubt
}

// parseLearnt reads fdb/show. It leaves out what has come from OVN's side of the bridge, and static entries.
func parseLearnt(output []byte, bridge *host.Bridge, now time.Time) (map[station]time.Time, error) {
	heading, rows, _ := strings.Cut(string(output), "\n")
	if !slices.Equal(strings.Fields(strings.ToLower(heading)), []string{"port", "vlan", "mac", "age"}) {
		return nil, errors.New("it is no list of MACs")
	}
	fromOVN := map[string]bool{}
	for _, patch := range bridge.Patches {
		fromOVN[strconv.Itoa(patch.OFPort)] = patch.Localnet != ""
	}
	heard := map[station]time.Time{}
	for line := range strings.Lines(rows) {
		fields := strings.Fields(line)
		if len(fields) != 4 || fromOVN[fields[0]] {
			continue
		}
		vlan, vlanErr := strconv.Atoi(fields[1])
		mac, isMAC := reach.ParseMAC(fields[2])
		age, ageErr := strconv.ParseUint(fields[3], 10, 31)
		if vlanErr == nil && isMAC && ageErr == nil {
			heard[station{vlan, mac}] = now.Add(-time.Duration(age) * time.Second)
		}
	}
	return heard, nil
}
