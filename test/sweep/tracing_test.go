package sweep

import (
	"cmp"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ovnsight/test/ovsdbtest"
)

// tracing asks ovn-trace about the southbound database as it is now. Starting it costs as much as fifty traces, so a
// trace of the sound cloud is used again while the datapaths that it crossed are unchanged.
type tracing struct {
	t      *testing.T
	server *ovsdbtest.Server
	daemon *ovsdbtest.Tracer
	// sound and current hold the traces by microflow. The digests are by datapath, and "" is for what they all share.
	sound, current        map[string]*traced
	soundDigests, digests map[string]uint64
}

// traced is every way that ovn-trace finds for one packet.
type traced struct {
	ways      []way
	datapaths []string
	// backends is as the load balancer's action lists them: a trace does not show the port that it chose.
	backends string
}

// way is one of the choices of a load balancer or of equal routes.
type way struct {
	frames []frame
	// needs lists the bindings that some chassis must have claimed. ovn-trace takes that for granted.
	needs []string
	// endsAtACL is whether an ACL is the last thing that the packet met.
	endsAtACL bool
}

// frame is what leaves by a port. Its fields are those that OVN has set, with MACs as twelve digits.
type frame struct {
	port, fromMAC, toMAC, source string
	// answer is the MAC in an ARP reply.
	answer string
}

var digestSeed = maphash.MakeSeed()

// reset forgets the traces of the last state. The first state is the sound one.
func (r *tracing) reset(south database) {
	r.close()
	r.current, r.digests = map[string]*traced{}, digestsOf(south)
	if r.sound == nil {
		r.sound, r.soundDigests = r.current, r.digests
	}
}

func (r *tracing) close() {
	if r.daemon != nil {
		r.daemon.Close()
		r.daemon = nil
	}
}

// digestsOf sums up all that ovn-trace reads. It leaves out UUIDs and tunnel keys, which change when a row is made again.
func digestsOf(south database) map[string]uint64 {
	digests := map[string]uint64{}
	sum := func(row columns, names ...string) uint64 {
		var hash maphash.Hash
		hash.SetSeed(digestSeed)
		for _, name := range names {
			for _, value := range [...][]atom{row[name].keys, row[name].values, {";"}} {
				for _, word := range value {
					_, _ = hash.WriteString(string(word))
				}
			}
		}
		return hash.Sum64()
	}
	nameOf := map[atom]string{}
	for uuid, datapath := range south["Datapath_Binding"] {
		nameOf[refAtom(uuid)] = cmp.Or(datapath["external_ids"].get("logical-switch"), datapath["external_ids"].get("logical-router"))
	}
	add := func(datapaths datum, value uint64) {
		for _, ref := range datapaths.keys {
			digests[nameOf[ref]] += value
		}
	}
	for _, row := range south["Logical_Flow"] {
		value := sum(row, "pipeline", "table_id", "priority", "match", "actions")
		add(row["logical_datapath"], value)
		add(south["Logical_DP_Group"][row["logical_dp_group"].text()]["datapaths"], value)
	}
	for _, row := range south["Port_Binding"] {
		add(row["datapath"], sum(row, "logical_port", "type", "mac", "port_security")+maphash.String(digestSeed, row["options"].get("peer")))
		digests[""] += sum(row, "logical_port")
	}
	for _, row := range south["MAC_Binding"] {
		add(row["datapath"], sum(row, "logical_port", "ip", "mac"))
	}
	for _, row := range south["Multicast_Group"] {
		for _, ref := range row["ports"].keys {
			add(row["datapath"], sum(row, "name")*sum(south["Port_Binding"][ref.text()], "logical_port"))
		}
	}
	for _, row := range south["Address_Set"] {
		digests[""] += sum(row, "name", "addresses")
	}
	for _, row := range south["Port_Group"] {
		_, name, _ := strings.Cut(row["name"].text(), "_") // after its datapath's tunnel key
		digests[""] += maphash.String(digestSeed, name) * sum(row, "ports")
	}
	return digests
}

