// Package conversation is the commands that hold a conversation (run, chat and prompt)
// and those that show stored ones (history and artifacts).
package conversation

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"os/user"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/content"
	"github.com/troupe/troupe/cmd/troupe/internal/database"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/workspace"
)

// newIDLength gives 50 random bits, which are still easy to type.
const newIDLength = 10

// A session is one conversation, with all that its turns need.
type session struct {
	*console.Console
	app       *app.App
	workspace *workspace.Workspace
	store     database.Store
	agent     troupe.Agent
	runner    *troupe.Runner
	display   *display

	id string
	// named says that the user gave the id, and stored that the conversation exists.
	named, stored bool
	// earlier is the recent log, as it was when the session was opened.
	earlier []troupe.Event
	// agentOpens says that the agent speaks first, and has not yet spoken.
	agentOpens bool
	// files go with the next message.
	files []troupe.Part
	// settings are state and switches that are yet to be stored.
	settings []troupe.Event
	// waits are what the last turn ended on.
	waits []wait
}

// openSession checks all that the flags name before it makes or stores anything.
// Until [session.persist], a missing database stays missing.
func openSession(ctx context.Context, a *app.App, o *options) (_ *session, err error) {
	s := &session{Console: a.Console, app: a, id: o.conversation, named: o.conversation != "", display: newDisplay(a.Console)}
	if !s.named {
		s.id = strings.ToLower(rand.Text()[:newIDLength])
	}
	if s.files, err = content.ReadAttachments(o.attachments); err != nil {
		return nil, err
	}
	if s.workspace, err = a.Load(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if s.settings, err = o.settingsFor(s.workspace); err != nil {
		return nil, err
	}
	if s.store, err = a.Database().OpenExisting(ctx); err != nil {
		return nil, err
	}
	if s.agent, err = s.chooseAgent(ctx); err != nil {
		return nil, err
	}
	if err = s.readEarlier(ctx); err != nil {
		return nil, err
	}
	s.runner = troupe.NewRunner(s.agent, troupe.WithStore(s.store))
	a.WarnOfProblems(s.workspace)
	return s, nil
}

// persist makes the database if there was none.
func (s *session) persist(ctx context.Context) error {
	if _, missing := s.store.(database.Missing); !missing {
		return nil
	}
	store, err := s.app.Database().Open(ctx)
	if err != nil {
		return err
	}
	s.store, s.runner = store, troupe.NewRunner(s.agent, troupe.WithStore(store))
	return nil
}

// close ignores errors, since everything that was written is already durable.
func (s *session) close() {
	s.workspace.Close()
	if s.store != nil {
		s.store.Close()
	}
}

func (s *session) chooseAgent(ctx context.Context) (troupe.Agent, error) {
	conversation, err := s.store.Get(ctx, s.id)
	if s.stored = err == nil; !s.stored && !errors.Is(err, troupe.ErrNotFound) {
		return nil, err
	}
	if !s.stored || s.app.AgentName != "" {
		return s.app.NamedAgent(s.workspace)
	}
	agent, err := s.workspace.Agent(conversation.Agent)
	if errors.Is(err, workspace.ErrUnknownAgent) {
		return nil, fmt.Errorf("the conversation %q is with the agent %q, which this workspace lacks; give its workspace with -w, or another agent with -a", s.id, conversation.Agent)
	}
	return agent, err
}

// withSettings puts the settings that are yet to be stored before inputs.
func (s *session) withSettings(inputs []troupe.Input) []troupe.Input {
	var all []troupe.Input
	for _, setting := range s.settings {
		all = append(all, setting)
	}
	return append(all, inputs...)
}

// send stores the settings and the inputs, and shows the turn that they call for,
// if any. It returns [troupe.ErrWaiting] if that turn waits.
func (s *session) send(ctx context.Context, inputs ...troupe.Input) error {
	if inputs = s.withSettings(inputs); len(inputs) == 0 {
		return nil
	}
	if err := s.persist(ctx); err != nil {
		return err
	}
	return s.follow(ctx, s.runner.Send(troupe.WithSender(ctx, sender()), s.id, inputs...))
}

// sender names the person at the keyboard in the log.
func sender() string {
	var name string
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	return console.JoinFilled(" ", name, "(command line)")
}

// resume does the conversation's pending work, and returns as send does.
func (s *session) resume(ctx context.Context) error {
	if err := s.send(ctx); err != nil {
		return err
	}
	return s.follow(ctx, s.runner.Resume(ctx, s.id))
}

func (s *session) follow(ctx context.Context, events iter.Seq2[troupe.Event, error]) error {
	var status troupe.Status
	var finish troupe.Finish
	var failure error
	s.waits = nil
	for event, err := range events {
		if failure = err; err != nil {
			break
		}
		s.stored, s.settings = true, nil
		if event.Type == troupe.EventTurnEnd {
			status, finish = event.Status, event.Finish
		}
		s.display.show(&event)
		if event.Type == troupe.EventToolResult || event.Role == troupe.RoleAssistant {
			s.saveFiles(ctx, event.Parts)
		}
	}
	s.display.end(failure)
	switch {
	case errors.Is(failure, troupe.ErrShutdown) && s.stored:
		return fmt.Errorf("stopped; finish the turn with: %s", s.app.CommandFor("run", s.id, "--resume"))
	case failure != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(failure, troupe.ErrNotFound) && status == "": // the flags named no such call
		return console.Usagef("%w", failure)
	case failure != nil:
		return failure
	case status == troupe.StatusCancelled:
		return console.ErrCancelled
	case finish != "":
		return fmt.Errorf("the answer is not complete (%s)", finish)
	case status != troupe.StatusWaiting:
		return nil
	}
	log, err := s.recentLog(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	s.waits = waitsOf(log)
	return troupe.ErrWaiting
}

// explainContinuing prints the command that continues this conversation.
func (s *session) explainContinuing(command string) {
	s.Hint("continue", s.app.CommandFor(command, s.id))
}

// saveFiles puts the files of a tool or a model where the user can open them.
func (s *session) saveFiles(ctx context.Context, parts []troupe.Part) {
	for _, part := range parts {
		if part.Blob == "" {
			continue
		}
		var err error
		if part.Data, err = s.store.Blob(context.WithoutCancel(ctx), s.id, part.Blob); err != nil {
			s.Note(term.Yellow, "cannot read %s: %v", part.Name, err)
		}
		content.Save(s.Console, s.app.Folders()[0], part)
	}
}
