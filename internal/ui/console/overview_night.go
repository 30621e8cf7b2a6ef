package console

import (
	"fmt"
	"net/http"
	"time"
	_ "time/tzdata" // The console's image has no zones.
)

// The hours at which a night begins and ends.
const (
	nightfall = 18
	morning   = 8
)

// zoneOf returns the viewer's time zone, which the page's script puts in the address. It is nil if that is not known.
func zoneOf(r *http.Request) *time.Location {
	name := r.FormValue("zone")
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil
	}
	return zone
}

// period is a span of whole hours. Until is the first instant that is left out.
type period struct {
	Heading     string
	From, Until time.Time
}

// lastNight returns the night that began yesterday. Without a zone, it returns the last 24 hours.
func lastNight(now time.Time, zone *time.Location) period {
	if zone == nil {
		until := now.UTC().Truncate(time.Hour).Add(time.Hour)
		return period{Heading: "The last 24 hours", From: until.Add(-24 * time.Hour), Until: until}
	}
	year, month, day := now.In(zone).Date()
	night := period{
		Heading: "Last night",
		From:    time.Date(year, month, day-1, nightfall, 0, 0, 0, zone),
		Until:   time.Date(year, month, day, morning, 0, 0, 0, zone),
	}
	if now.Before(night.Until) {
		night.Heading = "Tonight, so far"
	}
	return night
}

// nightChart has a bar for each hour of a period.
type nightChart struct {
	period
	Total   int
	Address string
	Endings []endingTotal
	Hours   []hourBar
}

// endingTotal counts the period's runs with one ending.
type endingTotal struct {
	endingLook
	Count   int
	Address string
}

type hourBar struct {
	From        time.Time
	Total       int
	Description string
	Address     string
	Segments    []barSegment
	// Top is that of the highest segment.
	Top int
}

// barSegment is the part of a bar for one ending. Its measures are percentages of the chart's height.
type barSegment struct {
	Tone        tone
	Top, Height int
}

// endingCounts counts runs by their endings.
type endingCounts map[ending]int

func (c endingCounts) total() (sum int) {
	for _, count := range c {
		sum += count
	}
	return sum
}

func chartOfNight(runs []listedRun, night period) nightChart {
	var hours []endingCounts
	for from := night.From; from.Before(night.Until); from = from.Add(time.Hour) {
		hours = append(hours, endingCounts{})
	}
	whole, selection := endingCounts{}, runSelection{from: night.From, until: night.Until}
	for _, run := range runs {
		if !selection.has(run.SOPRun) {
			continue
		}
		hour, ending := ranAt(run.SOPRun).Sub(night.From)/time.Hour, endingOf(run.SOPRun)
		hours[hour][ending]++
		whole[ending]++
	}

	chart := nightChart{period: night, Total: whole.total(), Address: selection.address()}
	for _, look := range endingLooks {
		if count := whole[look.ending]; count > 0 {
			selection.ending = look.ending
			chart.Endings = append(chart.Endings, endingTotal{look, count, selection.address()})
		}
	}
	highest := 0
	for _, counts := range hours {
		highest = max(highest, counts.total())
	}
	for i, counts := range hours {
		chart.Hours = append(chart.Hours, barOfHour(night.From.Add(time.Duration(i)*time.Hour), counts, highest))
	}
	return chart
}

func barOfHour(from time.Time, counts endingCounts, highest int) hourBar {
	bar := hourBar{
		From:        from,
		Total:       counts.total(),
		Description: from.Format("From 15:04"),
		Address:     runSelection{from: from, until: from.Add(time.Hour)}.address(),
	}
	bar.Top = 100
	for _, look := range endingLooks {
		count := counts[look.ending]
		if count == 0 {
			continue
		}
		height := percentOf(count, highest)
		bar.Top -= height
		bar.Segments = append(bar.Segments, barSegment{Tone: look.Tone, Top: bar.Top, Height: height})
		bar.Description += fmt.Sprintf(", %d %s", count, look.Words)
	}
	return bar
}
