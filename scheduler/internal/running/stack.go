package running

// growStack gives a new goroutine the 8 KB of stack that an attempt needs. Go would otherwise double
// it twice, in deep calls whose frames it then has to move, for a tenth of a busy node's CPU.
//
//go:noinline
func growStack() {
	var room [4 << 10]byte
	keep(room[:])
}

// keep stops the compiler from dropping an array that nothing reads.
//
//go:noinline
func keep([]byte) {}
