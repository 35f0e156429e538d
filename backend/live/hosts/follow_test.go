package hosts_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ovnsight/backend/live/hosts"
	"ovnsight/backend/model/host"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

func savedOutput(t *testing.T, file string) string {
	t.Helper()
	printed, err := os.ReadFile(filepath.Join("testdata", "ovs-3.5", file+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return string(printed)
}

func courseOf(t *testing.T, printed string) host.Course {
	t.Helper()
	ports := savedOutput(t, "dpif-show")
	return hosts.Follower(func(_ text.Name, command hosts.Command) ([]byte, host.Problem) {
		if strings.Contains(command.String(), "dpif/show") {
			return []byte(ports), host.Problem{}
		}
		return []byte(printed), host.Problem{}
	})(host.Entry{Chassis: "gw1", Bridge: "br-int", Frame: host.Frame{Protocol: 6}})
}

func TestReadsTracesOfOVS35(t *testing.T) {
	balanced := courseOf(t, savedOutput(t, "trace-lb"))
	equal(t, "balanced", []any{len(balanced.Outputs), balanced.Chose, balanced.Datapaths[0], len(balanced.Datapaths), balanced.Leaving}, []any{1, true, uint64(3), 3, true})
	out := balanced.Outputs[0]
	equal(t, "its output", []any{out.Port, out.Destination.String(), out.TTL}, []any{text.Name("web1"), "10.0.0.11:8080", 63})

	out = courseOf(t, savedOutput(t, "trace-cross")).Outputs[0]
	equal(t, "tunnelled", []any{out.Remote.String(), out.TunnelID, out.TunnelPorts, reach.MAC(out.DestinationMAC).String()},
		[]any{"172.31.0.3", uint64(3), uint64(0x20004), "fa:16:3e:88:a8:bd"})

	dropped := courseOf(t, savedOutput(t, "trace-no-route"))
	equal(t, "dropped in the router", []any{len(dropped.Outputs), dropped.Doubt, dropped.Last.Match, len(dropped.Datapaths), dropped.Leaving}, []any{0, "", "", 2, false})
}

func onePass(lastLines, actions string) string {
	return "Flow: tcp,in_port=5,nw_src=10.0.0.5,nw_dst=10.0.0.11,nw_ttl=64,tp_dst=80\nbridge(\"br-int\")\n 0. in_port=5, priority 100\n" + lastLines + "\nDatapath actions: " + actions + "\n"
}

func TestReadsTheKernelDatapathsActions(t *testing.T) {
	const tunnel = "set(tunnel(tun_id=0x7,ipv6_dst=fd00::2,ttl=64,tp_dst=6081,geneve({class=0x102,type=0x80,len=4,0x30004}),flags(df|csum|key)))"
	course := courseOf(t, onePass("", "check_pkt_len(size=1514,gt(userspace(pid=1,controller(reason=1))),le(clone(push_vlan(vid=7,pcp=0),11),"+tunnel+",set(ipv4(ttl=63)),8))"))
	equal(t, "outputs", len(course.Outputs), 2)
	tagged, tunnelled := course.Outputs[0], course.Outputs[1]
	equal(t, "both", []any{tagged.VLAN, tunnelled.VLAN, tunnelled.TTL, tunnelled.Remote, tunnelled.TunnelPorts}, []any{7, 0, 63, netip.MustParseAddr("fd00::2"), uint64(0x30004)})
}

func TestNotesAPortThatIsReadFromConntrack(t *testing.T) {
	read := courseOf(t, onePass("move:NXM_NX_CT_TP_DST[]->NXM_NX_XXREG1[0..15]\n -> NXM_NX_XXREG1[0..15] is now 0", "drop"))
	equal(t, "lacking", []bool{read.LacksPort, courseOf(t, savedOutput(t, "trace-lb")).LacksPort}, []bool{true, false})
}

func TestOnlyAPlainEndIsADrop(t *testing.T) {
	whole := savedOutput(t, "trace-lb")
	for what, printed := range map[string]string{
		"the controller":    onePass("", "sample(sample=100.0%,actions(meter(0),userspace(pid=1,controller(reason=1))))"),
		"a MAC to ask for":  savedOutput(t, "trace-unresolved"),
		"a group's hash":    onePass("group:1", "hash(l4(0)),recirc(0x9)"),
		"switching":         onePass("NORMAL\n -> learned port is input port, dropping", "drop"),
		"no neighbour":      onePass("output:2\n -> neighbor cache miss for 172.31.0.3 on bridge br-tun, sending ARP request\n43. priority 0\n drop", "drop"),
		"too many tables":   onePass(">>>> over 4096 resubmit actions <<<<\n 9. priority 0\n drop", "drop"),
		"an unknown port":   onePass("", "99"),
		"deep nesting":      onePass("", strings.Repeat("clone(", 5000)),
		"NAT not simulated": strings.ReplaceAll(whole[:strings.LastIndex(whole, "Datapath")], "nw_dst=10.0.0.11", "nw_dst=10.0.0.100") + "Datapath actions: drop",
		"nothing":           "",
		"a login banner":    "Welcome\x1b[2J\n",
	} {
		if course := courseOf(t, printed); len(course.Outputs) > 0 || course.Doubt+course.Problem.Cause == "" {
			t.Errorf("%s reads as %+v", what, course)
		}
	}
	if match := courseOf(t, onePass(" 9. tcp\x1b[2J, priority 7\n drop", "drop")).Last.Match; match == "" || strings.Contains(match, "\x1b") {
		t.Errorf("the flow is %q", match)
	}
}
