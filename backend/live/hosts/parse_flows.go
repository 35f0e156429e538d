package hosts

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"

	"ovnsight/backend/model/host"
)

// A table with the same counters as the one before it is printed as "ditto", and so is a run of them.
var tableSyntax = regexp.MustCompile(`tables? (\d{1,3})(?:\.\.\.(\d{1,3}))?(?: \(".*"\))?:\s+(?:active=(\d{1,9})|ditto)`)

func parseFlowTables(output []byte) (flows host.Flows, err error) {
	entries := tableSyntax.FindAllSubmatch(output, 256)
	if !bytes.HasPrefix(output, []byte("OFPST_TABLE reply")) || len(entries) == 0 || string(entries[0][1]) != "0" {
		return flows, errors.New("it lists no flow tables")
	}
	var inFirst, active int
	for i, entry := range entries {
		from, to := number(string(entry[1])), number(string(entry[2]))
		if entry[3] != nil {
			active = number(string(entry[3]))
		}
		if i == 0 {
			inFirst = active
		}
		flows.Count += active * (max(from, to) - from + 1)
	}
	flows.Lost = inFirst == 0 || inFirst == flows.Count
	return flows, nil
}

// number is 0 for anything but a number.
func number(word string) int {
	n, _ := strconv.Atoi(word)
	return n
}

// parseBFDFlows keeps the flows that hand a gateway address's BFD packets to ovn-controller. The dump also has those
// for its own packets, and any security group rule about that port.
func parseBFDFlows(output []byte) (flows []host.BFDFlow, err error) {
	const header = "OFPST_FLOW reply"
	if !bytes.HasPrefix(output, []byte(header)) {
		return nil, errors.New("it lists no flows")
	}
	flows = make([]host.BFDFlow, 0, bytes.Count(output, []byte("\n")))
	// A gateway chassis lists thousands every few seconds, so the text is not copied.
	for line := range bytes.Lines(output) {
		match, actions, isFlow := bytes.Cut(line, []byte(" actions="))
		if !isFlow && !bytes.HasPrefix(line, []byte(header)) {
			return nil, fmt.Errorf("%q is no flow", shorten(string(line)))
		}
		// 0x17 is OVN's code for a BFD message.
		if !bytes.Contains(actions, []byte("controller(userdata=00.00.00.17")) {
			continue
		}
		flow, err := parseBFDFlow(match)
		if err != nil {
			return nil, err
		}
		flows = append(flows, flow)
	}
	return flows, nil
}

func parseBFDFlow(match []byte) (flow host.BFDFlow, err error) {
	field := func(key string) string {
		_, rest, _ := bytes.Cut(match, []byte(key))
		value, _, _ := bytes.Cut(rest, []byte(","))
		return string(value)
	}
	packets, idle, address, datapath := field("n_packets="), field("idle_age="), field("w_dst="), field("metadata=")
	if address == "" {
		address = field("v6_dst=")
	}
	var failed [4]error
	flow.Packets, failed[0] = strconv.ParseUint(packets, 10, 64)
	flow.Idle, failed[1] = strconv.Atoi(idle)
	flow.Address, failed[2] = netip.ParseAddr(address)
	flow.Datapath, failed[3] = strconv.ParseUint(datapath, 0, 64)
	if failed != [4]error{} || flow.Idle < 0 || flow.Address.Zone() != "" {
		return flow, fmt.Errorf("a BFD flow lacks its counters or its address: %s", shorten(string(match)))
	}
	return flow, nil
}

var mtuSyntax = regexp.MustCompile(`> mtu (\d{1,6}) `)

// parseMTU is 0 if ip gave none.
func parseMTU(output []byte) int {
	if found := mtuSyntax.FindSubmatch(output); found != nil {
		return number(string(found[1]))
	}
	return 0
}
