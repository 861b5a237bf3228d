package testserver

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// Server is a throwaway server on a loopback port, which it keeps across restarts.
type Server struct {
	Addr string
	// Process is the current one, for signals such as SIGSTOP.
	Process *Process

	dir   string
	argv  []string
	ready func() error
}

func newServer() (*Server, error) {
	addr, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "belfry-server-")
	if err != nil {
		return nil, err
	}
	return &Server{Addr: addr, dir: dir}, nil
}

// Port is the number in Addr.
func (s *Server) Port() string {
	_, port, _ := net.SplitHostPort(s.Addr)
	return port
}

// Start starts a stopped server, and returns once it answers.
func (s *Server) Start() error {
	logPath := filepath.Join(s.dir, "output.log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(context.Background(), s.argv[0], s.argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	if s.Process, err = Spawn(cmd); err != nil {
		return err
	}
	deadline := time.After(3 * time.Minute)
	for {
		if err = s.ready(); err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-s.Process.Exited():
		case <-deadline:
			s.Kill()
		}
		output, _ := os.ReadFile(logPath)
		return fmt.Errorf("%s did not start: %w\n%s", s.argv[0], err, output)
	}
}

// Stop shuts the server down in good order.
func (s *Server) Stop() { s.Process.End(syscall.SIGTERM) }

// Kill ends the server at once, as a crash would.
func (s *Server) Kill() { s.Process.End(os.Kill) }

// Close ends the server and deletes its data.
func (s *Server) Close() error {
	if s.Process != nil {
		s.Kill()
	}
	return os.RemoveAll(s.dir)
}
