package hosts

import (
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"slices"

	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
)

// probeMAC is locally administered, and a chassis's own. A gateway's would draw its traffic, and one for all chassis
// would move between the ports of the physical switch.
func probeMAC(chassis text.Name) reach.MAC {
	sum := sha256.Sum256([]byte("ovnsight probe " + chassis))
	return reach.MAC(append([]byte{0x02}, sum[:5]...))
}

// probeFrame asks who has an address, from no address at all, so that no neighbour table changes: an ARP probe
// (RFC 5227), or the solicitation of duplicate address detection (RFC 4862).
func probeFrame(own reach.MAC, vlan int, peer netip.Addr) []byte {
	var tag []byte
	if vlan != 0 {
		tag = binary.BigEndian.AppendUint16([]byte{0x81, 0}, uint16(vlan&0xfff))
	}
	target := peer.AsSlice()
	if peer.Is4() {
		const shortest = 60
		request := []byte{0x08, 0x06, 0, 1, 0x08, 0, 6, 4, 0, 1}
		frame := slices.Concat(slices.Repeat([]byte{0xff}, 6), own[:], tag, request, own[:], make([]byte, 4+6), target)
		return append(frame, make([]byte, shortest-len(frame))...)
	}
	const icmp, solicitation, hopLimit = 58, 135, 255
	group := slices.Concat([]byte{0xff, 0x02}, make([]byte, 9), []byte{1, 0xff}, target[13:])
	message := slices.Concat([]byte{solicitation}, make([]byte, 7), target)
	length := byte(len(message))
	binary.BigEndian.PutUint16(message[2:], checksum(slices.Concat(group, []byte{0, length, 0, icmp}, message)))
	header := []byte{0x86, 0xdd, 0x60, 0, 0, 0, 0, length, icmp, hopLimit}
	return slices.Concat([]byte{0x33, 0x33}, group[12:], own[:], tag, header, make([]byte, 16), group, message)
}

func checksum(words []byte) uint16 {
	var sum uint32
	for word := range slices.Chunk(words, 2) {
		sum += uint32(binary.BigEndian.Uint16(word))
	}
	for sum > 0xffff {
		sum = sum&0xffff + sum>>16
	}
	return ^uint16(sum)
}
