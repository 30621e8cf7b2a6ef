// Package chat takes messages and votes from Slack, Discord and Telegram. The
// handler says what they mean, and each service has a file for its protocol.
package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/dispatch"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/service/channel"
	"github.com/sop-operator/sop-operator/internal/service/outbound"
	"github.com/sop-operator/sop-operator/internal/source/host"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// handler is a channel's adapter, whatever the service.
type handler struct{ *host.Host }

// message is what a person has written. Those of bots never come this far.
type message struct {
	chat, id, sender, text string
	// thread is where in the chat a reply belongs, if not at its end.
	thread string
	// written is set by a service that keeps a backlog.
	written time.Time
}

// command may follow a mention of the bot, and has a reason or a text after it.
var command = regexp.MustCompile("(?is)^(?:<@\\w+>\\s*|@\\w+\\s+)?[/`]*(approve|deny|amend|edit|revise)(?:@\\w+)?\\s+`*([a-z0-9][a-z0-9.-]*(?:#\\d+)?)(?:`*[.!]?|`*\\s+(.*))$")

func (h handler) destination(chat string) assignment.Destination {
	return assignment.Destination{Key: string(h.Key), Channel: h.Channel(), Recipient: chat}
}

// hear deals with a message. It fails only once ctx has ended, and the message is then not acknowledged.
func (h handler) hear(ctx context.Context, m message) error {
	reply, isAnswer := h.answer(ctx, m)
	if !isAnswer && h.allows(m.sender) && m.text != "" {
		_, err := h.startRuns(ctx, m)
		switch {
		// Holding it back would also hold the vote that could make room.
		case errors.Is(err, dispatch.ErrFull), errors.Is(err, dispatch.ErrRefused):
			reply = fmt.Sprintf("No run was started, since %v.", err)
		case err != nil:
			return err
		}
	}
	if reply != "" {
		h.try(ctx, "reply", func(ctx context.Context) error {
			_, err := channel.Send(ctx, h.Secrets, h.destination(m.chat), channel.Message{Text: untrusted.Text(reply), Thread: m.thread})
			return err
		})
	}
	return nil
}

func (h handler) startRuns(ctx context.Context, m message) ([]string, error) {
	event := dispatch.Event{
		Source:    v1alpha1.SourceChannel,
		Topic:     strings.TrimSuffix(string(h.Key.Kind())+"/"+h.Key.Alias(), "/"),
		ID:        m.chat + "/" + m.id,
		Payload:   m.text,
		Requester: h.Key.Voter(m.sender),
	}
	if m.written.IsZero() {
		return h.DeliverOrReturn(ctx, event)
	}
	return h.DeliverLate(ctx, event, m.written)
}

func (h handler) allows(sender string) bool {
	return slices.ContainsFunc(h.Channel().AllowedSenders, func(allowed string) bool { return allowed == "*" || allowed == sender })
}

// try makes a call that nothing depends on.
func (h handler) try(ctx context.Context, what string, call func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), httpapi.Patience)
	defer cancel()
	if err := outbound.Patiently(ctx, func() error { return call(ctx) }); err != nil {
		h.Log.Warn("The chat service did not take a "+what, "error", err.Error())
	}
}

// answer casts the vote that a message spells, if it does. A stranger gets no reply.
func (h handler) answer(ctx context.Context, m message) (reply string, isAnswer bool) {
	parts := command.FindStringSubmatch(strings.TrimSpace(m.text))
	if parts == nil {
		return "", false
	}
	run, revision, given, err := definition.ParseGateName(parts[2])
	if !given && !h.Dispatcher.Backlog.Has(run) || err != nil {
		return "", false
	}
	asking, cancel := context.WithTimeout(ctx, httpapi.Patience)
	defer cancel()
	switch known, err := h.Knows(asking, h.Key.Voter(m.sender)); {
	case err == nil && !known && !h.allows(m.sender):
		return "", true
	case !given:
		return fmt.Sprintf("Add the revision that you saw, as in: %s %s#0", parts[1], run), true
	}
	decision := v1alpha1.Decision(strings.Replace(strings.ToLower(parts[1]), "edit", string(v1alpha1.DecisionAmend), 1))
	b := ballot(run, revision, decision, h.Key.Voter(m.sender), parts[3])
	if flag := emergencyFlag.FindString(b.Reason); flag != "" {
		b.Emergency = true
		b.Reason = strings.TrimPrefix(b.Reason, flag)
	}
	return h.vote(ctx, b).reply, true
}

// emergencyFlag comes before the reason. A phone's keyboard turns two hyphens into a dash.
var emergencyFlag = regexp.MustCompile(`(?i)^(?:--|—|–)emergency(?:\s+|$)`)

