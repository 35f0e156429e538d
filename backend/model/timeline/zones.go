package timeline

import (
	"strings"
	"time"
)

// zoneMinutes holds the offsets of the zones' short names that mean the same everywhere. CST and IST, for example, do not.
var zoneMinutes = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "CEST": 120, "EET": 120, "EEST": 180, "MSK": 180,
	"WAT": 60, "CAT": 120, "SAST": 120, "EAT": 180, "IDT": 180, "PKT": 300, "WIB": 420, "WITA": 480, "WIT": 540, "HKT": 480,
	"JST": 540, "KST": 540, "AWST": 480, "ACST": 570, "ACDT": 630, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780,
	"NST": -210, "NDT": -150, "AST": -240, "ADT": -180, "EST": -300, "EDT": -240, "MST": -420, "MDT": -360, "PDT": -420,
	"AKST": -540, "AKDT": -480, "HST": -600,
}

// zoneNamed returns the zone of a short name, or nil. The local zone's own names come first, as they were around a time.
func zoneNamed(name string, around time.Time) *time.Location {
	for _, days := range []int{0, -1, 1, -120, 120, -240, 240} {
		if local, offset := around.AddDate(0, 0, days).Zone(); strings.EqualFold(local, name) {
			return time.FixedZone(local, offset)
		}
	}
	if minutes, known := zoneMinutes[name]; known {
		return time.FixedZone(name, minutes*60)
	}
	return nil
}
