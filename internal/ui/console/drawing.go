package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/graph"
	"github.com/sop-operator/sop-operator/internal/run/progress"
)

// The measures of a drawing, in pixels.
const (
	boxWidth, boxGap = 280, 22
	// textLeft and textRight are the edges of the text in a box.
	textLeft, textRight = 34, 270
	lineHeight          = 16
	// firstBaseline is that of a box's title, and boxFoot the room below its last baseline.
	firstBaseline, boxFoot = 22, 10
	exitGap                = 8
	// exitRise is how far above its label's last baseline an arrow leaves.
	exitRise = 4
	// widestShrunk is the widest drawing that is still readable when it is shrunk to fit its card.
	widestShrunk = 460
)

// drawing is an SOP's graph as a column of boxes in the order of its steps. The plain way to the next step is an arrow
// straight down. Every other has a label in its box, with its condition, and leaves from there to the right.
type drawing struct {
	Width, Height int
	Boxes         []box
	Arrows        []arrow
}

// Scrolls reports whether the drawing keeps its size in a card that is too narrow for it.
func (d drawing) Scrolls() bool { return d.Width > widestShrunk }

type box struct {
	graph.Node
	Y, Height int
	Labels    []boxLabel
	// Tone is empty where the run has not been. State says the same in words.
	Tone    tone
	State   string
	Current bool
}

// labelKind is the class of a label in the style sheet.
type labelKind string

const (
	titleLabel   labelKind = "title"
	detailLabel  labelKind = "detail"
	repeatsLabel labelKind = "repeats"
	exitLabel    labelKind = "exit"
)

// boxLabel is a text in a box. It is wrapped and never cut, since any part may be what sets it apart from another.
type boxLabel struct {
	Kind  labelKind
	X     int
	Lines []labelLine
	Taken bool
}

type labelLine struct {
	Y    int
	Text string
}

type arrow struct {
	Path   string
	Detour bool
	Taken  bool
}

const startID = "start"

// draw lays out a valid, resolved SOP, with the path of a run unless that is nil.
func draw(spec *v1alpha1.SOPSpec, run *v1alpha1.SOPRun) drawing {
	g := graph.Of("", spec)
	trail := graph.TrailOf()
	if run != nil {
		trail = graph.TrailOf(run)
	}
	// All triggers are one box.
	d := drawing{Boxes: []box{startBox(spec, run)}}
	for _, n := range g.Nodes {
		if n.Kind != graph.Trigger {
			d.Boxes = append(d.Boxes, boxOf(n, run))
		}
	}
	sides := d.stack(edgesByStart(g), trail)
	d.routeSideWays(sides, trail)
	d.raiseTakenArrows()
	return d
}

// edgesByStart returns the edges that are drawn, by the box that they leave.
func edgesByStart(g graph.Graph) map[string][]graph.Edge {
	leaving := map[string][]graph.Edge{startID: {{From: startID, To: "1", Kind: graph.Start}}}
	for _, e := range g.Edges {
		if e.Kind == graph.Cancel {
			e.From = startID
			e.Label = "on cancel or denial"
		}
		if e.Kind != graph.Start && e.Kind != graph.Dependency {
			leaving[e.From] = append(leaving[e.From], e)
		}
	}
	return leaving
}

// stack gives each box its exits and its place, draws the arrows straight down, and returns the other ways.
func (d *drawing) stack(leaving map[string][]graph.Edge, trail graph.Trail) (sides []sideWay) {
	y := 1
	for i := range d.Boxes {
		b := &d.Boxes[i]
		b.Y = y
		edges := leaving[b.ID]
		down := slices.IndexFunc(edges, func(e graph.Edge) bool {
			return e.Label == "" && i+1 < len(d.Boxes) && e.To == d.Boxes[i+1].ID
		})
		for position, e := range edges {
			if position != down {
				b.addExit(e, trail.Took(e))
				sides = append(sides, sideWay{Edge: e, from: b.Y + b.Height - boxFoot - exitRise})
			}
		}
		bottom := b.Y + b.Height
		if down >= 0 {
			path := fmt.Sprintf("M%d %dv%d", boxWidth/2, bottom, boxGap-1)
			d.Arrows = append(d.Arrows, arrow{Path: path, Taken: trail.Took(edges[down])})
		}
		d.Height = bottom + 1
		y = bottom + boxGap
	}
	return sides
}

