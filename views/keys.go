package views

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ovnsight/themes"
	"ovnsight/views/widget"
)

// Key is a binding with its help. No binding uses Ctrl-A, B, H, J, K, S or Z, which terminals and multiplexers take.
type Key struct {
	// Presses lists the keys as Bubble Tea names them. Hints show the first.
	Presses []string
	// Label is a word or two for the hints, and Help a line for the help and the manual.
	Label, Help string
}

func bind(presses, label, help string) Key { return Key{strings.Fields(presses), label, help} }

// Matches reports whether a key press is one of the binding's.
func (k Key) Matches(pressed string) bool { return slices.Contains(k.Presses, pressed) }

// Hint words the key for a line of hints.
func (k Key) Hint() widget.Line { return hint(k.Presses[0], k.Label) }

func hint(press, label string) widget.Line {
	return widget.Concat(widget.In(themes.Accent, press), widget.Plain(" "+label))
}

// The keys that work on every screen.
var (
	KeyTab      = bind("0 1 2 3 4 5 6 7", "screens", "go to a screen")
	KeyNextTab  = bind("tab", "next screen", "go to the next screen")
	KeyLastTab  = bind("shift+tab", "previous screen", "go to the previous screen")
	KeyGoTo     = bind(":", "go to", "go to any name, address, address:port, MAC or id")
	KeyUndoLast = bind("u", "undo", "undo this console's latest edit, after a preview")
	KeySources  = bind("!", "sources", "show each connection, and its problem in full")
	KeyFreeze   = bind("z", "freeze", "freeze the display, or let it run again")
	KeyContext  = bind("C", "context", "switch to another context of the config file")
	KeyTheme    = bind("T", "theme", "switch theme")
	KeyMouse    = bind("M", "mouse", "turn clicks on or off; the wheel always works")
	KeyRedraw   = bind("ctrl+l", "redraw", "draw the screen afresh")
	KeyHelp     = bind("?", "help", "list the keys, and why any is unavailable")
	KeyQuit     = bind("q ctrl+c", "quit", "quit; a running edit is finished first")
)

var (
	keyUp       = bind("up k", "up", "move up")
	keyDown     = bind("down j", "down", "move down")
	keyPageUp   = bind("pgup ctrl+u", "page up", "move a page up")
	keyPageDown = bind("pgdown ctrl+d", "page down", "move a page down")
	keyTop      = bind("home g", "top", "go to the first row")
	keyBottom   = bind("end G", "bottom", "go to the last row")
	keyOpen     = bind("enter l right", "open", "open the selected object")
	keyBack     = bind("esc", "back", "clear the marks, then the filter, then go back")
	keyLeave    = bind("h left", "back", "go back")

	keyFilter  = bind("/", "filter", "filter by words; project:NAME keeps one project")
	keyFaults  = bind("f", "faults only", "show faults only, or everything")
	keySort    = bind("s", "sort", "sort by the next column")
	keyReverse = bind("S", "reverse", "reverse the order")
	keyMark    = bind("space", "mark", "mark a row; an edit acts on all marked rows in one plan")
	keyMarkAll = bind("*", "mark all", "mark every row that is shown, or none")
	keyView    = bind("v", "details", "read the pane of details in full")
	keyRaw     = bind("i", "raw rows", "show the OVN rows and API records behind the selection")
	keyCopy    = bind("y", "copy", "copy the selection's id (OSC 52), and show it")
	keyCopyAny = bind("Y", "copy other", "choose a name, address or command to copy")
	keyEdit    = bind("e", "edit", "choose among all edits of the selection")

	keyTrace   = bind("w", "trace", "trace a connection of the selection, live")
	keyEnds    = bind("e", "ends", "change the trace's ends or port")
	keySwap    = bind("x", "swap", "trace the other way round")
	keyPicture = bind("P", "picture", "draw the router, with its networks, gateways and peers")

	keyCreateBalancer = bind("a", "create", "create a load balancer")
	keyDeleteBalancer = bind("d", "delete", "delete the load balancer")
	keyRepairBalancer = bind("r", "repair", "repair its mappings, or else its other findings")
	keyAddPart        = bind("a", "add", "add a member, or the pool or listener that is missing")
	keyRemovePart     = bind("d", "remove", "remove the member, or delete the pool or listener")
	keyTakeOut        = bind("o", "take out", "take the member's address out of every pool")
	keySetPort        = bind("p", "port", "move the member or pool to another port")
	keySwitch         = bind("x", "enable", "enable or disable the member, pool or listener")
	keyMonitor        = bind("m", "monitor", "create or change the pool's health monitor")

	keyAddGateway    = bind("a", "add gateway", "add a gateway")
	keyRemoveGateway = bind("d", "remove", "remove the gateway")
	keyFlags         = bind("b", "BFD/ECMP/SNAT", "switch the router's BFD, ECMP and SNAT")
	keyRepairRouter  = bind("r", "repair", "repair its findings, or recover its first gateway")
	keyActivate      = bind("c", "chassis", "make another chassis active for the gateway")
	keyTimers        = bind("t", "timers", "set the BFD timers")

	keyTakeHostOut = bind("o", "take out", "take the host's members out of their pools, and move its gateways away")
	keyProbe       = bind("p", "probe", "have every gateway chassis, standbys too, probe its upstream routers")
	keyRebalance   = bind("b", "rebalance", "spread the gateways evenly")

	keyFix    = bind("r", "repair", "repair the finding, or all marked ones")
	keyNotRun = bind("n", "not run", "list the rules that did not run, and why")

	keyUndo   = bind("u", "undo", "undo the selected edit, after a preview")
	keyResume = bind("r", "resume", "verify, finish and repair an interrupted edit")

	keyAccept    = bind("enter", "accept", "choose the entry; in a form, go on to the preview")
	keyCancel    = bind("esc", "cancel", "close the dialog, and change nothing")
	keyNextField = bind("tab", "next field", "go to a form's next field")
	keyLastField = bind("shift+tab", "previous field", "go to a form's previous field")
	keyPick      = bind("space", "pick", "flip a switch, turn to the next value, or pick one of several")
	keyApply     = bind("y", "apply", "apply the plan; an outage or a grave risk wants its name typed instead")
)

