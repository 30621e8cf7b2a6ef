package console

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sop-operator/sop-operator/internal/run/graph"
)

// The measures of the lanes to the right of the boxes, in pixels.
const (
	firstLane, laneWidth = boxWidth + 22, 12
	bendRadius           = 6
	// entryDepth is how far below the top of a box an arrow enters it.
	entryDepth = 24
)

// sideWay is an edge that runs along a lane, from one height to another.
type sideWay struct {
	graph.Edge
	from, to int
}

func (w sideWay) top() int    { return min(w.from, w.to) }
func (w sideWay) bottom() int { return max(w.from, w.to) }

// collidesWith reports whether two ways cannot use one lane. Those with one target join, since they end alike.
func (w sideWay) collidesWith(other sideWay) bool {
	return w.To != other.To && other.top() <= w.bottom() && w.top() <= other.bottom()
}

// routeSideWays gives each way the nearest lane that is free, and adds lanes as it needs them.
func (d *drawing) routeSideWays(ways []sideWay, trail graph.Trail) {
	entries := map[string]int{}
	for _, b := range d.Boxes {
		entries[b.ID] = b.Y + entryDepth
	}
	for i := range ways {
		ways[i].to = entries[ways[i].To]
	}
	// The shortest are nearest, so that few cross.
	slices.SortStableFunc(ways, func(a, b sideWay) int { return cmp.Compare(a.bottom()-a.top(), b.bottom()-b.top()) })

	d.Width = boxWidth + 2
	var lanes [][]sideWay
	for _, way := range ways {
		isFree := func(lane []sideWay) bool { return !slices.ContainsFunc(lane, way.collidesWith) }
		lane := slices.IndexFunc(lanes, isFree)
		if lane < 0 {
			lane = len(lanes)
			lanes = append(lanes, nil)
		}
		lanes[lane] = append(lanes[lane], way)

		x := firstLane + lane*laneWidth
		d.Width = max(d.Width, x+2)
		d.Arrows = append(d.Arrows, arrow{
			Path:   way.pathAlong(x),
			Detour: way.Kind != graph.Next && way.Kind != graph.Port,
			Taken:  trail.Took(way.Edge),
		})
	}
}

// pathAlong leads out of a box, along the lane at x, and into the target.
func (w sideWay) pathAlong(x int) string {
	turn := bendRadius * cmp.Compare(w.to, w.from)
	out := fmt.Sprintf("M%d %dH%dq%d 0 %d %d", boxWidth+1, w.from, x-bendRadius, bendRadius, bendRadius, turn)
	in := fmt.Sprintf("V%dq0 %d -%d %dH%d", w.to-turn, turn, bendRadius, turn, boxWidth+3)
	return out + in
}
