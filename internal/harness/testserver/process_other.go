//go:build !linux

package testserver

import "os/exec"

// Only Linux can tie a child's life to its parent's.
func dieWithParent(*exec.Cmd) {}

func holdForks() (release func()) { return func() {} }
