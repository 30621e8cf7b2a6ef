package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// telegramCleaning is what Telegram does to every text, preformatted or not.
var telegramCleaning = strings.NewReplacer("\t", " ", "\r", "", "\u030a", "", "\u0333", "", "\u033f", "")

func telegram(w http.ResponseWriter, _ *http.Request, body object, wait int) *Posted {
	refuse := func(description string) {
		reply(w, http.StatusBadRequest, object{"ok": false, "error_code": 400, "description": "Bad Request: " + description})
	}
	keyboard := each(body, "reply_markup", "inline_keyboard")
	shown, valid := buttons(keyboard, "text", "callback_data", 64)
	switch message := text(body, "text"); {
	case !valid:
		refuse("BUTTON_DATA_INVALID")
	case slices.ContainsFunc(keyboard, hasBadTelegramURL):
		refuse("BUTTON_URL_INVALID")
	case wait > 0:
		reply(w, http.StatusTooManyRequests, object{
			"ok": false, "error_code": 429, "description": "Too Many Requests", "parameters": object{"retry_after": wait},
		})
	case strings.TrimSpace(message) == "":
		refuse("message text is empty")
	case units(message) > 4096:
		refuse("message is too long")
	case !entitiesFit(each(body, "entities"), units(message)):
		refuse("an entity ends after the end of the text")
	default:
		reply(w, http.StatusOK, object{"ok": true, "result": object{"message_id": 1}})
		posted := &Posted{To: text(body, "chat_id"), Text: strings.TrimSpace(telegramCleaning.Replace(message)), Buttons: shown}
		posted.Links = links(keyboard, "text")
		if topic, given := body["message_thread_id"]; given {
			posted.Thread = fmt.Sprint(topic)
		}
		return posted
	}
	return nil
}

func hasBadTelegramURL(button object) bool {
	address, isLink := button["url"].(string)
	_, hasData := button["callback_data"]
	return isLink && (hasData || !hasDottedHost(address))
}

func entitiesFit(entities []object, textLength int) bool {
	for _, entity := range entities {
		offset, _ := entity["offset"].(float64)
		length, _ := entity["length"].(float64)
		if int(offset+length) > textLength {
			return false
		}
	}
	return true
}

func telegramUser(id string) object { return object{"id": json.Number(id), "is_bot": id == BotID} }

func (c *Chat) telegramUpdates(w http.ResponseWriter, r *http.Request) {
	var poll struct{ Offset, Timeout int }
	_ = json.NewDecoder(r.Body).Decode(&poll) // Both are optional.
	c.locked(func() {
		for i := range min(poll.Offset-1, len(c.happenings)) {
			c.confirmed[i] = true
		}
	})
	updates := []object{}
	for deadline := time.Now().Add(time.Duration(poll.Timeout) * time.Second); ; time.Sleep(pace) {
		c.locked(func() {
			for i, h := range c.happenings {
				if !c.confirmed[i] {
					updates = append(updates, telegramUpdate(i, h))
				}
			}
		})
		if len(updates) > 0 || time.Now().After(deadline) || r.Context().Err() != nil {
			reply(w, http.StatusOK, object{"ok": true, "result": updates})
			return
		}
	}
}

func telegramUpdate(i int, h happening) object {
	message := object{"message_id": i, "from": telegramUser(h.sender), "chat": object{"id": json.Number(ChatID)}, "text": h.text}
	message["date"] = h.at.Unix()
	if h.thread != "" {
		message["message_thread_id"], message["is_topic_message"] = json.Number(h.thread), true
	}
	if h.bySystem {
		delete(message, "text")
		message["forum_topic_created"] = object{"name": h.text}
	}
	if h.replyTo != "" {
		message["reply_to_message"] = object{"message_id": 1, "from": telegramUser(BotID), "text": h.replyTo}
	}
	if h.button == "" {
		return object{"update_id": i + 1, "message": message}
	}
	return object{"update_id": i + 1, "callback_query": object{"id": strconv.Itoa(i), "from": telegramUser(h.sender), "message": message, "data": h.button}}
}

func telegramAlert(w http.ResponseWriter, _ *http.Request, body object, _ int) *Posted {
	if units(text(body, "text")) > 200 || text(body, "callback_query_id") == "" {
		reply(w, http.StatusBadRequest, object{"ok": false, "error_code": 400, "description": "Bad Request: MESSAGE_TOO_LONG"})
		return nil
	}
	if reply(w, http.StatusOK, object{"ok": true, "result": true}); text(body, "text") == "" {
		return nil
	}
	return &Posted{Text: text(body, "text")}
}
