package hosts

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// ofproto/trace prints a pass for each time that the packet goes through the datapath. A pass lists the flows that it
// meets, and ends with the datapath's actions. Only those tell what becomes of the packet: the flows' own changes are
// undone as each clone returns.

var (
	resumeLine     = regexp.MustCompile(`^recirc\((0x[0-9a-f]+|\d+)\) - resume`)
	bridgeLine     = regexp.MustCompile(`^bridge\("(.*)"\)$`)
	flowLine       = regexp.MustCompile(`^(\d{1,3})\. (.*)$`)
	lowestPriority = regexp.MustCompile(`\bpriority 0\b`)
	portLine       = regexp.MustCompile(`^(\S+) \d+/(\d+):`)
	// These three are in what either datapath prints of a tunnel's header.
	tunnelID     = regexp.MustCompile(`\b(?:tun_id|vni)=(0x[0-9a-f]+)`)
	tunnelRemote = regexp.MustCompile(`(?:tunnel|ipv4|ipv6)\([^()]*?\b(?:ipv6_)?dst=([0-9a-f.:]+)`)
	tunnelPorts  = regexp.MustCompile(`class=0x102,type=0x80,len=4,(0x[0-9a-f]+|0)`)
)

// mostNested bounds the actions within actions.
const mostNested = 32

const (
	switchedNowhere = "the bridge's own switching sends it nowhere"
	noLivePort      = "a flow has no live port or bucket to send it to"
	toController    = "it goes to ovn-controller first, as when a neighbour's MAC is to be asked for"
)

type datapathPort struct {
	bridge, name text.Name
	// tunnel marks the one port that all tunnels of a type share.
	tunnel bool
}

// parseDatapathPorts reads dpif/show, and gives each bridge the ports of its datapath, by number.
func parseDatapathPorts(output []byte) map[text.Name]map[string]datapathPort {
	byBridge := map[text.Name]map[string]datapathPort{}
	var ports map[string]datapathPort
	var bridge text.Name
	for line := range strings.Lines(string(output)) {
		trimmed := strings.TrimSpace(line)
		switch found := portLine.FindStringSubmatch(trimmed); {
		case line[0] != ' ' && line[0] != '\t':
			ports = map[string]datapathPort{}
		case ports == nil:
		case found != nil:
			ports[found[2]] = datapathPort{bridge, text.Name(shorten(found[1])), strings.Contains(trimmed, "remote_ip=")}
		case strings.HasSuffix(trimmed, ":") && !strings.Contains(trimmed, " "):
			bridge = text.Name(shorten(strings.TrimSuffix(trimmed, ":")))
			byBridge[bridge] = ports
		}
	}
	return byBridge
}

type traceReader struct {
	host.Course
	ports map[string]datapathPort
	// passes holds the lines of each pass that is still to be read, by its recirculation id.
	passes map[string][]string
	next   []string
	hash   int
	// natTo is the address that conntrack has been told to translate to.
	natTo netip.Addr
	// stopDoubt says why the last flow may not be the packet's end. OVN goes on to further tables after an output, so
	// only another bridge or bucket clears it.
	stopDoubt string
	// lastAsks is whether the last flow sends to the controller. The datapath's actions can omit that after check_pkt_len.
	lastAsks bool
}

func parseTrace(output []byte, entry host.Entry, ports map[string]datapathPort) (host.Course, error) {
	r := traceReader{ports: ports, passes: map[string][]string{}, next: []string{""}, hash: entry.Hash}
	id := ""
	for line := range strings.Lines(string(output)) {
		line = strings.TrimSpace(line)
		if found := resumeLine.FindStringSubmatch(line); found != nil {
			id = found[1]
		}
		r.passes[id] = append(r.passes[id], line)
	}
	for ; len(r.next) > 0; r.next = r.next[1:] {
		lines := r.passes[r.next[0]]
		delete(r.passes, r.next[0])
		if err := r.readPass(lines, entry.Frame); err != nil {
			return host.Course{}, err
		}
	}
	if r.lastAsks && len(r.Outputs) == 0 {
		r.stopDoubt = toController
	}
	if r.Doubt == "" && (r.stopDoubt != noLivePort || len(r.Outputs) == 0) {
		r.Doubt = r.stopDoubt
	}
	return r.Course, nil
}

