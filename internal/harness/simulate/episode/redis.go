package episode

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// redisServer has the few commands that Belfry uses, and runs Belfry's scripts in one Lua interpreter.
// The embedded Redis starts an interpreter for each call, which would be most of an episode's cost.
type redisServer struct {
	server
	// hashes has all of the data. A plain value is the field "" of its key.
	hashes      redisData
	scripts     map[string]*lua.LFunction
	subscribers []*redisConn
	lua         *lua.LState
}

type redisData map[string]map[string]string

func (data redisData) clone() redisData {
	cloned := redisData{}
	for key, hash := range data {
		cloned[key] = maps.Clone(hash)
	}
	return cloned
}

// redisError is a reply. The others are nil, an int, a string and a list of replies.
type redisError string

func newRedis() *redisServer {
	r := &redisServer{server: server{name: "Redis"}, hashes: redisData{}, scripts: map[string]*lua.LFunction{}, lua: lua.NewState()}
	r.lua.SetGlobal("redis", r.lua.SetFuncs(r.lua.NewTable(), map[string]lua.LGFunction{"call": r.callFromScript}))
	return r
}

func (r *redisServer) execute(from *redisConn, command []string) any {
	args := command[1:]
	switch strings.ToUpper(command[0]) {
	case "HELLO":
		return redisError("ERR unknown command")
	case "PING": // Only subscribers send it.
		return []any{"pong", ""}
	case "SUBSCRIBE": // Belfry has one channel.
		r.subscribers = append(r.subscribers, from)
		return []any{"subscribe", args[0], 1}
	case "PUBLISH":
		r.subscribers = slices.DeleteFunc(r.subscribers, func(c *redisConn) bool { return c.connection.isClosed() })
		for _, subscriber := range r.subscribers {
			subscriber.push([]any{"message", args[0], args[1]})
		}
		return len(r.subscribers)
	case "EVAL":
		digest := fmt.Sprintf("%x", sha1.Sum([]byte(args[0])))
		r.scripts[digest] = must(r.lua.LoadString(args[0]))
		return r.runScript(digest, args[1:])
	case "EVALSHA":
		return r.runScript(args[0], args[1:])
	case "TIME":
		now := r.now()
		return []any{strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond() / 1000)}
	case "GET":
		return r.field(args[0], "")
	case "SET":
		r.hash(args[0])[""] = args[1]
		return "OK"
	}
	return r.executeOnHash(command[0], args[0], args[1:])
}

// executeOnHash replies to a write with 0, since Belfry never looks at how many fields it changed.
func (r *redisServer) executeOnHash(command, key string, args []string) any {
	hash, list := r.hash(key), []any{}
	switch strings.ToUpper(command) {
	case "HMGET":
		for _, name := range args {
			list = append(list, r.field(key, name))
		}
		return list
	case "HGETALL":
		for _, name := range slices.Sorted(maps.Keys(hash)) {
			list = append(list, name, hash[name])
		}
		return list
	case "HSET":
		for pair := range slices.Chunk(args, 2) {
			hash[pair[0]] = pair[1]
		}
	case "HSETNX":
		if r.field(key, args[0]) == nil {
			hash[args[0]] = args[1]
		}
	case "HDEL":
		for _, name := range args {
			delete(hash, name)
		}
	default:
		panic("the simulated Redis lacks the command " + command + ": add it to redis.go")
	}
	return 0
}

func (r *redisServer) hash(key string) map[string]string {
	if r.hashes[key] == nil {
		r.hashes[key] = map[string]string{}
	}
	return r.hashes[key]
}

func (r *redisServer) field(key, name string) any {
	if value, ok := r.hashes[key][name]; ok {
		return value
	}
	return nil
}

func (r *redisServer) runScript(digest string, args []string) any {
	script := r.scripts[digest]
	if script == nil {
		return redisError("NOSCRIPT No matching script")
	}
	keys := must(strconv.Atoi(args[0]))
	r.lua.SetGlobal("KEYS", luaList(r.lua, args[1:1+keys]))
	r.lua.SetGlobal("ARGV", luaList(r.lua, args[1+keys:]))
	r.lua.Push(script)
	r.lua.Call(0, 1)
	defer r.lua.Pop(1)
	return fromLua(r.lua.Get(-1))
}

func (r *redisServer) callFromScript(state *lua.LState) int {
	command := make([]string, state.GetTop())
	for i := range command {
		command[i] = state.ToString(i + 1)
	}
	state.Push(toLua(state, r.execute(nil, command)))
	return 1
}

func luaList[T any](state *lua.LState, items []T) *lua.LTable {
	table := state.CreateTable(len(items), 0)
	for _, item := range items {
		table.Append(toLua(state, item))
	}
	return table
}

func toLua(state *lua.LState, reply any) lua.LValue {
	switch reply := reply.(type) {
	case string:
		return lua.LString(reply)
	case int:
		return lua.LNumber(reply)
	case []any:
		return luaList(state, reply)
	}
	return lua.LFalse
}

func fromLua(value lua.LValue) any {
	switch value := value.(type) {
	case lua.LString:
		return string(value)
	case lua.LNumber:
		return int(value)
	case *lua.LTable:
		list := make([]any, value.Len())
		for i := range list {
			list[i] = fromLua(value.RawGetInt(i + 1))
		}
		return list
	}
	return nil
}
