# The specs that depend on the kernel, less those that an emulated CPU is too slow or too unsteady for.
STOCK_SPECS ?= -ginkgo.label-filter '!long' -ginkgo.skip '2,048|BIRD routes around|keeps each to one' \
	-ginkgo.focus-file '(cables|exec|faults|forwarding|lifecycle|neighbours|profiles|rapidio|sockets|upgrade)_test.go'

.PHONY: test-stock-kernel

test-stock-kernel: build
	scripts/setup e2e qemu-system-x86_64:qemu-system-x86 depmod:kmod cpio:cpio
	go test -c -o bin/e2e.test ./e2e
	cd e2e && ../scripts/stock-kernel/run env FABRICLAB_BIN=$(CURDIR)/bin ../bin/e2e.test -ginkgo.fail-on-empty $(STOCK_SPECS) $(GINKGO)
