package cloud

import "fmt"

// Version is an OVN release, as northd reports it. The zero value means that it is not known.
type Version struct{ Year, Month, Patch int }

// ParseVersion reads northd_internal_version.
func ParseVersion(reported string) Version {
	var v Version
	if _, err := fmt.Sscanf(reported, "%d.%d.%d", &v.Year, &v.Month, &v.Patch); err != nil {
		return Version{}
	}
	return v
}

func (v Version) String() string {
	if v == (Version{}) {
		return "unknown"
	}
	return fmt.Sprintf("%02d.%02d.%d", v.Year, v.Month, v.Patch)
}

// Before reports whether the release is known to be older than year.month.
func (v Version) Before(year, month int) bool {
	return v != Version{} && (v.Year < year || (v.Year == year && v.Month < month))
}

// DropsUnmapped reports whether northd drops a monitored backend that has no usable mapping.
// Older releases serve it, and never probe it.
func (v Version) DropsUnmapped() bool {
	return !v.Before(22, 3) && v != Version{22, 3, 0} && v != Version{22, 3, 1} && v != Version{22, 6, 0}
}

// ProbesIPv6 reports whether northd can probe an IPv6 backend. Older releases treat it as having no mapping.
func (v Version) ProbesIPv6() bool { return !v.Before(23, 3) }

// ReportsHosting reports whether northd is known to write a gateway's active chassis into the northbound database.
func (v Version) ReportsHosting() bool { return v != Version{} && !v.Before(23, 9) }
