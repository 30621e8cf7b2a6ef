package scripted

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unicode/utf8"
)

// Alert is one that PagerDuty has opened.
type Alert struct {
	Summary  string `json:"summary"`
	Source   string `json:"source"`
	Severity string `json:"severity"`
	Details  struct {
		Text string `json:"text"`
	} `json:"custom_details"`
	// Links come from the event, and not from its payload.
	Links []AlertLink `json:"-"`
}

// AlertLink is a link that PagerDuty shows with an alert.
type AlertLink struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

// PagerDuty is the Events API v2. Its integration key is Key.
type PagerDuty struct {
	URL string

	mutex sync.Mutex
	open  map[string]Alert
}

type pagerDutyEvent struct {
	RoutingKey string      `json:"routing_key"`
	Action     string      `json:"event_action"`
	DedupKey   string      `json:"dedup_key"`
	Payload    Alert       `json:"payload"`
	Links      []AlertLink `json:"links"`
}

func (e pagerDutyEvent) valid() bool {
	if e.RoutingKey != Key || len(e.DedupKey) > 255 {
		return false
	}
	if e.Action == "resolve" {
		return e.DedupKey != ""
	}
	alert := e.Payload
	hasSummary := alert.Summary != "" && utf8.RuneCountInString(alert.Summary) <= 1024
	hasSeverity := slices.Contains([]string{"critical", "error", "warning", "info"}, alert.Severity)
	return e.Action == "trigger" && hasSummary && hasSeverity && alert.Source != ""
}

// NewPagerDuty starts one.
func NewPagerDuty(t *testing.T) *PagerDuty {
	p := &PagerDuty{open: map[string]Alert{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v2/enqueue", p.enqueue)
	p.URL = Serve(t, routes.ServeHTTP)
	return p
}

func (p *PagerDuty) enqueue(w http.ResponseWriter, r *http.Request) {
	var event pagerDutyEvent
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 512_000)).Decode(&event); err != nil || !event.valid() {
		http.Error(w, `{"status": "invalid event"}`, http.StatusBadRequest)
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if event.DedupKey == "" {
		event.DedupKey = "generated-" + strconv.Itoa(len(p.open))
	}
	if event.Action == "resolve" {
		delete(p.open, event.DedupKey)
	} else if _, isOpen := p.open[event.DedupKey]; !isOpen {
		event.Payload.Links = event.Links
		p.open[event.DedupKey] = event.Payload
	}
	w.WriteHeader(http.StatusAccepted)
}

// Open returns the alerts that are not resolved.
func (p *PagerDuty) Open() []Alert {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Collect(maps.Values(p.open))
}
