// Package engine puts the parts of one node together, and starts and stops them in order.
//
//	firing ─ claims a due time ─┐                      ┌─ running ─ handler ─ outcome
//	                            ├─ queue, in SQL ─ take┤
//	a manual run ───────────────┘         ▲            └─ a retry or a hand-over ─┐
//	                                      └───────────────────────────────────────┘
//
// Package cluster keeps the node's leases and health, and package catalog its view of the jobs.
//
// # Why each due time has one outcome
//
// A job's mark in SQL holds its earliest due time without an outcome. Whoever settles due times,
// by running, skipping or missing them, locks the mark, writes their rows and moves it, all in one
// transaction. Timers, claims and leadership only choose who does that and when. So a timer that
// never fires, a lost claim or a second leader can make a due time late, and can never repeat it or
// lose it.
//
// # Who may write to an execution
//
// An unfinished execution has a row in the queue. While a node runs it, the row names that node, and
// every write checks the name under a lock. A node renews a lease in both stores. When both have
// lapsed, the leader puts the node's executions back in the queue, and other nodes take them. A node
// that can renew neither lease cancels its handlers shortly before that can happen.
package engine
