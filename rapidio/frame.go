package rapidio

import "encoding/binary"

// An emulated link carries each packet in an Ethernet frame.
const (
	EtherType   = 0x88b5
	FrameHeader = 14
	MaxFrame    = FrameHeader + MaxPacket
	// SwitchCount is the byte of a frame's source address in which switches count themselves.
	SwitchCount = 8
)

// maintenanceMAC is link-local, so a bridge hands the frame to its agent and does not pass it on.
var maintenanceMAC = [6]byte{0x01, 0x80, 0xc2, 0, 0, 0x0e}

// MAC returns the Ethernet address by which bridges route to an ID.
func (id ID) MAC() [6]byte { return [6]byte{0x02, 0xfd, 0, 0, byte(id >> 8), byte(id)} }

// IDOf is the inverse of MAC.
func IDOf(mac [6]byte) (id ID, ok bool) {
	id = ID(binary.BigEndian.Uint16(mac[4:]))
	return id, id.MAC() == mac
}

// AppendFrame adds the packet in its Ethernet frame.
func (p Packet) AppendFrame(to []byte) ([]byte, error) {
	dest, source := p.Dest.MAC(), p.Source.MAC()
	if p.Kind.IsMaintenance() {
		dest = maintenanceMAC
	}
	return p.Append(binary.BigEndian.AppendUint16(append(append(to, dest[:]...), source[:]...), EtherType))
}

// DecodeFrame reads the packet in an Ethernet frame.
func DecodeFrame(frame []byte) (Packet, error) { return Decode(frame[min(FrameHeader, len(frame)):]) }

// MaxSwitches is the most switches that a frame crosses, as for a maintenance packet.
const MaxSwitches = 0xff

// HostReach is the most switches between a host and an endpoint that it can manage by hop count.
const HostReach = FarHops - 2