var (
	datapathsCrossed = regexp.MustCompile(`ingress\(dp="([^"]+)"`)
	backendLists     = regexp.MustCompile(`\(backends=([^;)]+)`)
	ownPacket        = regexp.MustCompile(`^(arp|nd_|icmp|tcp_reset|sctp_abort|reject)`)
	routeChoices     = regexp.MustCompile(`select\(([^)]+)\)`)
	residents        = regexp.MustCompile(`(?:[^!]is_chassis_resident\(|outport = )"(cr-[^"]+)"|[^!]is_chassis_resident\("([^"]+)"`)
)

// mostTries makes it less likely than one in 10^8 that one of two ways is never chosen.
const mostTries = 30

func (r *tracing) trace(microflow string) *traced {
	if known := r.current[microflow]; known != nil {
		return known
	}
	if known := r.sound[microflow]; known != nil && !slices.ContainsFunc(known.datapaths, func(name string) bool { return r.digests[name] != r.soundDigests[name] }) {
		return known
	}
	if r.daemon == nil {
		r.daemon = ovsdbtest.NewTracer(r.t, r.server, "new", 4000)
	}
	result, seen := &traced{datapaths: []string{""}}, map[string]bool{}
	for tries, ways := 0, 1; len(seen) < ways && tries < mostTries; tries++ {
		output := r.daemon.Trace("--detailed", "--minimal", microflow)
		if seen[output] {
			continue
		}
		seen[output] = true
		detailed, minimal, _ := strings.Cut(output, "# Minimal trace.")
		next := way{frames: framesOf(minimal)}
		for _, found := range search(datapathsCrossed, detailed, "ingress(") {
			result.datapaths = append(result.datapaths, found[1])
		}
		for _, found := range search(residents, detailed, "is_chassis_resident", `outport = "cr-`) {
			next.needs = append(next.needs, found[1]+found[2])
		}
		for _, found := range search(backendLists, detailed, "(backends=") {
			result.backends, ways = found[1], max(ways, 1+strings.Count(found[1], ","))
		}
		for _, found := range search(routeChoices, detailed, "select(") {
			ways = max(ways, 1+strings.Count(found[1], ","))
		}
		last := detailed[max(0, strings.LastIndex(detailed, ". l")):]
		next.endsAtACL = strings.HasPrefix(last, ". ls_in_acl") || strings.HasPrefix(last, ". ls_out_acl") || strings.Contains(detailed, "reject {")
		result.ways = append(result.ways, next)
	}
	r.current[microflow] = result
	return result
}

// search tries a pattern only on the lines that have one of some words, which is many times faster.
func search(pattern *regexp.Regexp, text string, words ...string) (found [][]string) {
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) }) {
			found = append(found, pattern.FindAllStringSubmatch(line, -1)...)
		}
	}
	return found
}

func digits(mac string) string {
	plain := strings.TrimPrefix(strings.ReplaceAll(mac, ":", ""), "0x")
	return strings.Repeat("0", max(0, 12-len(plain))) + plain
}

// framesOf reads ovn-trace's minimal form. What a router sends of its own accord, such as an ARP request, is not the packet.
func framesOf(minimal string) (frames []frame) {
	type block struct {
		frame
		own bool
	}
	stack := []block{{}}
	for line := range strings.Lines(minimal) {
		line = strings.TrimSuffix(strings.TrimSpace(line), ";")
		top := &stack[len(stack)-1]
		switch field, value, _ := strings.Cut(line, " = "); {
		case strings.HasSuffix(line, "{"):
			inner := *top
			if _, rest, is := strings.Cut(line, "(ip4.src="); is {
				inner.source, _, _ = strings.Cut(rest, ")")
			}
			inner.own = inner.own || ownPacket.MatchString(line)
			stack = append(stack, inner)
		case line == "}":
			stack = stack[:len(stack)-1]
		case strings.HasPrefix(line, `output("`) && !top.own:
			top.port = strings.Split(line, `"`)[1]
			frames = append(frames, top.frame)
		case field == "eth.src":
			top.fromMAC = digits(value)
		case field == "eth.dst":
			top.toMAC = digits(value)
		case field == "ip4.src":
			top.source = value
		case field == "arp.sha":
			top.answer = digits(value)
		}
	}
	return frames
}
