package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// A workflow is drawn from left to right, in layers by depth. Steps that have the same upstream steps,
// condition and followers share a box, so that a hundred of them side by side need two lines and not two hundred.

// The sizes of a drawing, in pixels. It is never scaled, so its text stays legible.
const (
	stepWidth, stepHeight = 184, 48
	rowsPerBox            = 8
	layerGap, boxGap      = 48, 16
	laneHeight            = 8 // Of a line that passes through a layer.
	graphMargin           = 16
)

// drawing is a workflow laid out.
type drawing struct {
	width, height int
	boxes         []*box
	lines         []line
}

// box is some steps that are drawn together, or a lane for the lines from one box that pass through a layer.
type box struct {
	places []int // Empty for a lane.
	when   schedule.Condition
	layer  int
	inputs []*box // In the layer before.
	x, y   int
}

// line is the SVG path from one box to another.
type line struct {
	path string
	when schedule.Condition // It is empty for a line into a lane, which several conditions may share.
}

func (b *box) columns() int { return (len(b.places) + rowsPerBox - 1) / rowsPerBox }
func (b *box) rows() int    { return (len(b.places) + b.columns() - 1) / b.columns() }
func (b *box) width() int   { return b.columns() * stepWidth }

func (b *box) height() int {
	if len(b.places) == 0 {
		return laneHeight
	}
	return b.rows() * stepHeight
}

// port is the height at which lines meet the box.
func (b *box) port() int { return b.y + min(b.height(), stepHeight)/2 }

// corner is where one of the box's steps is drawn.
func (b *box) corner(i int) (x, y int) {
	return b.x + i/b.rows()*stepWidth, b.y + i%b.rows()*stepHeight
}

func layOut(steps []scheduler.WorkflowStep) (d drawing) {
	left := graphMargin
	for _, layer := range layersOf(steps) {
		slices.SortStableFunc(layer, func(a, b *box) int { return cmp.Compare(a.wantedHeight(), b.wantedHeight()) })
		top, width := graphMargin, 0
		for _, b := range layer {
			b.x, b.y = left, top
			top, width = top+b.height()+boxGap, max(width, b.width())
			d.height = max(d.height, b.y+b.height()+graphMargin)
			for _, from := range b.inputs {
				d.lines = append(d.lines, line{path: curve(from, b), when: b.when})
			}
			if len(b.places) > 0 {
				d.boxes = append(d.boxes, b)
			}
		}
		d.width = left + width + graphMargin
		left += width + layerGap
	}
	return d
}

// wantedHeight is the mean of the box's inputs, which keeps lines from crossing where that is easy.
func (b *box) wantedHeight() int {
	sum := 0
	for _, from := range b.inputs {
		sum += from.port()
	}
	return sum / max(len(b.inputs), 1)
}

// curve runs level to the end of its first box's layer, and bends only in the gap, so it crosses no box.
func curve(from, to *box) string {
	const half = layerGap / 2
	return fmt.Sprintf("M%d %dH%dC%d %d %d %d %d %d",
		from.x+from.width(), from.port(), to.x-layerGap, to.x-half, from.port(), to.x-half, to.port(), to.x, to.port())
}

// layersOf puts the steps in boxes, and gives each line that is longer than one layer its lanes.
func layersOf(steps []scheduler.WorkflowStep) (layers [][]*box) {
	add := func(b *box) *box {
		if b.layer == len(layers) {
			layers = append(layers, nil)
		}
		layers[b.layer] = append(layers[b.layer], b)
		return b
	}
	onward := map[*box]*box{} // The lane that carries a box's lines through the next layer.
	reach := func(from *box, layer int) *box {
		for from.layer < layer {
			if onward[from] == nil {
				onward[from] = add(&box{layer: from.layer + 1, inputs: []*box{from}})
			}
			from = onward[from]
		}
		return from
	}
	boxOf, alike := make([]*box, len(steps)), map[string]*box{}
	for place, kind := range kindsOf(steps) {
		if alike[kind] == nil {
			b := &box{when: steps[place].When}
			for _, before := range steps[place].After {
				b.layer = max(b.layer, boxOf[before].layer+1)
			}
			alike[kind] = add(b)
			for _, before := range steps[place].After {
				if from := reach(boxOf[before], b.layer-1); !slices.Contains(b.inputs, from) {
					b.inputs = append(b.inputs, from)
				}
			}
		}
		boxOf[place] = alike[kind]
		boxOf[place].places = append(boxOf[place].places, place)
	}
	return layers
}

// kindsOf gives a text for each step, which is alike for those that can share a box.
func kindsOf(steps []scheduler.WorkflowStep) []string {
	followers := make([]strings.Builder, len(steps))
	for place, step := range steps {
		for _, before := range step.After {
			fmt.Fprint(&followers[before], " ", place)
		}
	}
	kinds := make([]string, len(steps))
	for place, step := range steps {
		kinds[place] = fmt.Sprint(step.After, step.When, followers[place].String())
	}
	return kinds
}
