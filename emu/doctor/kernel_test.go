package doctor

import (
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

func TestTrialsNeverTakeTheMainThread(t *testing.T) {
	var threads []int
	for range 500 {
		onSpareThread(func() { threads = append(threads, unix.Gettid()) })
	}
	NewWithT(t).Expect(threads).To(And(HaveLen(500), Not(ContainElement(unix.Getpid()))))
}
