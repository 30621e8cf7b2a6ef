package scripted

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Teams is the webhook of a workflow that posts Adaptive Cards. As the real one does, it answers 202 before it looks at
// the card, and then drops a card that it cannot post.
type Teams struct {
	// URL has the signature.
	URL string

	mutex sync.Mutex
	shown []string
	links []string
}

type teamsMessage struct {
	Type        string
	Attachments []struct {
		ContentType string
		Content     teamsCard
	}
}

type teamsCard struct {
	Type, Version string
	Actions       []struct{ Type, URL string }
	Body          []struct {
		Type    string
		Inlines []struct{ Type, Text string }
	}
}

// NewTeams starts one.
func NewTeams(t *testing.T) *Teams {
	teams := &Teams{}
	teams.URL = Serve(t, teams.invoke) + "/triggers/manual/paths/invoke?api-version=1&sig=" + Key
	return teams
}

func (s *Teams) invoke(w http.ResponseWriter, r *http.Request) {
	// A request may have only one kind of credential.
	if r.URL.Query().Get("sig") != Key || r.Header.Get("Authorization") != "" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var message teamsMessage
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Method != http.MethodPost || json.Unmarshal(body, &message) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, attachment := range message.Attachments {
		card := attachment.Content
		isCard := attachment.ContentType == "application/vnd.microsoft.card.adaptive" && card.Type == "AdaptiveCard"
		if message.Type == "message" && isCard && card.Version != "" && len(body) <= 28_000 {
			s.shown = append(s.shown, card.render())
			s.links = append(s.links, card.links()...)
		}
	}
	w.WriteHeader(http.StatusAccepted)
}

var (
	cardFunction = regexp.MustCompile(`\{\{(DATE|TIME)\(.*?\)\}\}`)
	cardSpaces   = regexp.MustCompile(` +`)
)

// render returns what a reader sees of the text runs.
func (c teamsCard) render() string {
	var lines []string
	for _, block := range c.Body {
		var line strings.Builder
		for _, run := range block.Inlines {
			if block.Type == "RichTextBlock" && run.Type == "TextRun" {
				line.WriteString(cardFunction.ReplaceAllString(run.Text, "a date"))
			}
		}
		collapsed := cardSpaces.ReplaceAllString(strings.Trim(line.String(), " "), " ")
		lines = append(lines, strings.TrimRight(strings.ReplaceAll(collapsed, "\u00a0", " "), " "))
	}
	return strings.Join(lines, "\n")
}

func (c teamsCard) links() (addresses []string) {
	for _, action := range c.Actions {
		if action.Type == "Action.OpenUrl" {
			addresses = append(addresses, action.URL)
		}
	}
	return addresses
}

// Links returns the addresses that the buttons of the posted cards open.
func (s *Teams) Links() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.links)
}

// Shown returns the text of each card that was posted.
func (s *Teams) Shown() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.shown)
}
