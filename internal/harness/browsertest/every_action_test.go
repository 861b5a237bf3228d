//go:build integration

package browsertest

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/belfry/belfry/rbac"
)

// findByAddress gives the element whose attribute has an address's path, and all of its query.
const findByAddress = `(attribute, address) => {
	const wanted = new URL(address, location);
	return [...document.querySelectorAll("[" + attribute + "]")].find((element) => {
		const has = new URL(element.getAttribute(attribute), location);
		return has.pathname === wanted.pathname && [...wanted.searchParams].every(([name, value]) => has.searchParams.get(name) === value);
	});
}`

// reach leads up to the last press of an action. The page then has its form or button as window.sender.
func (b *tab) reach(a action) {
	b.t.Helper()
	b.open(a.page)
	if a.tick {
		b.click("Select all")
	}
	b.until("the page offers "+a.address, `(address) => {
		const find = `+findByAddress+`;
		window.sender = find("hx-post", address);
		if (!sender) find("hx-get", address)?.click();
		return !!sender;
	}`, a.address)
	b.eval(`(typed) => {
		for (const [name, value] of Object.entries(typed ?? {})) {
			const inputs = [...sender.querySelectorAll('[name="' + name + '"]')];
			const input = inputs.find((one) => one.type !== "checkbox" || one.value === value);
			if (input.type === "checkbox") input.checked = true;
			else input.value = value;
			input.dispatchEvent(new Event("input", { bubbles: true }));
		}
	}`, a.typed)
	b.rest()
}

// question opens the action's question, if it has one, and gives all that the visitor is asked.
func (b *tab) question() string {
	b.t.Helper()
	b.rest()
	b.eval(`() => { if (sender.hasAttribute("hx-confirm")) sender.click() }`)
	b.until("the question is asked", `() => !sender.hasAttribute("hx-confirm") || document.getElementById("confirm").open`)
	return b.eval(`() => [...document.querySelectorAll("dialog[open]")].at(-1)?.innerText ?? ""`)
}

// send presses the last button. It leaves the second half of a double click in window.clickAgain.
func (b *tab) send() {
	b.t.Helper()
	b.eval(`() => {
		const button = sender.hasAttribute("hx-confirm") ? document.getElementById("confirm-yes") : sender.querySelector('[type="submit"]') ?? sender;
		const [first, second] = [1, 2].map((detail) => new MouseEvent("click", { detail, bubbles: true, cancelable: true }));
		window.clickAgain = () => button.dispatchEvent(second);
		button.dispatchEvent(first);
	}`)
}

func (b *tab) seeTyped(values typed) {
	b.t.Helper()
	b.until("the form holds what was typed", `(typed) =>
		Object.entries(typed ?? {}).every(([name, value]) => new FormData(sender).getAll(name).includes(value))`, values)
}

var destructive = regexp.MustCompile(`/(delete|disable|clear|revoke|cancel|drain|unbind|sign-out)\b`)

// Staging an action takes most of the time, so one pass holds each to four rules.
func TestEveryActionNamesWhatItTouchesWarnsOfDependantsKeepsInputAndActsOnce(t *testing.T) {
	c := startCluster(t)
	b := c.visit(rbac.Admin)
	c.refusePolls.Store(true)
	for _, route := range covered(c, http.MethodPost, everyAction, notActions) {
		a := everyAction[route.Pattern](c)
		b.subtest(route.Pattern, func(t *testing.T) {
			b.reach(a)
			if destructive.MatchString(route.Pattern) && (a.names == "" || a.warns == "") {
				t.Error("it is destructive, so say what its question names and warns of")
			}
			if asked := b.question(); !strings.Contains(asked, a.names) || !strings.Contains(asked, a.warns) {
				t.Errorf("%q does not name %q and warn of %q", asked, a.names, a.warns)
			}
			if warns := b.eval(`() => !dispatchEvent(new Event("beforeunload", { cancelable: true }))`); (warns == "true") != (len(a.typed) > 0) {
				t.Errorf("leaving the page warns: %s, with %v typed", warns, a.typed)
			}
			if b.eval(`() => sender.elements?.version?.value > 0`) == "true" && a.conflict == nil {
				t.Error("it carries a version, so say what a colleague saves")
			}
			c.actsOnce(b, a)
		})
	}
}

// actsOnce double-clicks an action whose answer is lost, and then tries it again on the other node.
func (c *cluster) actsOnce(b *tab, a action) {
	posts, before := c.posts.Load(), c.effects()
	c.loseAnswer.Store(true)
	b.send()
	b.see("Belfry did not answer")
	b.eval(`() => clickAgain()`)
	b.seeTyped(a.typed)
	b.until("nothing covers the form's button", `() => {
		const button = sender.querySelector('[type="submit"]');
		button?.scrollIntoView({ block: "end" });
		const box = button?.getBoundingClientRect();
		return !button || button.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
	}`)
	done := c.effects()
	if sent := c.posts.Load() - posts; sent != 1 || done == before {
		b.t.Errorf("a double click sent %d requests, with %d effects", sent, done-before)
	}
	b.question()
	warned := b.warnings.Load()
	b.send()
	b.see("That was done the first time")
	if again := c.effects(); again != done || b.warnings.Load() != warned {
		b.t.Errorf("trying again had %d more effects, and warned %d times of unsaved input", again-done, b.warnings.Load()-warned)
	}
}

var edits = regexp.MustCompile(`/(edit|pause|roles|\w+/:id/password)$`)

func TestEveryEditOverAColleaguesIsRefusedUntilItIsMeant(t *testing.T) {
	c := startCluster(t)
	b := c.visit(rbac.Admin)
	for _, route := range covered(c, http.MethodPost, everyAction, notActions) {
		if !edits.MatchString(route.Pattern) {
			continue
		}
		a := everyAction[route.Pattern](c)
		b.subtest(route.Pattern, func(t *testing.T) {
			b.reach(a)
			for save := range 2 {
				saved := b.eval(`async (theirs, save) => {
					const body = new URLSearchParams(new FormData(sender));
					for (const [name, values] of Object.entries(theirs)) body.set(name, (values.split("|")[save] ?? values).replace("%d", save));
					return (await fetch(sender.action, { method: "POST", body, redirect: "manual" })).type;
				}`, a.conflict, save)
				if saved != "opaqueredirect" {
					t.Fatal("the colleague's edit was refused")
				}
				b.send()
				b.until("the edit is refused, and replacing theirs is not yet ticked", `() => sender.elements.replaces?.checked === false`)
				b.seeTyped(a.typed)
				b.click("Replace the newer edit with mine")
			}
			before := c.effects()
			b.send()
			b.until("the form has gone", `() => !window.sender?.checkVisibility()`)
			if c.effects() == before {
				t.Error("the edit that was meant was not saved")
			}
		})
	}
}
