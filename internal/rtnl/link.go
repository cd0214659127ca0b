package rtnl

import (
	"net/netip"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

const create = unix.NLM_F_CREATE | unix.NLM_F_EXCL

func linkMessage(index int, flags, change uint32) *nl.IfInfomsg {
	return &nl.IfInfomsg{IfInfomsg: unix.IfInfomsg{Index: int32(index), Flags: flags, Change: change}}
}

// VethEnd describes one device of a veth pair.
type VethEnd struct {
	Name       string
	Index, MTU int
	MAC        [6]byte
	// Namespace is a descriptor of the namespace to be born in, which costs far less than moving there.
	Namespace int
	// Down leaves the first end as the second is.
	Down bool
}

func (e VethEnd) attributes(flags uint32) []nl.NetlinkRequestData {
	return []nl.NetlinkRequestData{
		linkMessage(e.Index, flags, flags),
		attrText(unix.IFLA_IFNAME, e.Name),
		nl.NewRtAttr(unix.IFLA_ADDRESS, e.MAC[:]),
		attr32(unix.IFLA_MTU, e.MTU),
		attr32(unix.IFLA_NET_NS_FD, e.Namespace),
		// The default is a queue for each CPU, and each queue is a directory in sysfs.
		attr32(unix.IFLA_NUM_TX_QUEUES, 1),
		attr32(unix.IFLA_NUM_RX_QUEUES, 1),
		GSOSize(LargestGSO),
	}
}

// AddVeth makes a pair with its first end up. The kernel cannot raise the second in the same request.
func AddVeth(first, second VethEnd, ofFirst ...Setting) Request {
	peer := nest(nl.VETH_INFO_PEER, second.attributes(0)...)
	info := nest(unix.IFLA_LINKINFO, attrText(nl.IFLA_INFO_KIND, "veth"), nest(nl.IFLA_INFO_DATA, peer))
	flags := uint32(unix.IFF_UP)
	if first.Down {
		flags = 0
	}
	return newRequest("adding a veth pair", unix.RTM_NEWLINK, create, append(append(first.attributes(flags), ofFirst...), info)...)
}

// A Setting is one attribute of a device.
type Setting = nl.NetlinkRequestData

// Master puts a device into a bridge.
func Master(bridge int) Setting { return attr32(unix.IFLA_MASTER, bridge) }

// MTU sets a device's MTU.
func MTU(bytes int) Setting { return attr32(unix.IFLA_MTU, bytes) }

// QueueLength sets the packets that a device's default queue holds.
func QueueLength(packets int) Setting { return attr32(unix.IFLA_TXQLEN, packets) }

// LargestGSO is the kernel's GSO_MAX_SIZE.
const LargestGSO = 8 * 65535

// GSOSize limits the IPv4 packets that TCP builds for a device. Before Linux 6.3 it is ignored, and they stay at 64 KiB.
func GSOSize(bytes int) Setting { return attr32(unix.IFLA_GSO_IPV4_MAX_SIZE, bytes) }

// Set changes a device and leaves it up or down as it is.
func Set(index int, settings ...Setting) Request {
	return newRequest("setting up a device", unix.RTM_SETLINK, 0, append([]Setting{linkMessage(index, 0, 0)}, settings...)...)
}

// SetUp changes a device and raises it.
func SetUp(index int, settings ...Setting) Request {
	return newRequest("raising a device", unix.RTM_SETLINK, 0, append([]Setting{linkMessage(index, unix.IFF_UP, unix.IFF_UP)}, settings...)...)
}

// SetDown lowers a device.
func SetDown(index int) Request {
	return newRequest("lowering a device", unix.RTM_SETLINK, 0, linkMessage(index, 0, unix.IFF_UP))
}

// AddAddress gives a device a lone IPv4 address.
func AddAddress(index int, address netip.Addr) Request {
	message := &nl.IfAddrmsg{IfAddrmsg: unix.IfAddrmsg{Family: unix.AF_INET, Prefixlen: 32, Index: uint32(index)}}
	return newRequest("adding an address", unix.RTM_NEWADDR, create, message, nl.NewRtAttr(unix.IFA_LOCAL, address.AsSlice()))
}

// SetRoute routes an IPv4 network through a device.
func SetRoute(index int, network netip.Prefix, source netip.Addr) Request {
	message := nl.NewRtMsg()
	message.Family, message.Dst_len, message.Scope = unix.AF_INET, uint8(network.Bits()), unix.RT_SCOPE_LINK
	return newRequest("adding a route", unix.RTM_NEWROUTE, unix.NLM_F_CREATE|unix.NLM_F_REPLACE, message,
		nl.NewRtAttr(unix.RTA_DST, network.Addr().AsSlice()), nl.NewRtAttr(unix.RTA_PREFSRC, source.AsSlice()), attr32(unix.RTA_OIF, index))
}

// PinLoopbackNeighbour makes permanent the one neighbour entry that all IPv4 through lo uses. Permanent
// entries are exempt from the limit, 1,024 by default, that all namespaces share.
func PinLoopbackNeighbour(index int) Request {
	// An ndmsg has the size and the leading fields of an ifaddrmsg followed by state, flags and type.
	message := &nl.IfAddrmsg{IfAddrmsg: unix.IfAddrmsg{Family: unix.AF_INET, Index: uint32(index)}}
	state := raw(append(nl.Uint16Attr(unix.NUD_PERMANENT), 0, 0))
	return newRequest("pinning a neighbour", unix.RTM_NEWNEIGH, unix.NLM_F_CREATE|unix.NLM_F_REPLACE, message, state,
		nl.NewRtAttr(unix.NDA_DST, make([]byte, 4)), nl.NewRtAttr(unix.NDA_LLADDR, make([]byte, 6)))
}

type raw []byte

func (r raw) Len() int          { return len(r) }
func (r raw) Serialize() []byte { return r }
