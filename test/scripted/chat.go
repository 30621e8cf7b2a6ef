package scripted

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"
)

// Posted is a message that a chat has accepted.
type Posted struct {
	// Text is what a reader sees, once the service has applied its markup.
	To, Thread, Text string
	// Buttons has the data of each, by its label.
	Buttons map[string]string
	// Links has the address of each link or link button, by its label.
	Links map[string]string
	// Body is the whole request.
	Body map[string]any
}

// Chat is the APIs of Slack, Discord and Telegram, and a webhook at /hook.
type Chat struct {
	URL string

	mutex  sync.Mutex
	limits []int
	tries  []time.Time
	// told has the answers to buttons, which only their user sees.
	posted, edited, told []Posted
	inbound
}

type method func(w http.ResponseWriter, r *http.Request, body object, wait int) *Posted

// NewChat answers its first new messages with a rate limit, one for each number of seconds.
func NewChat(t *testing.T, limits ...int) *Chat {
	c := &Chat{limits: limits}
	routes := http.NewServeMux()
	route := func(pattern string, into *[]Posted, serve method) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body := chatRequest(r)
			c.mutex.Lock()
			defer c.mutex.Unlock()
			wait := 0
			if into == &c.posted {
				if c.tries = append(c.tries, time.Now()); len(c.limits) > 0 {
					wait, c.limits = c.limits[0], c.limits[1:]
				}
			}
			if posted := serve(w, r, body, wait); posted != nil {
				posted.Body = body
				*into = append(*into, *posted)
			}
		})
	}
	route("POST /chat.postMessage", &c.posted, slack)
	route("POST /chat.update", &c.edited, slack)
	route("POST /chat.postEphemeral", &c.told, slack)
	route("POST /channels/{id}/messages", &c.posted, discord)
	route("PATCH /channels/{id}/messages/1", &c.edited, discord)
	route("PATCH /webhooks/app/{id}/messages/@original", &c.told, c.discordFollowUp)
	route("POST /interactions/{id}/{token}/callback", &c.told, c.discordCallback)
	route("POST /bot"+Key+"/sendMessage", &c.posted, telegram)
	route("POST /bot"+Key+"/editMessageText", &c.edited, telegram)
	route("POST /bot"+Key+"/answerCallbackQuery", &c.told, telegramAlert)
	route("POST /views.open", &c.told, c.slackView)
	route("POST /hook", &c.posted, func(w http.ResponseWriter, _ *http.Request, body object, wait int) *Posted {
		if wait > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(wait))
			w.WriteHeader(http.StatusTooManyRequests)
			return nil
		}
		return &Posted{To: text(body, "recipient"), Text: text(body, "text")}
	})
	c.receive(routes)
	c.URL = Serve(t, behindDiscordFirewall(routes))
	return c
}

// chatRequest reads JSON or, as Slack also takes, a form. What is malformed has no text, and is refused for that.
func chatRequest(r *http.Request) object {
	body := object{}
	if r.Header.Get("Content-Type") != "application/x-www-form-urlencoded" {
		_ = json.NewDecoder(r.Body).Decode(&body)
		return body
	}
	_ = r.ParseForm()
	for name := range r.PostForm {
		body[name] = r.PostForm.Get(name)
	}
	var blocks []any
	if json.Unmarshal([]byte(text(body, "blocks")), &blocks) == nil {
		body["blocks"] = blocks
	}
	return body
}

// Edited returns each new version of a message.
func (c *Chat) Edited() []Posted {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.edited)
}

// Told returns the answers to buttons.
func (c *Chat) Told() []Posted {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.told)
}

// Posted returns the messages so far.
func (c *Chat) Posted() []Posted {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.posted)
}

// Tries returns when each new message was offered.
func (c *Chat) Tries() []time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.tries)
}

func text(body object, key string) string {
	value, _ := body[key].(string)
	return value
}

// each returns the objects that are found by following keys, through any lists on the way.
func each(value any, keys ...string) (found []object) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, each(item, keys...)...)
		}
	case object:
		if len(keys) == 0 {
			return []object{value}
		}
		return each(value[keys[0]], keys[1:]...)
	}
	return found
}

// buttons leaves out those that are links. It is false where one's data is longer than the service allows.
func buttons(all []object, label, data string, longest int) (byLabel map[string]string, valid bool) {
	byLabel = map[string]string{}
	for _, button := range all {
		if text(button, "url") != "" {
			continue
		}
		if len(text(button, data)) > longest {
			return nil, false
		}
		name := text(button, label)
		for _, nested := range each(button, label) {
			name = text(nested, "text")
		}
		byLabel[name] = text(button, data)
	}
	return byLabel, true
}

// links returns the addresses of the elements that have one, by their labels.
func links(all []object, label string) map[string]string {
	byLabel := map[string]string{}
	for _, element := range all {
		if address := text(element, "url"); address != "" {
			byLabel[text(element, label)] = address
		}
	}
	return byLabel
}

// hasDottedHost is what Discord and Telegram ask of the address of a button.
func hasDottedHost(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && strings.Contains(parsed.Hostname(), ".")
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }
