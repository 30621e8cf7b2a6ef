package scripted

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gorilla/websocket"
)

// slackSockets are the connections of Socket Mode. Each event goes to one of them.
type slackSockets struct {
	// open has those that get events, the oldest first. stale is one that must yet be told to go.
	open  []*websocket.Conn
	stale *websocket.Conn
	// sentOn has the socket on which each happening was last sent.
	sentOn        map[int]*websocket.Conn
	onAcknowledge func()
}

// Sockets counts Slack's open connections.
func (c *Chat) Sockets() (n int) {
	c.locked(func() { n = len(c.slack.open) })
	return n
}

// Refresh asks for Slack's oldest connection to be replaced, as happens every few hours.
func (c *Chat) Refresh() {
	c.locked(func() { c.slack.stale, c.slack.open = c.slack.open[0], c.slack.open[1:] })
}

// OnAcknowledge sets what is called as each of Slack's envelopes is acknowledged. It must not use the chat.
func (c *Chat) OnAcknowledge(call func()) { c.locked(func() { c.slack.onAcknowledge = call }) }

func (c *Chat) slackSocket(w http.ResponseWriter, r *http.Request) {
	socket := c.upgrade(w, r)
	if socket == nil {
		return
	}
	defer socket.Close()
	c.locked(func() { c.slack.open = append(c.slack.open, socket) })
	defer c.locked(func() {
		c.slack.open = slices.DeleteFunc(c.slack.open, func(other *websocket.Conn) bool { return other == socket })
	})
	if socket.WriteJSON(object{"type": "hello"}) != nil {
		return
	}
	c.stream(socket, func() []object { return c.slackDue(socket) }, func(f object) object {
		if i, err := strconv.Atoi(text(f, "envelope_id")); err == nil {
			c.confirmed[i] = true
			if c.slack.onAcknowledge != nil {
				c.slack.onAcknowledge()
			}
		}
		return nil
	})
}

// slackDue repeats a message whose socket went without acknowledging it. A press is sent once, or never.
func (c *Chat) slackDue(socket *websocket.Conn) (frames []object) {
	if socket == c.slack.stale {
		c.slack.stale = nil
		return []object{{"type": "disconnect", "reason": "refresh_requested"}}
	}
	if len(c.slack.open) == 0 || c.slack.open[0] != socket {
		return nil
	}
	for i, h := range c.happenings {
		sentOn := c.slack.sentOn[i]
		isDue := !c.confirmed[i] && sentOn != socket
		if h.button != "" {
			isDue = sentOn == nil && !h.missed
		}
		if isDue {
			c.slack.sentOn[i] = socket
			frames = append(frames, slackEnvelope(i, h))
		}
	}
	return frames
}

var (
	toEntities   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	fromEntities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

func slackEnvelope(i int, h happening) object {
	user, chat := object{"id": h.sender}, "C"+ChatID
	envelope := object{"envelope_id": strconv.Itoa(i), "type": "interactive"}
	switch {
	case h.button == "":
		event := object{"type": "message", "channel": chat, "user": h.sender, "ts": fmt.Sprint(i, ".0"), "text": toEntities.Replace(h.text)}
		if h.sender == BotID {
			event["bot_id"] = "B1"
		}
		if h.thread != "" {
			event["thread_ts"] = h.thread
		}
		if h.bySystem {
			event["subtype"] = "channel_topic"
		}
		envelope["type"], envelope["payload"] = "events_api", object{"type": "event_callback", "event": event}
	case h.text == "":
		action := object{"type": "button", "block_id": "row", "action_id": "button", "value": h.button}
		envelope["payload"] = object{
			"type": "block_actions", "user": user, "channel": object{"id": chat}, "trigger_id": "trigger", "actions": []object{action},
		}
	default:
		values := object{"text": object{"text": object{"type": "plain_text_input", "value": h.text}}}
		envelope["payload"] = object{"type": "view_submission", "user": user, "view": object{
			"callback_id": h.button, "private_metadata": chat, "state": object{"values": values},
		}}
	}
	return envelope
}

func slackToken(r *http.Request, body object) string {
	return cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), text(body, "token"))
}

