package main

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
)

// usedMiB is all the memory that is neither free nor a cache of files, so it includes the kernel's.
func usedMiB() float64 {
	info := must(must(procfs.NewDefaultFS()).Meminfo())
	kib := *info.MemTotal - *info.MemFree - *info.Buffers - *info.Cached + *info.Shmem
	// MemFree leaves out the free pages that each CPU keeps to itself, which can be hundreds of MiB.
	for line := range strings.Lines(string(must(os.ReadFile("/proc/zoneinfo")))) {
		if pages, found := strings.CutPrefix(strings.TrimSpace(line), "count:"); found {
			kib -= must(strconv.ParseUint(strings.TrimSpace(pages), 10, 64)) * uint64(os.Getpagesize()) / 1024
		}
	}
	return float64(kib) / 1024
}

// awaitFreed returns when the kernel had freed all dead namespaces and their devices. It frees them in
// the background, in order, so the queue is empty once namespaces added to it go promptly.
func awaitFreed() time.Time {
	const prompt, inARow = 150 * time.Millisecond, 3
	freed := time.Now()
	for quick, deadline := 0, freed.Add(10*time.Minute); quick < inARow && time.Now().Before(deadline); quick++ {
		began := time.Now()
		if awaitMarker(deadline); time.Since(began) > prompt {
			freed, quick = time.Now(), -1
		} else if quick == 0 && began.Sub(freed) < time.Millisecond {
			freed = time.Now()
		}
	}
	return freed
}

// awaitMarker drops a namespace that holds one end of a veth, and waits for the other end to vanish.
func awaitMarker(deadline time.Time) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, marker, observer := must(netns.Get()), must(netns.New()), must(netns.New())
	defer home.Close()
	defer observer.Close()
	check(netlink.LinkAdd(&netlink.Veth{LinkAttrs: netlink.LinkAttrs{Name: "seen"}, PeerName: "marker", PeerNamespace: netlink.NsFd(marker)}))
	check(marker.Close())
	for time.Now().Before(deadline) {
		if _, err := netlink.LinkByName("seen"); err != nil {
			break
		}
		time.Sleep(2 * time.Millisecond)
	}
	check(netns.Set(home))
}
