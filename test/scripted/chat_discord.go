package scripted

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gorilla/websocket"
)

var (
	discordPath  = regexp.MustCompile(`^/(?:channels/|webhooks/|interactions/|gateway/bot$)`)
	discordAgent = regexp.MustCompile(`^DiscordBot \(https?://[^ ,]+, [^ ()]+\)`)
)

// behindDiscordFirewall blocks the requests to Discord's API that lack its form of User-Agent.
func behindDiscordFirewall(routes http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if discordPath.MatchString(r.URL.Path) && !discordAgent.MatchString(r.UserAgent()) {
			reply(w, http.StatusForbidden, object{"message": "internal network error", "code": 40333})
			return
		}
		routes.ServeHTTP(w, r)
	}
}

// discordMarkup has a group for what remains of each construct: a code block, code, an escape, and the marks around words.
var discordMarkup = regexp.MustCompile("(?s)```(?:[\\w+.#-]+\n)?\n*(.+?)\n*```|`([^`]+)`|" +
	`\\([^\w\s])|\|\|(.+?)\|\||\*\*(.+?)\*\*|\*(\S.*?)\*|__(.+?)__|~~(.+?)~~`)

// discordShows returns what readers see of a message.
func discordShows(content string) string {
	return discordMarkup.ReplaceAllString(strings.TrimSpace(content), "$1$2$3$4$5$6$7$8")
}

func discord(w http.ResponseWriter, r *http.Request, body object, wait int) *Posted {
	components := each(body, "components", "components")
	shown, valid := buttons(components, "label", "custom_id", 100)
	for _, row := range each(body, "components") {
		valid = valid && len(each(row, "components")) <= 5
	}
	switch content := text(body, "content"); {
	case wait > 0:
		w.Header().Set("Retry-After", strconv.Itoa(wait))
		reply(w, http.StatusTooManyRequests, object{"message": "You are being rate limited.", "retry_after": wait, "global": false})
	case r.Header.Get("Authorization") != "Bot "+Key:
		reply(w, http.StatusUnauthorized, object{"message": "401: Unauthorized", "code": 0})
	case strings.TrimSpace(content) == "" || units(content) > 2000 || !valid:
		reply(w, http.StatusBadRequest, object{"message": "Invalid Form Body", "code": 50035})
	case slices.ContainsFunc(components, hasBadDiscordURL):
		problems := object{"url": object{"_errors": []object{{"code": "URL_TYPE_INVALID_URL"}}}}
		reply(w, http.StatusBadRequest, object{"message": "Invalid Form Body", "code": 50035, "errors": problems})
	default:
		reply(w, http.StatusOK, object{"id": "1"})
		return &Posted{
			To:      r.PathValue("id"),
			Text:    discordShows(content),
			Buttons: shown,
			Links:   links(components, "label"),
		}
	}
	return nil
}

func hasBadDiscordURL(button object) bool {
	const linkStyle, longestURL = 5.0, 512
	address := text(button, "url")
	if button["style"] != linkStyle {
		return address != ""
	}
	return !hasDottedHost(address) || len(address) > longestURL || text(button, "custom_id") != ""
}

// discordDispatch withholds the text of a message that does not mention the bot, unless the session asked for all texts.
func (c *Chat) discordDispatch(i int, h happening) object {
	const messageContent, threadCreated = 1 << 15, 18
	user := object{"id": h.sender, "bot": h.sender == BotID}
	if h.button == "" {
		event := object{"id": strconv.Itoa(i), "channel_id": ChatID, "type": 0, "author": user, "content": ""}
		if c.intents&messageContent != 0 || strings.Contains(h.text, "<@"+BotID+">") {
			event["content"] = h.text
		}
		if h.bySystem {
			event["type"] = threadCreated
		}
		return object{"op": 0, "s": i + 2, "t": "MESSAGE_CREATE", "d": event}
	}
	data := object{"custom_id": h.button, "component_type": 2}
	event := object{
		"id": strconv.Itoa(i), "token": strconv.Itoa(i), "application_id": "app", "type": 3,
		"channel_id": ChatID, "member": object{"user": user}, "data": data,
	}
	if h.text != "" {
		event["type"] = 5
		data["components"] = []object{{"type": 1, "components": []object{{"type": 4, "custom_id": "text", "value": h.text}}}}
	}
	return object{"op": 0, "s": i + 2, "t": "INTERACTION_CREATE", "d": event}
}

