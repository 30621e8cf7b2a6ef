package console

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
)

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	must.Succeed(t, err)
	return at
}

func runStartedAt(at time.Time, sop string, phase v1alpha1.RunPhase) listedRun {
	return listedRun{listedIn: listedIn{&scope{}}, SOPRun: &v1alpha1.SOPRun{
		Spec:   v1alpha1.SOPRunSpec{SOP: sop},
		Status: v1alpha1.SOPRunStatus{Phase: phase, StartedAt: v1alpha1.NewTimestamp(at)},
	}}
}

func TestLastNightIsTheViewersOwn(t *testing.T) {
	for _, c := range []struct {
		zone, now, heading, from string
		hours                    int
	}{
		{"Europe/Berlin", "2026-06-10T20:00:00Z", "Last night", "2026-06-09T18:00:00+02:00", 14},
		{"Europe/Berlin", "2026-06-10T23:00:00Z", "Tonight, so far", "2026-06-10T18:00:00+02:00", 14},
		{"Europe/Berlin", "2026-03-29T12:00:00Z", "Last night", "2026-03-28T18:00:00+01:00", 13},
		{"Europe/Berlin", "2026-10-25T12:00:00Z", "Last night", "2026-10-24T18:00:00+02:00", 15},
		{"Asia/Kolkata", "2026-06-10T03:00:00Z", "Last night", "2026-06-09T18:00:00+05:30", 14},
		{"", "2026-06-10T03:20:00Z", "The last 24 hours", "2026-06-09T04:00:00Z", 24},
		{"Nowhere/Town", "2026-06-10T03:20:00Z", "The last 24 hours", "2026-06-09T04:00:00Z", 24},
	} {
		zone := zoneOf(httptest.NewRequestWithContext(t.Context(), "GET", "/views/overview?zone="+c.zone, nil))
		chart := chartOfNight(nil, lastNight(instant(t, c.now), zone))
		must.Equal(t, chart.Heading, c.heading)
		must.Equal(t, chart.From.Format(time.RFC3339), c.from)
		must.Equal(t, len(chart.Hours), c.hours)
	}
}

func TestARunIsCountedInTheHourOfItsStart(t *testing.T) {
	night := lastNight(instant(t, "2026-06-10T12:00:00Z"), time.UTC)
	chart := chartOfNight([]listedRun{
		runStartedAt(night.From.Add(-time.Second), "job", v1alpha1.RunCompleted),
		runStartedAt(night.From, "job", v1alpha1.RunCompleted),
		runStartedAt(night.From.Add(59*time.Minute), "job", v1alpha1.RunFailed),
		runStartedAt(night.Until.Add(-time.Second), "job", v1alpha1.RunCancelled),
		runStartedAt(night.Until, "job", v1alpha1.RunCompleted),
	}, night)
	must.Equal(t, chart.Total, 3)
	must.Equal(t, chart.Hours[0].Segments, []barSegment{{bad, 50, 50}, {good, 0, 50}})
	must.Equal(t, chart.Hours[13].Description, "From 07:00, 1 cancelled or not run")
}

func TestOnlyRecentFailuresAreRanked(t *testing.T) {
	now := instant(t, "2026-06-10T12:00:00Z")
	ranking := mostFailing([]listedRun{
		runStartedAt(now.Add(-failureMemory-time.Hour), "old", v1alpha1.RunFailed),
		runStartedAt(now, "sound", v1alpha1.RunCompleted),
		runStartedAt(now, "flaky", v1alpha1.RunFailed),
		runStartedAt(now, "flaky", v1alpha1.RunCompleted),
		runStartedAt(now, "flaky", v1alpha1.RunRunning),
	}, now)
	must.Equal(t, len(ranking), 1)
	must.Equal(t, ranking[0].Latest.Spec.SOP, "flaky")
	must.Equal(t, ranking[0].Percent(), 50)
}
