package tui

import (
	"fmt"
	"io"

	tea "charm.land/bubbletea/v2"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/text"
	"ovnsight/views"
)

func (m *model) contextAction() views.Action {
	settings := m.cloud.settings
	action := views.Action{Key: views.KeyContext, Run: func() views.Intent {
		var items []views.Item
		for _, name := range settings.Contexts {
			item := views.Item{Name: name, Intent: views.SwitchContext{Name: name}}
			if name == settings.Context {
				item.About = "in use"
			}
			items = append(items, item)
		}
		return views.Show{Dialog: views.NewMenu("Switch context", items)}
	}}
	switch {
	case len(settings.Contexts) == 0:
		action.Unavailable = "the config file names no contexts"
	case len(m.cloud.running()) > 0:
		action.Unavailable = "an edit is running"
	}
	return action
}

// switched is the outcome of a switch of context.
type switched struct {
	opened   Backend
	settings config.Settings
	err      error
}

// switchContext hands the terminal back while it connects, because ssh and Keystone may need to ask for something.
func (m *model) switchContext(name string) tea.Cmd {
	ctx, options, look := m.ctx, m.options, *m.look
	var outcome switched
	connect := func() (err error) {
		_, _ = fmt.Fprintf(options.Out, "Connecting to %s\n", text.Clean(name))
		outcome.settings, err = options.Resolve(name)
		if err != nil {
			return err
		}
		err = look.use(look.theme, outcome.settings.Badge)
		if err != nil {
			return err
		}
		outcome.opened, err = options.Open(ctx, outcome.settings)
		return err
	}
	return tea.Exec(offScreen(connect), func(err error) tea.Msg {
		outcome.err = err
		return outcome
	})
}

func (m *model) switched(msg switched) tea.Cmd {
	if msg.err != nil {
		m.dialogs = append(m.dialogs, views.NewFailure("Still on "+m.cloud.name(), msg.err))
		return nil
	}
	old := m.cloud
	old.stop()
	m.adopt(msg.opened, msg.settings)
	_ = m.look.use(m.look.theme, msg.settings.Badge) // it was tried before connecting
	return tea.Batch(m.Init(), func() tea.Msg {
		old.Close()
		return nil
	})
}

// offScreen is work that runs with the terminal in its normal mode.
type offScreen func() error

func (i offScreen) Run() error        { return i() }
func (offScreen) SetStdin(io.Reader)  {}
func (offScreen) SetStdout(io.Writer) {}
func (offScreen) SetStderr(io.Writer) {}
