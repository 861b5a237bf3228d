//go:build integration

package browsertest

import (
	"fmt"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// failedRun has failed at its second step. Its third was skipped, and its fourth has cleaned up.
func (c *cluster) failedRun() scheduler.WorkflowRun {
	root := c.job()
	load := c.AddStep(c.name("load"), "demo.fail", map[string]any{"message": "refused"}, schedule.Succeeded, root)
	report := c.AddStep(c.name("report"), "demo.noop", nil, schedule.Succeeded, load)
	c.AddStep(c.name("tidy"), "demo.noop", nil, schedule.Finished, load, report)
	return c.RunWorkflow(root.ID)
}

func TestAnEditorBuildsAWorkflowAndResumesItsRun(t *testing.T) {
	c := startCluster(t)
	root := c.enabled(c.AddJob("export", "demo.noop", nil))
	load := c.AddStep("load", "demo.fail", map[string]any{"message": "the disk is full"}, schedule.Succeeded, root)
	c.AddStep("warn", "demo.noop", nil, schedule.Failed, load)
	c.AddJob("unrelated", "demo.noop", nil)
	b := c.visit(rbac.Admin)

	b.open(at("/jobs/%s", root.ID))
	b.click("More actions")
	b.click("Add a job after it")
	b.see("After export succeeds")
	b.fill("Name", "report")
	b.choose("Handler", "demo.noop")
	b.click("default / unrelated")
	b.click("Create job")
	b.see("default/report would join two workflows")
	b.click("default / unrelated")
	b.fill("Find a job", "loa")
	b.seeNo("default / warn")
	b.press(input.Enter)
	b.click("default / load")
	b.see("After export and load succeed")
	b.until("a step is said to wait its turn", `() => document.querySelector("[name=overlap]").selectedOptions[0].text === "The next one waits its turn"`)
	b.seeNo("Late limit")
	b.audit("workflow-form")
	b.click("Create job")
	b.click("Enable")
	b.see("If all succeed")
	b.audit("workflow-job")

	b.open(at("/jobs/%s", root.ID))
	b.click("More actions")
	b.click("Delete")
	b.click("Delete")
	b.see("change or delete them first: default/load, default/report")
	b.click("Run now")
	b.see("Failed at “load”: the disk is full")
	b.until("the last runs are beside the graph", `() =>
		document.getElementById("run-grid").getBoundingClientRect().left > document.getElementById("graph").getBoundingClientRect().right`)
	b.audit("workflow-run")
	b.click("report")
	b.see("1 due time was skipped because “load” failed.")
	b.audit("workflow-step")
	b.click("See the whole run")

	load.Handler, load.Params = "demo.progress", map[string]any{"duration": "1h"}
	_, err := c.Scheduler.UpdateJob(c.As("dana"), load.ID, 0, load.Definition)
	must(t, err)
	b.click("Resume…")
	b.see("Only if the steps before it now end as it needs")
	b.audit("workflow-resume")
	b.click("Resume 2 steps")
	b.see("Under way: 2 of 4 steps have ended.")
	b.click("Cancel the run")
	b.click("Cancel the run")
	b.see("Cancelled before it could finish.")
	b.see("“load” was cancelled")

	b.open(at("/jobs/%s/versions", load.ID))
	b.seeNo(root.ID.String())
	b.open(at("/jobs/%s", root.ID))
	b.click("More actions")
	b.click("Run without its followers")
	b.see("Succeeded in")
	b.seeNo("See the whole run")
}

func TestARunOf200StepsIsLegibleOnAPhone(t *testing.T) {
	c := startCluster(t)
	root := c.AddJob("root", "demo.noop", nil)
	last, tenants := root, []scheduler.Job{}
	for i := range 150 {
		tenants = append(tenants, c.AddStep(fmt.Sprint("statements-for-tenant-", i), "demo.noop", nil, schedule.Succeeded, root))
	}
	for i := range schedule.MostSteps - 2 - len(tenants) {
		last = c.AddStep(fmt.Sprint("stage-", i), "demo.noop", nil, schedule.Succeeded, last)
	}
	c.AddStep("join", "demo.fail", nil, schedule.Succeeded, append(tenants, last)...)
	run := c.RunWorkflow(root.ID)

	b := c.visit(rbac.Admin)
	b.resize(375, 700)
	b.open(at("/executions/%s/run", run.RootID))
	b.until("every step is drawn at full size, the failed one in view, and the page does not scroll sideways", `() => {
		const steps = [...document.querySelectorAll(".graph-step")].map((step) => step.getBoundingClientRect());
		const failed = document.querySelector(".graph-step[data-current]");
		const box = failed.getBoundingClientRect();
		return steps.length === 200 && steps.every((step) => step.width > 150) && failed.innerText.startsWith("join") &&
			box.left >= 0 && box.right <= 375 && document.documentElement.scrollWidth <= 375 &&
			document.querySelector("#steps a").innerText === "join";
	}`)
}
