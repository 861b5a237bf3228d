//go:build integration

package browsertest

import (
	"errors"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

// What a visitor does. Each step finds things by the words on screen, and waits for them.

func (b *tab) open(path string) {
	b.t.Helper()
	b.rest()
	must(b.t, b.page.Navigate(b.base+path))
	b.rest()
}

// findNamed gives the first visible, enabled match of a selector whose label or text is the name.
// An open dialog or menu hides the rest of the page.
const findNamed = `(selector, name) => {
	const scope = [...document.querySelectorAll("dialog[open], .menu:popover-open")].at(-1) ?? document;
	const words = (text) => text?.replace(/\s+/g, " ").replace(/ ?\* ?$/, "").trim();
	return [...scope.querySelectorAll(selector)].find((element) => element.checkVisibility() && !element.disabled &&
		[element.ariaLabel, element.labels?.[0]?.innerText, element.innerText].some((text) => words(text) === name)) ?? null;
}`

func (b *tab) withNamed(selector, name string, act func(*rod.Element) error) {
	b.t.Helper()
	b.retry("there is a "+name, func(page *rod.Page) bool {
		element, err := page.Sleeper(rod.NotFoundSleeper).ElementByJS(rod.Eval(findNamed, selector, name))
		return err == nil && act(element) == nil
	})
}

// click presses a link, button, checkbox or radio button with the mouse.
func (b *tab) click(name string) {
	b.t.Helper()
	b.withNamed("a, button, summary, input[type=checkbox], input[type=radio]", name, func(element *rod.Element) error {
		if _, err := element.Eval(`function () { watcher.aimAt(this) }`); err != nil {
			return err
		}
		if err := element.Click(proto.InputMouseButtonLeft, 1); err != nil {
			return err
		}
		// A page that cannot be asked is being left, so the click has landed.
		if missed, err := element.Page().Eval(`() => watcher.missed()`); err == nil && missed.Value.Bool() {
			return errors.New("it moved from under the mouse")
		}
		return nil
	})
}

// openSetting follows a link under Settings in the sidebar, and unfolds that first if it has to.
func (b *tab) openSetting(name string) {
	b.t.Helper()
	b.rest()
	if b.eval(`() => document.querySelector("#sidebar details").open`) == "false" {
		b.click("Settings")
	}
	b.click(name)
}

// fill replaces what an input holds.
func (b *tab) fill(label, text string) {
	b.t.Helper()
	b.withNamed("input, textarea", label, func(element *rod.Element) error {
		_, err := element.Eval(`function (text) {
			this.focus();
			this.value = text;
			for (const type of ["input", "change"]) this.dispatchEvent(new Event(type, { bubbles: true }));
		}`, text)
		return err
	})
}

// choose picks the option of a select that has the value or text.
func (b *tab) choose(label, option string) {
	b.t.Helper()
	b.withNamed("select", label, func(element *rod.Element) error {
		_, err := element.Eval(`function (wanted) {
			this.focus();
			this.value = [...this.options].find((option) => option.value === wanted || option.text === wanted).value;
			for (const type of ["input", "change"]) this.dispatchEvent(new Event(type, { bubbles: true }));
		}`, option)
		return err
	})
}

func (b *tab) press(keys ...input.Key) {
	b.t.Helper()
	b.rest()
	must(b.t, b.page.Keyboard.Type(keys...))
}

func (b *tab) see(text string) {
	b.t.Helper()
	b.until("the page says "+text, `(text) => document.body.innerText.includes(text) || watcher.toasted(text)`, text)
}

func (b *tab) seeNo(text string) {
	b.t.Helper()
	b.until("the page does not say "+text, `(text) => !document.body.innerText.includes(text)`, text)
}

// seeValue waits for an input or select to hold the value.
func (b *tab) seeValue(label, value string) {
	b.t.Helper()
	b.until(label+" holds "+value, `(label, value) => (`+findNamed+`)("input, textarea, select", label)?.value === value`, label, value)
}

// seeFocus waits for the input with the label to have the focus.
func (b *tab) seeFocus(label string) {
	b.t.Helper()
	b.until(label+" has the focus", `(label) => (`+findNamed+`)("input, textarea, select, a, button", label) === document.activeElement`, label)
}

// seeAt waits for the address to be the path, with its query.
func (b *tab) seeAt(path string) {
	b.t.Helper()
	b.until("the address is "+path, `(address) => location.href === address`, b.base+path)
}

func (b *tab) signIn(name, password string) {
	b.t.Helper()
	b.fill("Username", name)
	b.fill("Password", password)
	b.click("Sign in")
	b.until("the visitor is signed in", `() => !!document.getElementById("sidebar")`)
}

// hide minimises the window, or brings it back.
func (b *tab) hide(hidden bool) {
	b.t.Helper()
	state := proto.BrowserWindowStateNormal
	if hidden {
		state = proto.BrowserWindowStateMinimized
	}
	b.do(proto.EmulationSetFocusEmulationEnabled{Enabled: !hidden}) // It keeps a page visible.
	must(b.t, b.page.SetWindow(&proto.BrowserBounds{WindowState: state}))
	b.until("the page knows whether it is hidden", `(hidden) => document.hidden === hidden`, hidden)
}

// awaitPoll waits until the element with the id has had its turn to poll, whether or not it took it.
func (b *tab) awaitPoll(id string) {
	b.t.Helper()
	b.eval(`(id) => new Promise((resolve) => document.getElementById(id).addEventListener("every", () => resolve(), { capture: true }))`, id)
	b.rest()
}
