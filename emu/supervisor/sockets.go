package supervisor

import (
	"context"
	"errors"
	"net/netip"
	"syscall"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/internal/protocol"
	"github.com/fabriclab/fabriclab/internal/rpc"
	"github.com/fabriclab/fabriclab/topo"
)

var errNoDescriptors = errors.New("the supervisor is out of descriptors")

func (s *supervisor) enter(_ context.Context, caller *rpc.Caller, request protocol.EnterRequest) (address netip.Addr, err error) {
	server, err := s.network.FindKind(topo.Server, request.Server)
	if err != nil {
		return address, err
	}
	if request.Host != "" {
		host, err := s.network.FindKind(topo.Server, request.Host)
		if err != nil {
			return address, err
		}
		address = topo.ServerID(host).Address()
	}
	if len(caller.Files) != 1 {
		return address, errNoDescriptors
	}
	namespace := syscall.UnixRights(int(s.network.Namespace(server)))
	return address, syscall.Sendmsg(int(caller.Files[0].Fd()), []byte{0}, namespace, nil, syscall.MSG_DONTWAIT)
}

func outlive(ctx context.Context, caller *rpc.Caller, none rpc.None) (rpc.None, error) {
	caller.Report(api.Progress{})
	<-ctx.Done()
	return none, nil
}
