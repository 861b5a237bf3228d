package main

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/Shopify/toxiproxy/v2"
)

// installation is a fresh database with its nodes.
type installation struct {
	*bench
	env       []string // For every command.
	nodeEnv   []string // For nodes, over env.
	db        *sql.DB
	name      string
	nodes     []*node
	proxy     *toxiproxy.Proxy // Between the nodes and the database, or nil.
	stoppedAt time.Time        // When its nodes had last all exited.
}

const password = "only for the benchmark"

func (b *bench) install() *installation {
	dsn := must(b.sql.NewDatabase())
	name := dsn[strings.LastIndex(dsn, "/")+1:]
	in := &installation{bench: b, name: name, db: must(sql.Open("mysql", dsn))}
	in.env = []string{"BELFRY_MYSQL=" + dsn, "BELFRY_REDIS=" + b.redis.URL(), "BELFRY_KEY_PREFIX=" + name + ":"}
	in.addAdmin()
	return in
}

func (b *bench) installEmbedded() *installation {
	dir := must(os.MkdirTemp(b.dir, "data-"))
	in := &installation{bench: b, env: []string{"BELFRY_DATA_DIR=" + dir}}
	in.addAdmin()
	in.db = must(sql.Open("sqlite", must(filepath.Glob(filepath.Join(dir, "*.db")))[0]+"?_pragma=busy_timeout(30000)"))
	return in
}

func (in *installation) addAdmin() {
	cmd := in.command("user", "add", "admin", "--role", "admin")
	cmd.Stdin, cmd.Stderr = strings.NewReader(password), nil
	must(cmd.Output())
}

func (in *installation) remove() {
	in.stop()
	if in.proxy != nil {
		in.proxy.Stop()
	}
	check(in.db.Close())
	if in.name != "" {
		check(in.sql.Exec("DROP DATABASE " + in.name))
	}
}

// addJobs imports and enables jobs of one group, with default policies. schedule gives each one's as YAML.
func (in *installation) addJobs(group, handler string, count int, schedule func(i int) string) {
	var file strings.Builder
	file.WriteString("version: 1\njobs:\n")
	for i := range count {
		fmt.Fprintf(&file, "  - {name: job-%06d, group: %s, handler: %s, schedule: {%s}}\n", i, group, handler, schedule(i))
	}
	in.importJobs(file.String())
}

// importJobs imports and enables the jobs of a YAML file.
func (in *installation) importJobs(file string) {
	path := filepath.Join(in.dir, "jobs.yaml")
	check(os.WriteFile(path, []byte(file), 0o600))
	cmd := in.command("import", path, "--enable")
	cmd.Stderr = nil
	if output, err := cmd.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("import: %v\n%.2000s", err, output))
	}
}

func cron(expression string) func(int) string {
	return func(int) string { return fmt.Sprintf("kind: cron, cron: %q", expression) }
}

var everySecond = cron("* * * * * ?")

// notSoon gives each job a schedule of its own, months away.
func notSoon(i int) string {
	month := (int(time.Now().Month())+5)%12 + 1
	return cron(fmt.Sprintf("%d %d %d %d %d ?", i%60, i/60%60, i/3600%24, i/86400+1, month))(i)
}

func (in *installation) exec(query string, args ...any) {
	must(in.db.ExecContext(in.ctx, query, args...))
}

func (in *installation) numbers(query string, args ...any) []int64 {
	rows := must(in.db.QueryContext(in.ctx, query, args...))
	defer rows.Close()
	var numbers []int64
	for rows.Next() {
		var n sql.NullInt64
		check(rows.Scan(&n))
		numbers = append(numbers, n.Int64)
	}
	check(rows.Err())
	return numbers
}

func (in *installation) number(query string, args ...any) int64 { return in.numbers(query, args...)[0] }

// browser is signed in, and is good on every node.
type browser struct {
	*http.Client
	in *installation
}

func (in *installation) signIn() browser { return in.signInAs("admin") }

func (in *installation) signInAs(user string) browser {
	b := browser{in: in, Client: &http.Client{Jar: must(cookiejar.New(nil)), Transport: &http.Transport{}}}
	b.post("/login", url.Values{"username": {user}, "password": {password}})
	return b
}

func (b browser) open(n *node, method, path string, form url.Values) io.ReadCloser {
	request := must(http.NewRequestWithContext(b.in.ctx, method, n.url+path, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := b.Do(request)
	if check(err); response.StatusCode != http.StatusOK {
		panic(fmt.Sprintf("%s %s: %s", method, path, response.Status))
	}
	return response.Body
}

func (b browser) read(method, path string, form url.Values) string {
	body := b.open(b.in.nodes[0], method, path, form)
	defer body.Close()
	return string(must(io.ReadAll(body)))
}

func (b browser) post(path string, form url.Values) { b.read(http.MethodPost, path, form) }

func (b browser) time(path string) time.Duration {
	start := time.Now()
	b.read(http.MethodGet, path, nil)
	return time.Since(start)
}
