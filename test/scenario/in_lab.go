//go:build lab

package scenario

// InLab is whether Open returns the lab.
const InLab = true
