package views

import (
	"image"
	"math/rand/v2"
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestEveryStepIsDrawnApartAndRightOfItsUpstreamSteps(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		steps := make([]scheduler.WorkflowStep, 2+random.IntN(schedule.MostSteps-1))
		for place := 1; place < len(steps); place++ {
			among := min(place, 1+int(seed)*7)
			steps[place].After = random.Perm(among)[:min(among, 1+random.IntN(3))]
		}
		d, drawn := layOut(steps), map[int]image.Rectangle{}
		for _, b := range d.boxes {
			for i, place := range b.places {
				x, y := b.corner(i)
				drawn[place] = image.Rect(x, y, x+stepWidth, y+stepHeight)
			}
		}
		for place, step := range steps {
			if drawn[place].Empty() || !drawn[place].In(image.Rect(0, 0, d.width, d.height)) {
				t.Fatalf("seed %d: step %d is at %v, in a drawing of %d by %d", seed, place, drawn[place], d.width, d.height)
			}
			for other := range place {
				if drawn[place].Overlaps(drawn[other]) {
					t.Fatalf("seed %d: steps %d and %d overlap", seed, place, other)
				}
			}
			for _, before := range step.After {
				if drawn[before].Max.X >= drawn[place].Min.X {
					t.Fatalf("seed %d: step %d is not right of step %d", seed, place, before)
				}
			}
		}
	}
}

func TestStepsSideBySideShareABoxAndItsLines(t *testing.T) {
	steps := make([]scheduler.WorkflowStep, schedule.MostSteps)
	join := &steps[len(steps)-1]
	for place := 1; place < len(steps)-1; place++ {
		steps[place].After, join.After = []int{0}, append(join.After, place)
	}
	if d := layOut(steps); len(d.boxes) != 3 || len(d.lines) != 2 || d.height > 500 {
		t.Errorf("got %d boxes and %d lines, %d pixels high", len(d.boxes), len(d.lines), d.height)
	}
}
