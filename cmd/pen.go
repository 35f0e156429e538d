package cmd

import (
	"ovnsight/tui"
	"ovnsight/views/report"
)

// pen draws a command's pictures, in ASCII wherever the console would.
func (a *app) pen() report.Pen {
	if settings, err := a.settings(); err != nil || tui.OnlyASCII(settings, a.getenv) {
		return report.ASCII
	}
	return report.Unicode
}
