package tui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/colorprofile"

	"ovnsight/backend/disk/config"
	"ovnsight/themes"
	"ovnsight/views/widget"
)

// appearance is what the terminal can show, and how the operator wants it shown.
type appearance struct {
	profile colorprofile.Profile
	ascii   bool
	themes  []themes.Theme
	theme   themes.Theme
	badge   string
	*widget.Painter
}

// newAppearance goes by the environment alone: asking the terminal can stall the start.
func newAppearance(settings config.Settings, getenv func(string) string) (*appearance, error) {
	custom := map[string]themes.Custom{}
	for name, theme := range settings.Themes {
		custom[name] = themes.Custom(theme)
	}
	all, err := themes.All(custom)
	if err != nil {
		return nil, err
	}
	term := getenv("TERM")
	// Below ASCII, the renderer would also drop the reverse video that shows the selection.
	profile := max(colorprofile.ASCII, colorprofile.Env([]string{"TERM=" + term, "COLORTERM=" + getenv("COLORTERM")}))
	if getenv("NO_COLOR") != "" || strings.HasPrefix(term, "vt") || strings.HasSuffix(term, "-mono") {
		profile = colorprofile.ASCII
	}
	a := &appearance{profile: profile, themes: all, ascii: OnlyASCII(settings, getenv)}
	a.theme, err = themes.Find(all, cmp.Or(settings.Theme, themes.Terminal))
	if err != nil {
		return nil, err
	}
	if !a.hasColor() {
		builtIn, _ := themes.All(nil)
		a.theme, _ = themes.Find(builtIn, themes.Monochrome)
	}
	return a, a.use(a.theme, settings.Badge)
}

// OnlyASCII reports whether the operator has asked for ASCII, or the locale is not UTF-8.
func OnlyASCII(settings config.Settings, getenv func(string) string) bool {
	locale := strings.ToLower(cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG")))
	return settings.ASCII || !strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8")
}

func (a *appearance) hasColor() bool { return a.profile > colorprofile.ASCII }

// use switches to a theme and a context's badge colour. After an error, nothing has changed.
func (a *appearance) use(theme themes.Theme, badge string) error {
	badged := theme
	if badge != "" {
		colored, err := theme.With(themes.Badge, badge)
		if err != nil {
			return fmt.Errorf("the context's badge: %w", err)
		}
		if a.hasColor() {
			badged = colored
		}
	}
	a.theme, a.badge, a.Painter = theme, badge, widget.NewPainter(badged, a.ascii)
	return nil
}
