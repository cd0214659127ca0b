package switchsim

import (
	"sync/atomic"
	"unsafe"

	"github.com/cilium/ebpf/asm"

	"github.com/fabriclab/fabriclab/internal/bpf"
	"github.com/fabriclab/fabriclab/rapidio"
)

// HopLimit ends frames that bad tables send in circles, as a bridge alone never would.
type HopLimit struct {
	program bpf.Program
	// dropped is indexed by interface index.
	dropped []atomic.Uint64
}

// NewHopLimit serves all racks, whose ports have fewer than so many interface indexes.
func NewHopLimit(indexes int) (*HopLimit, error) {
	memory, err := bpf.NewMemory(8 * indexes)
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	const multicast = 1
	b := bpf.NewBuilder(32)
	b.Need(rapidio.FrameHeader, "pass")
	b.Emit(
		asm.LoadMem(asm.R0, bpf.Data, 0, asm.Byte),
		asm.JSet.Imm(asm.R0, multicast, "pass"),
		asm.LoadMem(asm.R0, bpf.Data, rapidio.SwitchCount, asm.Byte),
		asm.JGE.Imm(asm.R0, rapidio.MaxSwitches, "count"),
		asm.Add.Imm(asm.R0, 1),
		asm.StoreMem(bpf.Data, rapidio.SwitchCount, asm.R0, asm.Byte),
	)
	b.Label("pass")
	b.Return(bpf.Pass)
	b.Label("count")
	b.Emit(
		asm.LoadMem(asm.R1, bpf.Skb, bpf.SkbIfindex, asm.Word),
		asm.JGE.Imm(asm.R1, int32(indexes), "drop"),
		asm.LSh.Imm(asm.R1, 3),
		asm.LoadMapValue(asm.R4, memory.FD, 0),
		asm.Add.Reg(asm.R4, asm.R1),
		asm.Mov.Imm(asm.R0, 1),
		asm.AddAtomic.Mem(asm.R4, asm.R0, asm.DWord, 0),
	)
	b.Label("drop")
	b.Return(bpf.Swallow)
	program, err := b.Load("hop_limit")
	return &HopLimit{program, unsafe.Slice((*atomic.Uint64)(unsafe.Pointer(&memory.Bytes[0])), indexes)}, err
}