var (
	slackMention = regexp.MustCompile(`<[!@#][^>]*>`)
	slackEmoji   = regexp.MustCompile(`:(?:x|o|a|b|100|smile):`)
)

// slackShows returns what readers see of any text but rich text, even with markup turned off.
func slackShows(written string) string {
	written = slackMention.ReplaceAllString(written, "(a mention)")
	return fromEntities.Replace(slackEmoji.ReplaceAllString(written, "(an emoji)"))
}

// slackBlocks returns what readers see of a message's blocks, or false if Slack refuses them.
func slackBlocks(blocks []object) (shown string, labels map[string]string, valid bool) {
	labels, valid = map[string]string{}, len(blocks) <= 50
	for _, block := range blocks {
		switch text(block, "type") {
		case "section":
			for _, part := range each(block, "text") {
				shown += slackShows(text(part, "text"))
				valid = valid && len([]rune(text(part, "text"))) <= 3000
			}
		case "rich_text":
			for _, part := range each(block, "elements", "elements") {
				if text(part, "type") == "link" {
					valid = valid && text(part, "url") != ""
					continue
				}
				shown += text(part, "text")
				valid = valid && text(part, "type") == "text" && text(part, "text") != ""
			}
		case "actions":
			row, fits := buttons(each(block, "elements"), "text", "value", 2000)
			actions := map[string]bool{}
			for _, button := range each(block, "elements") {
				actions[text(button, "action_id")] = true
			}
			labels = row
			valid = valid && fits && len(row) > 0 && len(actions) == len(each(block, "elements"))
		default:
			valid = false
		}
	}
	return shown, labels, valid
}

func slack(w http.ResponseWriter, r *http.Request, body object, wait int) *Posted {
	status, problem := http.StatusOK, ""
	shown, labels, valid := slackBlocks(each(body, "blocks"))
	switch {
	case wait > 0:
		w.Header().Set("Retry-After", strconv.Itoa(wait))
		status, problem = http.StatusTooManyRequests, "ratelimited"
	case slackToken(r, body) != Key:
		problem = "invalid_auth"
	case !strings.HasPrefix(text(body, "channel"), "C"):
		problem = "channel_not_found"
	case text(body, "text") == "":
		problem = "no_text"
	case !valid:
		problem = "invalid_blocks"
	case units(shown) > 13000:
		problem = "msg_blocks_too_long"
	case r.URL.Path == "/chat.update" && text(body, "ts") != "1.2":
		problem = "message_not_found"
	default:
		answer := object{"ok": true, "ts": "1.2", "channel": text(body, "channel")}
		if r.URL.Path == "/chat.postEphemeral" {
			answer = object{"ok": true, "message_ts": "1.3"}
		}
		reply(w, status, answer)
		shown = cmp.Or(shown, slackShows(text(body, "text")))
		return &Posted{
			To:      text(body, "channel"),
			Thread:  text(body, "thread_ts"),
			Text:    shown,
			Buttons: labels,
			Links:   links(each(body, "blocks", "elements", "elements"), "text"),
		}
	}
	reply(w, status, object{"ok": false, "error": problem})
	return nil
}

func (c *Chat) slackView(w http.ResponseWriter, _ *http.Request, body object, _ int) *Posted {
	titles, inputs := each(body, "view", "title"), each(body, "view", "blocks", "element")
	if text(body, "trigger_id") != "trigger" || len(titles) != 1 || units(text(titles[0], "text")) > 24 || len(inputs) != 1 || len(each(body, "view", "submit")) != 1 {
		reply(w, http.StatusOK, object{"ok": false, "error": "invalid_arguments"})
		return nil
	}
	c.forms = append(c.forms, text(inputs[0], "initial_value"))
	reply(w, http.StatusOK, object{"ok": true})
	return nil
}
