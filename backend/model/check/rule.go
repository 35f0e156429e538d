package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/agnivade/levenshtein"
)

// Rule describes one kind of finding. The manual's page of codes is generated from the rules.
type Rule struct {
	Code Code
	// Severity is the usual one. Varies, if set, says when a finding gets another.
	Severity Severity
	Varies   string
	// Title names the fault in a few words, Explanation says what it does and how it comes about, and Cure what to do.
	Title, Explanation, Cure string
	// Reference cites the upstream bug, where there is one.
	Reference string

	needs source
	// wait is how long the state must have lasted on a live source. It is zero if no edit passes through it.
	wait time.Duration
}

// Family is a group of related rules.
type Family struct {
	Name  string
	Rules []*Rule
}

// Families lists every rule, by family.
func Families() []Family {
	return []Family{
		{"Port mappings", mappingRules},
		{"Members", memberRules},
		{"Traffic", trafficRules},
		{"Paths to load balancers", balancerPathRules},
		{"Health checks", healthCheckRules},
		{"Load balancers: OVN against what was asked", balancerDriftRules},
		{"Octavia", octaviaRules},
		{"Load balancers on routers", attachmentRules},
		{"Gateways", gatewayRules},
		{"Gateway placement", placementRules},
		{"Gateway redundancy", redundancyRules},
		{"Routers: OVN against what was asked", slices.Concat(routerDriftRules, insideDriftRules)},
		{"Paths through routers", routerPathRules},
		{"BFD", sessionRules},
		{"Chassis", chassisRules},
		{"Hosts", hostRules},
		{"northd", northdRules},
		{"Database servers and certificates", databaseRules},
		{"Networks, ports and security groups: OVN against what was asked", comparedRules},
		{"Networks", networkRules},
		{"The data itself", dataRules},
	}
}

// Rules lists every rule.
func Rules() []*Rule {
	var rules []*Rule
	for _, family := range Families() {
		rules = append(rules, family.Rules...)
	}
	return rules
}

// ParseCode checks that a word is a rule's code.
func ParseCode(word string) (Code, error) {
	distance := func(rule *Rule) int { return levenshtein.ComputeDistance(word, string(rule.Code)) }
	nearest := slices.MinFunc(Rules(), func(a, b *Rule) int { return distance(a) - distance(b) })
	if nearest.Code != Code(word) {
		return "", fmt.Errorf("no rule has the code %q; the nearest is %s, and ovnsight check --list-rules lists them all", word, nearest.Code)
	}
	return nearest.Code, nil
}
