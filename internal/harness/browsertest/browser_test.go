//go:build integration

package browsertest

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

var (
	chromium *rod.Browser
	axeCore  []byte
)

//go:embed testdata/watcher.js
var watcher string

func TestMain(m *testing.M) {
	if err := withChromium(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withChromium(m *testing.M) (err error) {
	if axeCore, err = os.ReadFile("../../../static/node_modules/axe-core/axe.min.js"); err != nil {
		return fmt.Errorf("run `npm ci` in static/: %w", err)
	}
	path, found := launcher.LookPath()
	if !found {
		return errors.New("chromium is not installed")
	}
	process := launcher.New().Bin(path).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update").
		Set("font-render-hinting", "none").Set("disable-lcd-text").Set("hide-scrollbars")
	address, err := process.Launch()
	if err != nil {
		return err
	}
	defer process.Cleanup()
	chromium = rod.New().ControlURL(address).NoDefaultDevice()
	if err := chromium.Connect(); err != nil {
		process.Kill()
		return err
	}
	m.Run()
	return chromium.Close()
}

// tab is one visitor, with cookies of their own. Any console or CSP error fails the test.
type tab struct {
	t    *testing.T
	page *rod.Page
	base string

	warnings atomic.Int32 // How often the browser has asked before leaving a page. The visitor leaves.

	mu       sync.Mutex
	errors   []string
	expected []string
}

func newTab(t *testing.T, base string) *tab {
	t.Helper()
	profile, err := chromium.Incognito()
	must(t, err)
	page, err := profile.Page(proto.TargetCreateTarget{})
	must(t, err)
	// htmx says these of a poll that leaving the page or a slow machine cuts short. Chromium logs a real failure by itself.
	b := &tab{t: t, page: page, base: base, expected: []string{"htmx:error: Failed to fetch", "htmx:error: timeout"}}
	_, err = page.EvalOnNewDocument(watcher)
	must(t, err)
	b.resize(1360, 860)
	b.inZone("UTC")
	// Drawn without a GPU, a spinner keeps a core busy.
	b.do(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}}})
	b.do(proto.EmulationSetFocusEmulationEnabled{Enabled: true})
	go page.Context(t.Context()).EachEvent(
		func(e *proto.RuntimeExceptionThrown) { b.report(e.ExceptionDetails.Exception.Description) },
		func(e *proto.RuntimeConsoleAPICalled) {
			if e.Type == proto.RuntimeConsoleAPICalledTypeError || e.Type == proto.RuntimeConsoleAPICalledTypeWarning {
				b.report(e.Args[0].Value.String())
			}
		},
		func(*proto.PageJavascriptDialogOpening) {
			b.warnings.Add(1)
			_ = proto.PageHandleJavaScriptDialog{Accept: true}.Call(page) // The page may have closed.
		},
		func(e *proto.LogEntryAdded) {
			if e.Entry.Level == proto.LogLogEntryLevelError {
				b.report(e.Entry.Text + " " + e.Entry.URL)
			}
		},
	)()
	t.Cleanup(func() {
		b.mu.Lock()
		for _, message := range b.errors {
			t.Errorf("console: %s", message)
		}
		b.mu.Unlock()
		must(t, profile.Close())
	})
	return b
}

func (b *tab) report(message string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.ContainsFunc(b.expected, func(part string) bool { return strings.Contains(message, part) }) {
		b.errors = append(b.errors, message)
	}
}

// expectErrors excuses console errors that contain any of the parts, such as "status of 422".
func (b *tab) expectErrors(parts ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = append(b.expected, parts...)
}

func (b *tab) do(command interface{ Call(proto.Client) error }) {
	b.t.Helper()
	must(b.t, command.Call(b.page))
}

func (b *tab) resize(width, height int) {
	b.t.Helper()
	b.do(proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1})
}

func (b *tab) inZone(zone string) {
	b.t.Helper()
	b.do(proto.EmulationSetTimezoneOverride{TimezoneID: zone})
}

// audit fails on anything serious that axe-core finds, and on a page wider than the window.
func (b *tab) audit(name string) {
	b.t.Helper()
	b.until("the page has loaded", `() => document.fonts.status === "loaded"`)
	if folder := os.Getenv("BELFRY_SCREENSHOTS"); folder != "" {
		image, err := b.page.Screenshot(true, nil)
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(folder, name+".png"), image, 0o600))
	}
	_, err := proto.RuntimeEvaluate{Expression: string(axeCore)}.Call(b.page)
	must(b.t, err)
	var findings []string
	must(b.t, json.Unmarshal([]byte(b.eval(`async () => {
		const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
		const findings = violations.filter((v) => ["serious", "critical"].includes(v.impact))
			.map((v) => v.id + ": " + v.nodes.slice(0, 3).map((n) => n.html.slice(0, 200) + " " + n.failureSummary).join("\n"));
		if (document.documentElement.scrollWidth > innerWidth) findings.push("the page scrolls sideways");
		return JSON.stringify(findings);
	}`)), &findings))
	for _, finding := range findings {
		b.t.Errorf("%s: %s", name, finding)
	}
}

// eval calls a function in the page and gives its result as text.
func (b *tab) eval(function string, args ...any) string {
	b.t.Helper()
	result, err := b.page.Timeout(patience).Eval(function, args...)
	must(b.t, err)
	return result.Value.String()
}

const patience = 2 * time.Minute

// until waits for a function in the page to give true, across navigations.
func (b *tab) until(what, function string, args ...any) {
	b.t.Helper()
	b.retry(what, func(page *rod.Page) bool {
		result, err := page.Eval(function, args...)
		return err == nil && result.Value.Bool()
	})
}

// retry tries only while the page is at rest, so that no step acts on what the one before is about to replace.
func (b *tab) retry(what string, try func(*rod.Page) bool) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(30 * time.Millisecond) {
		page := b.page.Timeout(patience / 2)
		if atRest, err := page.Eval(`() => window.watcher?.atRest() ?? true`); err == nil && atRest.Value.Bool() && try(page) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("timed out waiting until %s, on %s", what, b.eval(`() => location.href + "\n" + document.body.innerText.slice(0, 3000)`))
		}
	}
}

func (b *tab) rest() {
	b.t.Helper()
	b.retry("the page is at rest", func(*rod.Page) bool { return true })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
