package main

// runtimePatches take the chance out of Go's runtime, so that a seed gives the same episode every time.
// Package testing/synctest makes time virtual, and leaves the order of goroutines open. These settle
// that order, given one thread and no garbage collection in the background.
//
// They are for Go 1.26. With another version, one that no longer fits stops the build, and
// TestASeedReplays shows whether they are still enough.
var runtimePatches = []patch{
	// The hash functions of maps get the same keys in every process.
	{"runtime/rand.go", "globalRand.state.Init(*seed)", "globalRand.state.Init([32]byte{})"},
	// Inside the bubble, random numbers come from one stream, whichever thread asks. Maps and math/rand use it.
	{"runtime/rand.go", "var readRandomFailed bool", "var readRandomFailed bool; var bubbleRand uint64"},
	{"runtime/rand.go", "func rand() uint64 {", "func rand() uint64 { if getg().bubble != nil { " +
		"bubbleRand += 0xa0761d6478bd642f; hi, lo := math.Mul64(bubbleRand, bubbleRand^0xe7037ed1a0b428db); return hi ^ lo };"},
	// That stream also picks among the ready cases of a select, and orders timers that are due together.
	{"runtime/select.go", "j := cheaprandn(uint32(norder + 1))", "j := randn(uint32(norder + 1))"},
	{"runtime/time.go", "t.rand = cheaprand()", "t.rand = rand32()"},
	// A select starts its timers in the order of its cases, and not of where their channels lie in memory.
	{"runtime/select.go", "\tblockTimerChan(c)", ""},
	{"runtime/select.go", "// wait for someone to wake us up", "for _, listed := range scases { if listed.c != nil && listed.c.timer != nil { blockTimerChan(listed.c) } }"},
	// Where a context lies in memory does not decide when it is cancelled among its parent's children. They
	// are the keys of a map, so all pointers in interfaces get one hash, and the order follows from when they were added.
	{"runtime/alg.go", "a := (*iface)(p)", "a := (*iface)(p); if a.tab != nil && a.tab.Type.Kind() == abi.Pointer { return trimHash(c1 * h) };"},
	// A goroutine runs until it blocks, however long that takes by the machine's clock.
	{"runtime/proc.go", "func retake(now int64) uint32 {", "func retake(now int64) uint32 { if gomaxprocs == 1 { return 0 };"},
	// The runtime's own goroutines do not change which of the bubble's runs next.
	{"runtime/proc.go", "if !haveSysmon && next {", "if gp.bubble == nil && next {"},
	// Who gets a mutex does not depend on how long each has waited by the machine's clock.
	{"internal/sync/mutex.go", "starvationThresholdNs = 1e6", "starvationThresholdNs = 1e18"},
	// Virtual time moves on while a goroutine waits for a mutex, whose holder may be waiting for a store.
	{"runtime/runtime2.go", "var isIdleInSynctest = [len(waitReasonStrings)]bool{", "var isIdleInSynctest = [len(waitReasonStrings)]bool{" +
		"waitReasonSyncMutexLock: true, waitReasonSyncRWMutexRLock: true, waitReasonSyncRWMutexLock: true,"},
}