func ballot(run string, revision int32, decision v1alpha1.Decision, voter, text string) host.Ballot {
	if needsText(decision) {
		return host.Ballot{Run: run, Revision: revision, Voter: voter, Decision: decision, Text: text}
	}
	return host.Ballot{Run: run, Revision: revision, Voter: voter, Decision: decision, Reason: text}
}

func needsText(decision v1alpha1.Decision) bool {
	return decision == v1alpha1.DecisionAmend || decision == v1alpha1.DecisionRevise
}

// outcome is what came of a vote or a button.
type outcome struct {
	// reply is what to tell the sender, unless there is a form to show them.
	reply string
	form  *form
	// failed says that the API server gave no verdict, so the service must not be told that all went well.
	failed bool
}

func notCounted(reason error) outcome { return outcome{reply: fmt.Sprintf("Not counted: %v.", reason)} }

func (h handler) vote(ctx context.Context, b host.Ballot) outcome {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), httpapi.Patience)
	defer cancel()
	name := definition.GateName(b.Run, b.Revision)
	switch gate, err := h.Vote(ctx, b); {
	case errors.As(err, new(host.NotWaiting)), errors.As(err, new(host.NotCounted)):
		return notCounted(err)
	case err != nil:
		h.Log.Error("A vote may not have been stored", "error", err)
		return outcome{reply: "The operator did not answer, so that may not have counted. Try again.", failed: true}
	case gate.Phase == v1alpha1.ApprovalPending:
		return outcome{reply: fmt.Sprintf("Counted: %s has %d of %d approvals.", name, gate.Approvals, gate.Quorum)}
	default:
		return outcome{reply: fmt.Sprintf("%s is %s.", name, strings.ToLower(string(gate.Phase)))}
	}
}

// form asks for the text of an amendment or a revision, or for the reason of an approval.
type form struct {
	// gate is RUN#REV, and value the text to begin with.
	gate, title, label, value string
	decision                  v1alpha1.Decision
	emergency                 bool
}

// press deals with a button, or with the text of its form.
func (h handler) press(ctx context.Context, sender, data string, text *string) outcome {
	button, err := notice.ParseButton(data)
	if err != nil {
		return outcome{reply: "That is no button of the operator's."}
	}
	var runs v1alpha1.SOPRunList
	err = h.Dispatcher.Client.List(ctx, &runs, client.UnsafeDisableDeepCopy)
	i := slices.IndexFunc(runs.Items, func(run v1alpha1.SOPRun) bool { return run.UID == button.Run })
	if err != nil || i < 0 {
		return notCounted(errors.New("the run of that notice is gone"))
	}
	b := ballot(runs.Items[i].Name, button.Revision, button.Decision, h.Key.Voter(sender), *cmp.Or(text, new("")))
	b.Emergency = button.Asks == notice.AskEmergency
	if text != nil || !button.NeedsForm() {
		return h.vote(ctx, b)
	}
	return h.formFor(ctx, b)
}

func (h handler) formFor(ctx context.Context, b host.Ballot) outcome {
	ctx, cancel := context.WithTimeout(ctx, httpapi.Patience)
	defer cancel()
	known, errKnown := h.Knows(ctx, b.Voter)
	run, err := h.LiveRun(ctx, b.Run)
	switch gate := engine.OpenGate(&run.Status); {
	case err != nil || errKnown != nil:
		return outcome{reply: "The operator did not answer. Try again.", failed: true}
	case !known:
		return notCounted(fmt.Errorf("no group lists %s", b.Voter))
	case gate == nil || gate.Revision != b.Revision:
		return notCounted(engine.Closed(run, b.Revision))
	}
	f := &form{gate: definition.GateName(b.Run, b.Revision), decision: b.Decision, title: "Revise the draft", label: "What should be different?"}
	if b.Decision == v1alpha1.DecisionApprove {
		f.title, f.label = "Approve", "Why do you approve?"
	}
	if b.Emergency {
		f.title, f.label, f.emergency = "Emergency approval", "Why can this not wait for the freeze's end?", true
	}
	if b.Decision == v1alpha1.DecisionAmend {
		shown := engine.Presentation(run)
		value, _ := jsonvalue.Lookup(jsonvalue.FromField(shown.Draft), []string{shown.Edit})
		f.title, f.label, f.value = "Edit and approve", untrusted.Line("The new "+shown.Edit, 45), jsonvalue.Text(value)
	}
	return outcome{form: f}
}

// prefill returns a form's value, unless the service could take only a part of it.
func (f *form) prefill(limit int) string {
	if len(f.value) > limit {
		return ""
	}
	return f.value
}