func (r *traceReader) readPass(lines []string, entered host.Frame) error {
	frame := host.Frame{Protocol: entered.Protocol, Hash: r.hash}
	var bridge text.Name
	for _, line := range lines {
		if fields, is := strings.CutPrefix(line, "Flow: "); is {
			setFields(&frame, fields)
			r.Destination = frame.Destination
			if r.natTo.IsValid() && r.natTo != frame.Source.Addr() && r.natTo != frame.Destination.Addr() {
				r.Doubt = "this Open vSwitch does not show what NAT does"
			}
			r.natTo = netip.Addr{}
		} else if actions, is := strings.CutPrefix(line, "Datapath actions: "); is {
			if !frame.Destination.IsValid() || r.Last.Bridge == "" {
				return errors.New("it shows no packet, or no flow")
			}
			r.act(actions, frame, 0)
			if slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Translation failed") }) {
				r.Doubt = "the switch gave up on following it"
			}
			return nil
		} else if found := bridgeLine.FindStringSubmatch(line); found != nil {
			bridge, r.stopDoubt = text.Name(shorten(found[1])), ""
		} else if found := flowLine.FindStringSubmatch(line); found != nil {
			r.meet(bridge, found[1], found[2])
		} else {
			r.note(line)
		}
	}
	return errors.New("it has no datapath actions")
}

func (r *traceReader) meet(bridge text.Name, table, match string) {
	number, _ := strconv.Atoi(table) // it has only digits
	r.Last, r.lastAsks = host.Flow{Bridge: bridge, Table: number}, false
	if strings.HasPrefix(match, "No match") {
		return
	}
	if !lowestPriority.MatchString(match) {
		r.Last.Match = shorten(match)
	}
	outport := false
	for field := range strings.SplitSeq(match, ",") {
		name, value, _ := strings.Cut(field, "=")
		outport = outport || name == "reg15"
		if key, err := strconv.ParseUint(value, 0, 64); name == "metadata" && err == nil && (len(r.Datapaths) == 0 || r.Datapaths[len(r.Datapaths)-1] != key) {
			r.Datapaths, r.Leaving = append(r.Datapaths, key), false
		}
	}
	r.Leaving = r.Leaving || outport
}

// note reads a flow's action, or the switch's remark on one.
func (r *traceReader) note(line string) {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	}
	switch {
	case starts("-> using bucket"):
		r.Chose, r.stopDoubt = true, ""
	case starts(">>>>"):
		r.Doubt = "the switch says: " + shorten(strings.Trim(line, "<> "))
	case starts(">>", "-> neighbor cache miss"):
		r.stopDoubt = "the switch says: " + shorten(strings.Trim(line, "<>- "))
	case starts("controller("):
		r.lastAsks = true
	case starts("move:NXM_NX_CT_TP_DST"):
		r.LacksPort = true
	case starts("NORMAL"):
		r.stopDoubt = switchedNowhere
	case starts("output", "bundle", "group") && r.stopDoubt == "":
		r.stopDoubt = noLivePort
	}
}

// act applies a list of datapath actions to a frame.
func (r *traceReader) act(actions string, frame host.Frame, depth int) {
	if depth > mostNested {
		r.Doubt = "its actions are nested too deep"
		return
	}
	var tunnel *host.Output
	hashed := false
	for _, action := range splitActions(actions) {
		name, arguments, _ := strings.Cut(strings.TrimSuffix(action, ")"), "(")
		port, isPort := r.ports[action]
		switch {
		case name == "tnl_push": // what follows is about the outer packet
			r.Outputs = append(r.Outputs, tunnelOutput(arguments, frame))
			return
		case name == "set" && strings.HasPrefix(arguments, "tunnel("):
			tunnel = new(tunnelOutput(arguments, frame))
		case name == "set":
			header, fields, _ := strings.Cut(strings.TrimSuffix(arguments, ")"), "(")
			setHeader(&frame, header, fields)
		case name == "push_vlan":
			setFields(&frame, arguments)
		case name == "pop_vlan":
			frame.VLAN = 0
		case name == "clone":
			r.act(arguments, frame, depth+1)
		case name == "check_pkt_len": // a first packet is small
			if branches := splitActions(arguments); len(branches) == 3 {
				r.act(strings.TrimSuffix(strings.TrimPrefix(branches[2], "le("), ")"), frame, depth+1)
			} else {
				r.Doubt = "its actions cannot be read"
			}
		case name == "ct":
			r.natTo = natTarget(arguments)
		case name == "hash":
			hashed = true
		case name == "recirc" && r.passes[arguments] != nil && !slices.Contains(r.next, arguments):
			r.next = append(r.next, arguments)
		case name == "lb_output", name == "recirc" && hashed && r.stopDoubt == switchedNowhere: // a bond
			r.Outputs = append(r.Outputs, host.Output{Bridge: r.Last.Bridge, Frame: frame})
		case name == "recirc":
			r.Doubt = "the datapath takes it on, and the switch does not show how"
		case strings.Contains(action, "controller("):
			r.stopDoubt = toController
		case tunnel != nil && port.tunnel:
			frame.TunnelID, frame.TunnelPorts = tunnel.TunnelID, tunnel.TunnelPorts
			r.Outputs = append(r.Outputs, host.Output{Remote: tunnel.Remote, Frame: frame})
		case isPort:
			r.Outputs = append(r.Outputs, host.Output{Bridge: port.bridge, Port: port.name, Frame: frame})
		case !slices.Contains([]string{"drop", "ct_clear", "meter", "sample", "psample", "userspace"}, name):
			r.Doubt = "its action " + shorten(name) + " is not followed"
		}
	}
}