// KeyGroup is the keys of one part of the console.
type KeyGroup struct {
	Title string
	Keys  []Key
}

var (
	movingKeys = KeyGroup{"Moving", []Key{
		keyUp, keyDown, keyPageUp, keyPageDown, keyTop, keyBottom, keyOpen, keyBack, keyLeave,
	}}
	globalKeys = KeyGroup{"Everywhere", []Key{
		KeyTab, KeyNextTab, KeyLastTab, KeyGoTo, KeyUndoLast, KeySources, KeyFreeze, KeyEarlier, KeyLater, KeyLive,
		KeyContext, KeyTheme, KeyMouse, KeyRedraw, KeyHelp, KeyQuit,
	}}
)

// KeyMap lists every key of the console.
func KeyMap() []KeyGroup {
	return []KeyGroup{
		globalKeys,
		movingKeys,
		{"Lists", []Key{keyFilter, keyFaults, keySort, keyReverse, keyMark, keyMarkAll, keyView, keyRaw, keyCopy, keyCopyAny, keyEdit, keyTrace}},
		{"Overview", []Key{keyFix}},
		{"Load balancers", []Key{keyCreateBalancer, keyDeleteBalancer, keyRepairBalancer}},
		{"Inside a load balancer", []Key{keyAddPart, keyRemovePart, keyRepairBalancer, keyTakeOut, keySetPort, keySwitch, keyMonitor}},
		{"Routers", []Key{keyPicture, keyAddGateway, keyFlags, keyRepairRouter}},
		{"Inside a router", []Key{keyPicture, keyAddGateway, keyRemoveGateway, keyFlags, keyRepairRouter, keyActivate, keyTimers}},
		{"Trace", []Key{keyEnds, keySwap}},
		{"BFD", []Key{keyTimers}},
		{"Chassis", []Key{keyTakeHostOut, keyRebalance, keyProbe}},
		{"Inside a chassis", []Key{keyTakeHostOut, keyActivate, keyProbe}},
		{"Findings", []Key{keyFix, keySilence, keyNotRun}},
		{"Outages", []Key{keyOutage, keyAllEvents, keyNow}},
		{"Events", []Key{keyMoment, keyNow}},
		{"Journal", []Key{keyUndo, keyResume}},
		{"Dialogs", []Key{keyAccept, keyCancel, keyNextField, keyLastField, keyPick, keyApply}},
	}
}

var motions = []struct {
	key    Key
	motion widget.Motion
}{
	{keyUp, widget.Motion{Rows: -1}}, {keyDown, widget.Motion{Rows: 1}},
	{keyPageUp, widget.Motion{Pages: -1}}, {keyPageDown, widget.Motion{Pages: 1}},
	{keyTop, widget.ToTop}, {keyBottom, widget.ToBottom},
}

// motionOf returns the move that a key makes. While text is being typed, the keys that edit it make none.
func motionOf(press tea.KeyPressMsg, typing bool) (widget.Motion, bool) {
	if typing && (press.Text != "" || press.Mod != 0 || press.Code == tea.KeyHome || press.Code == tea.KeyEnd) {
		return widget.Motion{}, false
	}
	for _, m := range motions {
		if m.key.Matches(press.String()) {
			return m.motion, true
		}
	}
	return widget.Motion{}, false
}