// raiseTakenArrows puts the run's path on top of the arrows that cross it.
func (d *drawing) raiseTakenArrows() {
	var others, taken []arrow
	for _, a := range d.Arrows {
		if a.Taken {
			taken = append(taken, a)
		} else {
			others = append(others, a)
		}
	}
	d.Arrows = slices.Concat(others, taken)
}

func newBox(n graph.Node, title string) box {
	b := box{Node: n, Height: firstBaseline - lineHeight + boxFoot}
	b.addText(titleLabel, title)
	return b
}

func (b *box) addText(kind labelKind, text string) {
	font := plainFont
	if kind == titleLabel {
		font = titleFont
	}
	b.addLabel(boxLabel{Kind: kind, X: textLeft}, font.wrap(strings.Fields(text), textRight-textLeft))
}

func (b *box) addExit(e graph.Edge, taken bool) {
	words := append(strings.Fields(cmp.Or(e.Label, "then")), "→ "+e.To)
	b.Height += exitGap
	const margin = boxWidth - textRight
	b.addLabel(boxLabel{Kind: exitLabel, X: textRight, Taken: taken}, exitFont.wrap(words, textRight-margin))
}

func (b *box) addLabel(label boxLabel, lines []string) {
	for _, text := range lines {
		b.Height += lineHeight
		label.Lines = append(label.Lines, labelLine{Y: b.Height - boxFoot, Text: text})
	}
	b.Labels = append(b.Labels, label)
}

func startBox(spec *v1alpha1.SOPSpec, run *v1alpha1.SOPRun) box {
	b := newBox(graph.Node{ID: startID, Kind: graph.Trigger, Label: "Start"}, "Start")
	switch {
	case run != nil:
		b.Tone = good
		source := cmp.Or(run.Spec.Trigger.Source, v1alpha1.SourceManual)
		b.addText(detailLabel, string(source)+" "+run.Spec.Trigger.Topic)
	case len(spec.Triggers) == 0:
		b.addText(detailLabel, string(v1alpha1.SourceManual))
	default:
		for _, t := range spec.Triggers {
			b.addText(detailLabel, graph.DescribeTrigger(t))
		}
	}
	return b
}

func boxOf(n graph.Node, run *v1alpha1.SOPRun) box {
	var b box
	if n.Kind == graph.Outcome {
		b = newBox(n, strings.ToUpper(n.Label[:1])+n.Label[1:])
		b.addText(detailLabel, "the run ends")
	} else {
		b = stepBox(n)
	}
	if run != nil {
		b.showState(run)
	}
	return b
}

func stepBox(n graph.Node) box {
	b := newBox(n, n.ID+". "+n.Label)
	details := []string{n.Action}
	if n.Gate == v1alpha1.GateBeforeStep {
		details = append(details, "gate")
	}
	if n.Policy != "" {
		details = append(details, "policy "+n.Policy)
	}
	b.addText(detailLabel, strings.Join(details, " · "))
	if n.Repeats != "" {
		b.addText(repeatsLabel, "↻ "+n.Repeats)
	}
	return b
}

// showState gives a box the state of its step's latest attempt, or that of the run where the run stands or has ended.
func (b *box) showState(run *v1alpha1.SOPRun) {
	status := &run.Status
	var state badge
	for _, result := range status.Steps {
		if strconv.Itoa(int(result.Number)) == b.ID && !progress.IsItemRecord(&result) {
			state = badgeOf(string(result.Status))
		}
	}
	isAtIt := strconv.Itoa(int(status.CurrentStep)) == b.ID
	isItsOutcome := b.Kind == graph.Outcome && strings.EqualFold(b.Label, string(status.Phase))
	b.Current = isAtIt && !status.Phase.Finished()
	if b.Current || isAtIt && state.Text == "" || isItsOutcome {
		state = runBadge(run)
	}
	b.Tone = state.Tone
	b.State = state.Text
}
