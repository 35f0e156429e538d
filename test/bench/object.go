package main

import (
	"fmt"
	"slices"
	"time"

	"ovnsight/test/ovsdbtest"
)

// oneObject measures the commands that fetch only a neighbourhood, near the servers and 100 ms away from them.
func (b *bench) oneObject() []result {
	const peerName, mostMemory, roundTrip, mostDelay = "`ovn-nbctl list load_balancer NAME`", 60 << 20, 100 * time.Millisecond, 2 * time.Second
	s := b.cloud(b.tenants)
	// One that has all its mappings, since check waits a while before it reports a lost one.
	sound := b.connect(s.nb, "OVN_Northbound").records("Load_Balancer", `[["ip_port_mappings","includes",`+b.aMapping(s)+`]]`, "name")[0].Name
	peer := b.runner(s.job("ip_port_mappings", 1, "ovn-nbctl", "list", "load_balancer", sound))
	var afar []string
	for name, server := range map[string]*ovsdbtest.Server{"OVN_NB_DB=": s.nb, "OVN_SB_DB=": s.sb} {
		proxy := ovsdbtest.NewProxy(b.harness, server.Remote())
		proxy.Delay(roundTrip)
		afar = append(afar, name+proxy.Remote())
	}
	var results []result
	for _, command := range []struct {
		what, marker string
		most         float64
		args         []string
	}{
		{"`show lb`", sound, 0.25, []string{"show", "lb", sound}},
		{"`show router`", "router-77", 0.25, []string{"show", "router", "router-77"}},
		{"`check NAME`", `"findings"`, 0.25, []string{"check", sound, "-o", "json"}},
		{"`repair NAME --dry-run`", "Nothing to do", 0.25, []string{"repair", sound, "--dry-run"}},
		{"`trace`, from a cold start", `"verdict": "delivered"`, 0.5, []string{"trace", "vm-77-16", "10.0.0.100:80", "-o", "json"}},
	} {
		near := s.job(command.marker, 1, slices.Concat([]string{b.binary}, command.args)...)
		far := near
		far.env = afar
		ours, theirs := b.alternate(secondOfTwo(b.runner(near)), secondOfTwo(peer))
		distant, beside := b.alternate(b.runner(far), b.runner(near))
		delay := distant.elapsed - beside.elapsed
		results = append(results,
			timed(command.what+": time", peerName, ours, theirs, command.most),
			result{what: command.what + ": peak memory", target: "under " + spellMemory(mostMemory), ours: spellMemory(ours.peak), verdict: metIf(ours.peak < mostMemory)},
			result{what: command.what + ": 100 ms away", target: "at most 2 s more", ours: spellTime(delay) + " more", verdict: metIf(delay <= mostDelay)})
	}
	return results
}

// secondOfTwo keeps a short command from paying for the one before it. After the peer's dump of a table, the server
// spends 0.2 s on freeing memory during the next client's requests.
func secondOfTwo(run func() cost) func() cost {
	return func() cost {
		run()
		return run()
	}
}

// aMapping returns one tenant's mapping of the address that every hundredth has lost.
func (b *bench) aMapping(s *served) string {
	port := b.connect(s.nb, "OVN_Northbound").records("Logical_Switch_Port", `[["external_ids","includes",["map",[["neutron:port_name","vm-77-11"]]]]]`, "name")[0]
	return fmt.Sprintf(`["map",[["10.0.0.11","%s:10.0.0.2"]]]`, port.Name)
}
