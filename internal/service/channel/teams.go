package channel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"sort"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/value/secret"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

const (
	// largestTeamsRequest leaves room below the limit of about 28 KB, which also counts what the workflow adds.
	// The webhook accepts a larger card, and then does not post it.
	largestTeamsRequest = 20_000
	teamsCutWarning     = "\n\nTHIS MESSAGE IS CUT: the rest is too long for Teams."
	noBreakSpace        = "\u00a0"
)

type teamsRequest struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string       `json:"contentType"`
	Content     adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Type    string       `json:"type"`
	Version string       `json:"version"`
	Body    []cardLine   `json:"body"`
	Actions []cardAction `json:"actions,omitempty"`
	Teams   cardLayout   `json:"msteams"`
}

type cardAction struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

type cardLayout struct {
	Width string `json:"width"`
}

// cardLine is a RichTextBlock. Unlike a TextBlock, it does not read its text as Markdown.
type cardLine struct {
	Type    string    `json:"type"`
	Spacing string    `json:"spacing"`
	Inlines []textRun `json:"inlines"`
}

type textRun struct {
	Type     string `json:"type"`
	FontType string `json:"fontType"`
	Text     string `json:"text"`
}

// sendTeams posts to the webhook of a workflow. The address is the credential.
func sendTeams(
	ctx context.Context, secrets secret.Store, to assignment.Destination, message Message,
) (none v1alpha1.ChatMessage, err error) {
	a, err := open(secrets, to)
	if err != nil {
		return none, err
	}
	if a.url == "" {
		return none, errors.New("the channel has no urlSecretRef")
	}
	_, err = call(ctx, http.MethodPost, a.url, "", fitTeams(message.Text, message.Link))
	return none, err
}

// fitTeams returns the request for as much of a text as Teams takes.
func fitTeams(text, link string) teamsRequest {
	if whole := teamsRequestOf(text, link); whole.fits() {
		return whole
	}
	cutAt := func(length int) teamsRequest {
		return teamsRequestOf(untrusted.Clip(text, length)+teamsCutWarning, link)
	}
	tooLong := sort.Search(min(len(text), largestTeamsRequest), func(length int) bool { return !cutAt(length).fits() })
	return cutAt(tooLong - 1)
}

func (r teamsRequest) fits() bool {
	data, err := json.Marshal(r)
	return err == nil && len(data) <= largestTeamsRequest
}

func teamsRequestOf(text, link string) teamsRequest {
	card := adaptiveCard{Type: "AdaptiveCard", Version: "1.4", Teams: cardLayout{Width: "Full"}}
	for line := range strings.SplitSeq(text, "\n") {
		card.Body = append(card.Body, cardLine{Type: "RichTextBlock", Spacing: "None", Inlines: textRuns(line)})
	}
	if link != "" {
		card.Actions = []cardAction{{Type: "Action.OpenUrl", Title: notice.LinkLabel, URL: link}}
	}
	attachment := teamsAttachment{ContentType: "application/vnd.microsoft.card.adaptive", Content: card}
	return teamsRequest{Type: "message", Attachments: []teamsAttachment{attachment}}
}

var (
	// collapsedSpaces are those that a card would drop, or show as one.
	collapsedSpaces = regexp.MustCompile(`^ +| {2,}`)
	// dateFunction is the start of {{DATE(...)}} or {{TIME(...)}}, which a card would replace.
	dateFunction = regexp.MustCompile(`(?i)\{\{(DATE|TIME)`)
)

// textRuns returns a line in pieces that a card shows as they are.
func textRuns(line string) (runs []textRun) {
	line = collapsedSpaces.ReplaceAllStringFunc(cmp.Or(line, " "), func(spaces string) string {
		return strings.Repeat(noBreakSpace, len(spaces))
	})
	// A line has no line break of its own, so one can mark where it is divided.
	for piece := range strings.SplitSeq(dateFunction.ReplaceAllString(line, "{\n{$1"), "\n") {
		runs = append(runs, textRun{Type: "TextRun", FontType: "Monospace", Text: piece})
	}
	return runs
}