// discordSocket numbers READY 1, and each happening by its position from 2.
func (c *Chat) discordSocket(w http.ResponseWriter, r *http.Request) {
	socket := c.upgrade(w, r)
	if socket == nil {
		return
	}
	defer socket.Close()
	// A client that says goodbye ends its session.
	socket.SetCloseHandler(func(code int, _ string) error {
		if code == websocket.CloseNormalClosure || code == websocket.CloseGoingAway {
			c.locked(func() { c.intents = 0 })
		}
		return nil
	})
	var hasSession bool
	c.locked(func() { hasSession = c.intents != 0 })
	var greeting struct {
		Op int
		D  struct {
			Token        string
			Session      string `json:"session_id"`
			Seq, Intents int
		}
	}
	if socket.WriteJSON(object{"op": 10, "d": object{"heartbeat_interval": 1000}}) != nil || socket.ReadJSON(&greeting) != nil {
		return
	}
	from, first := greeting.D.Seq-1, object{"op": 0, "t": "RESUMED", "s": greeting.D.Seq, "d": nil}
	switch {
	case greeting.D.Token != Key || r.URL.Query().Get("v") != "10":
		_ = socket.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(4004, "Authentication failed.")) // It is closed in any case.
		return
	case greeting.Op == 2 && greeting.D.Intents&(1<<9) != 0:
		c.locked(func() { from, c.intents = len(c.happenings), greeting.D.Intents })
		first = object{"op": 0, "t": "READY", "s": from + 1, "d": object{"session_id": "session", "resume_gateway_url": "ws://" + r.Host + "/resume"}}
	case greeting.Op == 6 && hasSession && greeting.D.Session == "session" && r.URL.Path == "/resume":
		c.locked(func() { c.resumes++ })
	default:
		from, first = 1<<30, object{"op": 9, "d": false}
	}
	if socket.WriteJSON(first) != nil {
		return
	}
	c.stream(socket, func() (frames []object) {
		for ; from < len(c.happenings); from++ {
			frames = append(frames, c.discordDispatch(from, c.happenings[from]))
		}
		return frames
	}, func(f object) object {
		if f["op"] == 1.0 {
			return object{"op": 11}
		}
		return nil
	})
}

func (c *Chat) discordCallback(w http.ResponseWriter, r *http.Request, body object, _ int) (told *Posted) {
	data, fields := each(body, "data"), each(body, "data", "components", "components")
	_, answered := c.deferred[r.PathValue("token")]
	switch c.deferred[r.PathValue("token")] = body["type"] == 5.0; {
	case answered:
		reply(w, http.StatusBadRequest, object{"message": "Interaction has already been acknowledged.", "code": 40060})
		return nil
	case body["type"] == 9.0 && len(fields) == 1 && units(text(fields[0], "label")) <= 45:
		c.forms = append(c.forms, text(fields[0], "value"))
	case body["type"] == 4.0 && len(data) == 1:
		told = &Posted{Text: discordShows(text(data[0], "content"))}
	case body["type"] != 5.0:
		reply(w, http.StatusBadRequest, object{"message": "Invalid Form Body", "code": 50035})
		return nil
	}
	w.WriteHeader(http.StatusNoContent)
	return told
}

func (c *Chat) discordFollowUp(w http.ResponseWriter, r *http.Request, body object, wait int) *Posted {
	if !c.deferred[r.PathValue("id")] {
		reply(w, http.StatusNotFound, object{"message": "Unknown Webhook", "code": 10015})
		return nil
	}
	return discord(w, r, body, wait)
}
