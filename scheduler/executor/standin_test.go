package executor_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// version is a dialect of the protocol.
type version string

const (
	v23 version = "2.3"
	v33 version = "3.3"
	v35 version = "3.5"
)

type object = map[string]any

// sent is a run as an executor is given it.
type sent struct {
	JobID           int32
	LogID           int64
	LogDateTime     int64
	ExecutorHandler string
	ExecutorParams  string
	ExecutorTimeout int
	GlueType        string
	BroadcastIndex  int
	BroadcastTotal  int
}

// standIn is an executor that keeps to one version of the Java executor's protocol. A test ends its runs.
type standIn struct {
	*cluster
	*httptest.Server
	app, token string
	version    version

	mu    sync.Mutex
	admin *node
	runs  []sent
	busy  map[int32]bool
	logs  map[int64][]string
	kills []int32
	// onRun, if set, is called once a run is accepted, and reports whether it has answered.
	onRun func(http.ResponseWriter, sent) bool
}

func (c *cluster) newStandIn(app string, v version) *standIn {
	e := &standIn{cluster: c, app: app, token: token, version: v, busy: map[int32]bool{}, logs: map[int64][]string{}}
	e.Server = httptest.NewServer(e)
	c.Cleanup(e.Close)
	return e
}

func (n *node) executor(app string, v version) *standIn {
	n.Helper()
	e := n.newStandIn(app, v)
	e.admin = n
	n.accepts(e.register("registry"))
	return e
}

func (e *standIn) with(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
}

func (e *standIn) tell(call string, body any) string {
	e.mu.Lock()
	admin, header := e.admin, http.Header{"Xxl-Job-Access-Token": {e.token}}
	e.mu.Unlock()
	if e.version == v35 {
		header.Set("XXL-JOB-APPNAME", e.app)
	}
	return admin.post(call, header, body)
}

func (e *standIn) register(call string) string {
	return e.tell(call, object{"registryGroup": "EXECUTOR", "registryKey": e.app, "registryValue": e.URL + "/"})
}

func (e *standIn) report(run sent, code int, message string) {
	e.Helper()
	e.with(func() { delete(e.busy, run.JobID) })
	var body any = []object{{"logId": run.LogID, "logDateTim": run.LogDateTime, "handleCode": code, "handleMsg": message}}
	if e.version == v35 {
		body = object{"callbackList": []object{{"logId": run.LogID, "logDateTime": run.LogDateTime, "handleCode": code, "handleMsg": message}}}
	}
	e.accepts(e.tell("callback", body))
}

func (e *standIn) say(run sent, lines ...string) {
	e.with(func() { e.logs[run.LogID] = append(e.logs[run.LogID], lines...) })
}

func (e *standIn) all() (runs []sent) {
	e.with(func() { runs = slices.Clone(e.runs) })
	return runs
}

// given waits for the nth run, counting from 1.
func (e *standIn) given(n int) sent {
	e.Helper()
	e.eventually(fmt.Sprint("the executor is given run ", n), func() bool { return len(e.all()) >= n })
	return e.all()[n-1]
}

func (e *standIn) isKilled(run sent) {
	e.Helper()
	e.eventually("the run is killed", func() (killed bool) {
		e.with(func() { killed = slices.Contains(e.kills, run.JobID) })
		return killed
	})
}

func (e *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		sent
		LogDateTim  int64
		FromLineNum int
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		e.Error(err)
	}
	runPath := "/run"
	if e.version == v35 {
		runPath, body.LogDateTim = "/trigger", body.LogDateTime
	}
	reply := object{"code": 200}
	var onRun func(http.ResponseWriter, sent) bool
	e.with(func() {
		switch {
		case r.Header.Get("XXL-JOB-ACCESS-TOKEN") != e.token, e.version == v35 && r.Header.Get("XXL-JOB-APPNAME") != e.app:
			reply = object{"code": 500, "msg": "wrong token " + r.Header.Get("XXL-JOB-ACCESS-TOKEN")}
		case r.URL.Path == runPath && body.ExecutorHandler == "unknown":
			reply = object{"code": 500, "msg": "no handler of that name"}
		case r.URL.Path == runPath:
			e.runs, e.busy[body.JobID], onRun = append(e.runs, body.sent), true, e.onRun
		case r.URL.Path == "/idleBeat" && e.busy[body.JobID]:
			reply = object{"code": 500, "msg": "busy"}
		case r.URL.Path == "/idleBeat", r.URL.Path == "/beat":
		case r.URL.Path == "/kill":
			e.kills = append(e.kills, body.JobID)
			delete(e.busy, body.JobID)
		case r.URL.Path == "/log":
			e.addPage(reply, body.LogID, body.LogDateTim, body.FromLineNum)
		default:
			reply = object{"code": 500, "msg": "no such path"}
		}
	})
	w.Header().Set("Content-Type", "text/html")
	if onRun == nil || !onRun(w, body.sent) {
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (e *standIn) addPage(reply object, logID, sentAt int64, from int) {
	lines, key := e.logs[logID], "data"
	page := object{"fromLineNum": from, "toLineNum": len(lines), "logContent": "", "isEnd": false}
	switch {
	case lines == nil || !slices.ContainsFunc(e.runs, func(run sent) bool { return run.LogDateTime == sentAt }):
		page["toLineNum"], page["logContent"], page["isEnd"] = 0, "the file is missing", true
	case from <= len(lines):
		page["logContent"] = strings.Join(lines[from-1:], "\n") + "\n"
	case e.version != v23:
		page["toLineNum"] = 0
	}
	if e.version == v23 {
		key = "content"
	}
	reply[key] = page
}
