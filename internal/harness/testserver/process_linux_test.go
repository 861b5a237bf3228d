package testserver_test

import (
	"context"
	"net"
	"os/exec"
	"sync"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestAFreeAddressIsFreeWhileChildrenStart(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var starting sync.WaitGroup
	defer starting.Wait()
	defer stop()
	for range 4 {
		starting.Go(func() {
			for ctx.Err() == nil {
				_ = exec.CommandContext(ctx, "true").Run()
			}
		})
	}
	for range 500 {
		address, err := testserver.FreeAddress()
		if err != nil {
			t.Fatal(err)
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		_ = listener.Close()
	}
}
