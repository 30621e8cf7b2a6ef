package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/sop-operator/sop-operator/test/must"
)

// enterKey is WebDriver's code for Enter.
const enterKey = "\ue007"

// object is a JSON object.
type object = map[string]any

// biDi drives a browser by WebDriver BiDi, one command at a time.
type biDi struct {
	t      *testing.T
	socket *websocket.Conn
	lastID int
	// tab is the ID of the browsing context.
	tab string
}

// message is the answer to a command, or an event.
type message struct {
	ID      int
	Result  json.RawMessage
	Error   string
	Message string
	Params  logEntry
}

// logEntry is the only event that is subscribed to.
type logEntry struct{ Type, Level, Text string }

func newBiDi(t *testing.T, address string) *biDi {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), must.Patience)
	defer cancel()
	socket, response, err := websocket.DefaultDialer.DialContext(ctx, "ws://"+address+"/session", nil)
	must.Succeed(t, err)
	must.Succeed(t, response.Body.Close())
	t.Cleanup(func() { _ = socket.Close() }) // The browser is ended next.

	d := &biDi{t: t, socket: socket}
	capabilities := object{"alwaysMatch": object{"acceptInsecureCerts": true}}
	must.Succeed(t, d.call(ctx, "session.new", object{"capabilities": capabilities}, nil))
	must.Succeed(t, d.call(ctx, "session.subscribe", object{"events": []string{"log.entryAdded"}}, nil))
	var created struct{ Context string }
	must.Succeed(t, d.call(ctx, "browsingContext.create", object{"type": "tab"}, &created))
	d.tab = created.Context
	return d
}

// call sends a command, and reads up to its answer. result may be nil.
func (d *biDi) call(ctx context.Context, method string, params object, result any) error {
	deadline, _ := ctx.Deadline()
	if err := d.socket.SetReadDeadline(deadline); err != nil {
		return err
	}
	d.lastID++
	if err := d.socket.WriteJSON(object{"id": d.lastID, "method": method, "params": params}); err != nil {
		return err
	}
	answer, err := d.awaitAnswer()
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", method, err)
	case answer.Error != "":
		return fmt.Errorf("%s: %s: %s", method, answer.Error, answer.Message)
	case result == nil:
		return nil
	default:
		return json.Unmarshal(answer.Result, result)
	}
}

func (d *biDi) awaitAnswer() (message, error) {
	for {
		var next message
		if err := d.socket.ReadJSON(&next); err != nil || next.ID == d.lastID {
			return next, err
		}
		if next.Params.Type == "javascript" && next.Params.Level == "error" {
			d.t.Errorf("the browser says: %s", next.Params.Text)
		}
	}
}

func (d *biDi) navigate(ctx context.Context, url string) error {
	return d.call(ctx, "browsingContext.navigate", object{"context": d.tab, "url": url, "wait": "complete"}, nil)
}

func (d *biDi) evaluate(ctx context.Context, promise string) (string, error) {
	var evaluated struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	params := object{"expression": promise, "target": object{"context": d.tab}, "awaitPromise": true}
	if err := d.call(ctx, "script.evaluate", params, &evaluated); err != nil {
		return "", err
	}
	if evaluated.ExceptionDetails != nil {
		return "", errors.New(evaluated.ExceptionDetails.Text)
	}
	return evaluated.Result.Value, nil
}

func (d *biDi) typeKeys(ctx context.Context, text string) error {
	var actions []object
	for _, key := range strings.ReplaceAll(text, "\r", enterKey) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)})
		actions = append(actions, object{"type": "keyUp", "value": string(key)})
	}
	return d.perform(ctx, "key", actions)
}

func (d *biDi) click(ctx context.Context, at Spot) error {
	return d.perform(ctx, "pointer", []object{
		{"type": "pointerMove", "x": math.Round(at.X), "y": math.Round(at.Y)},
		{"type": "pointerDown", "button": 0},
		{"type": "pointerUp", "button": 0},
	})
}

func (d *biDi) perform(ctx context.Context, device string, actions []object) error {
	source := object{"type": device, "id": device, "actions": actions}
	return d.call(ctx, "input.performActions", object{"context": d.tab, "actions": []object{source}}, nil)
}

func (d *biDi) resize(ctx context.Context, size Size) error {
	viewport := object{"width": size.Width, "height": size.Height}
	return d.call(ctx, "browsingContext.setViewport", object{"context": d.tab, "viewport": viewport}, nil)
}

func (d *biDi) clearCookies(ctx context.Context) error {
	return d.call(ctx, "storage.deleteCookies", object{}, nil)
}