// splitActions cuts at the commas that no bracket encloses.
func splitActions(list string) (actions []string) {
	depth, start := 0, 0
	for i, c := range list + "," {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && (depth == 0 || i == len(list)) && i > start:
			actions, start = append(actions, list[start:i]), i+1
		}
	}
	return actions
}

func tunnelOutput(header string, frame host.Frame) host.Output {
	find := func(pattern *regexp.Regexp) string {
		if found := pattern.FindStringSubmatch(header); found != nil {
			return found[1]
		}
		return ""
	}
	// What cannot be read stays zero, and such a frame is followed no further.
	remote, _ := netip.ParseAddr(find(tunnelRemote))
	frame.TunnelID, _ = strconv.ParseUint(find(tunnelID), 0, 24)
	frame.TunnelPorts, _ = strconv.ParseUint(find(tunnelPorts), 0, 32)
	return host.Output{Remote: remote, Frame: frame}
}

var natAddress = regexp.MustCompile(`nat\((?:src|dst)=(?:\[([0-9a-f:]+)\]|(\d+\.[\d.]+)|([0-9a-f:]+))`)

func natTarget(ct string) (address netip.Addr) {
	if found := natAddress.FindStringSubmatch(ct); found != nil {
		address, _ = netip.ParseAddr(found[1] + found[2] + found[3])
	}
	return address
}

// setHeader applies the datapath's notation, in which each header has a src and a dst.
func setHeader(frame *host.Frame, header, fields string) {
	prefix := map[string]string{"eth": "dl_", "ipv4": "nw_", "ipv6": "nw_", "tcp": "tp_", "udp": "tp_", "sctp": "tp_"}[header]
	for field := range strings.SplitSeq(strings.Replace(fields, "hlimit", "ttl", 1), ",") {
		setFields(frame, prefix+field)
	}
}

// setFields applies OpenFlow's notation.
func setFields(frame *host.Frame, fields string) {
	for field := range strings.SplitSeq(fields, ",") {
		name, value, _ := strings.Cut(field, "=")
		mac, isMAC := reach.ParseMAC(value)
		address, addressErr := netip.ParseAddr(value)
		isAddress := addressErr == nil && address.Zone() == ""
		number, numberErr := strconv.ParseUint(value, 10, 16)
		switch {
		case name == "dl_src" && isMAC:
			frame.SourceMAC = mac
		case name == "dl_dst" && isMAC:
			frame.DestinationMAC = mac
		case (name == "nw_src" || name == "ipv6_src") && isAddress:
			frame.Source = netip.AddrPortFrom(address, frame.Source.Port())
		case (name == "nw_dst" || name == "ipv6_dst") && isAddress:
			frame.Destination = netip.AddrPortFrom(address, frame.Destination.Port())
		case numberErr != nil:
		case name == "tp_src":
			frame.Source = netip.AddrPortFrom(frame.Source.Addr(), uint16(number))
		case name == "tp_dst":
			frame.Destination = netip.AddrPortFrom(frame.Destination.Addr(), uint16(number))
		case name == "nw_ttl":
			frame.TTL = int(number)
		case name == "dl_vlan" || name == "vid":
			frame.VLAN = int(number)
		}
	}
}
