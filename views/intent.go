package views

import (
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/plan"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// Intent is what a key asks of the program. A nil Intent asks for nothing.
type Intent interface{ intent() }

type (
	// Show opens a dialog over whatever is showing.
	Show struct{ Dialog Dialog }
	// Close closes the top dialog, and goes on to Then.
	Close struct{ Then Intent }
	// Dismiss closes the top dialog, unless its key turns out to be the start of pasted text.
	Dismiss struct{}
	// Stray says that a dialog which must not be confirmed by accident got text that it has no use for.
	Stray struct{}
	// Visit goes to an object.
	Visit struct{ Object cloud.Ref }
	// Open goes to a tab's list, with a way back.
	Open struct{ Tab Tab }
	// Descend goes on to a screen, with a way back.
	Descend struct{ to screen }
	// Replace puts a screen in place of the one that shows.
	Replace struct{ with screen }
	// Notify shows a line until the next key.
	Notify struct{ Line widget.Line }
	// Copy puts a value on the clipboard.
	Copy struct{ Value string }
	// Prepare plans requests as a whole, and previews the plan.
	Prepare struct{ Requests []plan.Request }
	// Undo plans a record's inverse.
	Undo struct{ Record plan.Record }
	// Resume plans what an interrupted record left undone.
	Resume struct{ Record plan.Record }
	// Apply starts a plan that the operator has confirmed.
	Apply struct {
		Plan     *plan.Plan
		Accepted []plan.RiskName
	}
	// Probe has the gateway chassis probe their uplinks.
	Probe struct{}
	// SwitchContext connects to another cloud.
	SwitchContext struct{ Name string }
	// SwitchTheme changes the colours.
	SwitchTheme struct{ Theme themes.Theme }
)

func (Show) intent()          {}
func (Close) intent()         {}
func (Dismiss) intent()       {}
func (Stray) intent()         {}
func (Visit) intent()         {}
func (Open) intent()          {}
func (Descend) intent()       {}
func (Replace) intent()       {}
func (Notify) intent()        {}
func (Copy) intent()          {}
func (Prepare) intent()       {}
func (Undo) intent()          {}
func (Resume) intent()        {}
func (Probe) intent()         {}
func (Apply) intent()         {}
func (SwitchContext) intent() {}
func (SwitchTheme) intent()   {}

func refusal(what, reason string) Intent {
	return Notify{widget.Inf(themes.Warning, "%s %s is unavailable: %s", widget.Caution, what, reason)}
}
