// Package softnet tells how far the kernel is behind with the machine's frames.
//
// Before Linux 6.5 a busy machine leaves them to a kernel thread, which must compete for a CPU with the
// programs that send them. Each CPU drops what exceeds 1,000.
package softnet

import (
	"os"
	"strconv"
	"strings"
)

// Backlog counts the frames that have crossed a cable and wait for a CPU, at the CPU that has most.
func Backlog() (frames int) {
	const column = 11
	table, _ := os.ReadFile("/proc/net/softnet_stat") // without it callers are only less careful
	for row := range strings.Lines(string(table)) {
		if fields := strings.Fields(row); len(fields) > column {
			waiting, _ := strconv.ParseUint(fields[column], 16, 31)
			frames = max(frames, int(waiting))
		}
	}
	return frames
}
