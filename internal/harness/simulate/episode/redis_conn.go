package episode

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// redisConn is a process's connection to Redis, over which the real client speaks Redis's protocol.
type redisConn struct {
	connection *connection
	redis      *redisServer
	replies    bytes.Buffer
	arrived    chan struct{}
	deadline   time.Time
}

func (p *process) dialRedis(ctx context.Context, _, _ string) (net.Conn, error) {
	connection, err := p.connect(ctx, &p.world.redis.server)
	if err != nil {
		return nil, err
	}
	return &redisConn{connection: connection, redis: p.world.redis, arrived: make(chan struct{}, 1)}, nil
}

// Write takes one whole command, which is how the client sends them.
func (c *redisConn) Write(encoded []byte) (int, error) {
	c.connection.process.awaitTurn()
	if c.connection.isClosed() {
		return 0, errReset
	}
	command := decodeCommand(string(encoded))
	trip := c.connection.newTrip(command[0])
	go func() {
		if !trip.deliverRequest() {
			return
		}
		if reply := c.redis.execute(c, command); trip.deliverReply() {
			c.receive(reply)
		}
	}()
	return len(encoded), nil
}

// push sends a notice to a subscriber.
func (c *redisConn) push(notice any) {
	p := c.connection.process
	switch w := p.world; {
	case p.isCutFrom(c.connection.server), w.strikes(p, lostNotice):
	case w.strikes(p, lateNotice):
		time.AfterFunc(w.lateness(), func() { c.receive(notice) })
	default:
		c.receive(notice)
	}
}

func (c *redisConn) receive(reply any) {
	encodeReply(&c.replies, reply)
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func (c *redisConn) Read(into []byte) (int, error) {
	for c.replies.Len() == 0 {
		if err := c.connection.await(context.Background(), c.arrived, time.Until(c.deadline)); err != nil {
			return 0, err
		}
	}
	return c.replies.Read(into)
}

func (c *redisConn) SetReadDeadline(deadline time.Time) error {
	c.deadline = deadline
	if deadline.IsZero() {
		c.deadline = time.Now().Add(time.Hour)
	}
	return nil
}

func (c *redisConn) Close() error {
	c.connection.close()
	return nil
}

func (c *redisConn) SetDeadline(deadline time.Time) error { return c.SetReadDeadline(deadline) }
func (c *redisConn) SetWriteDeadline(time.Time) error     { return nil }
func (c *redisConn) LocalAddr() net.Addr                  { return &net.TCPAddr{} }
func (c *redisConn) RemoteAddr() net.Addr                 { return &net.TCPAddr{} }

func decodeCommand(encoded string) []string {
	const lineEnd = "\r\n"
	number := func() int {
		var line string
		line, encoded, _ = strings.Cut(encoded, lineEnd)
		return must(strconv.Atoi(line[1:]))
	}
	command := make([]string, number())
	for i := range command {
		length := number()
		command[i], encoded = encoded[:length], encoded[length+len(lineEnd):]
	}
	if encoded != "" {
		panic("the simulated Redis takes no pipelines: add them to redis_conn.go")
	}
	return command
}

func encodeReply(into *bytes.Buffer, reply any) {
	switch reply := reply.(type) {
	case nil:
		into.WriteString("$-1\r\n")
	case redisError:
		fmt.Fprintf(into, "-%s\r\n", reply)
	case int:
		fmt.Fprintf(into, ":%d\r\n", reply)
	case string:
		fmt.Fprintf(into, "$%d\r\n%s\r\n", len(reply), reply)
	case []any:
		fmt.Fprintf(into, "*%d\r\n", len(reply))
		for _, item := range reply {
			encodeReply(into, item)
		}
	}
}
