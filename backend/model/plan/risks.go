package plan

import (
	"cmp"
	"slices"

	"ovnsight/backend/model/text"
)

// RiskName is the stable name of a risk.
type RiskName string

// Risk is a harm that a plan may do. A preview shows the risks first.
type Risk struct {
	Name RiskName `json:"name"`
	Text string   `json:"text"`
	// Outage, when set, is the name of the object that loses its traffic. The operator types it to confirm.
	Outage text.Name `json:"outage,omitempty"`
	// Requested is whether the outage is what the command names, such as the listener that it deletes.
	Requested bool `json:"-"`
	// MustAccept is whether the plan is refused unless the operator accepts the risk by name. Maker.Risk sets it for
	// every outage that is not Requested. A person accepts an outage by typing Outage.
	MustAccept bool `json:"must_accept,omitempty"`
	// Advice and Command say what would remove the risk, where a trace shows that.
	Advice  string `json:"advice,omitempty"`
	Command string `json:"command,omitempty"`
}

// rank is lower for a worse risk.
func (r Risk) rank() int {
	return slices.Index([]bool{r.Outage != "", r.MustAccept, r.Name == RiskStopHarms, true}, true)
}

// SortRisks puts the worst first. It is needed again after a risk is added to a finished plan.
func (p *Plan) SortRisks() {
	slices.SortStableFunc(p.Risks, func(a, b Risk) int { return cmp.Compare(a.rank(), b.rank()) })
}

// The risks of load balancer edits.
const (
	RiskLastMember     RiskName = "last-healthy-member"
	RiskUnreachable    RiskName = "member-unreachable"
	RiskNoClient       RiskName = "no-client-admitted"
	RiskPortCloses     RiskName = "port-closes"
	RiskClientsCutOff  RiskName = "clients-cut-off"
	RiskDeletion       RiskName = "deletion"
	RiskManaged        RiskName = "managed-elsewhere"
	RiskUnguarded      RiskName = "unguarded-mapping"
	RiskSlowLink       RiskName = "slow-link"
	RiskMayReturn      RiskName = "disabled-may-return"
	RiskUnprobed       RiskName = "new-members-unproven"
	RiskUnprobeable    RiskName = "member-cannot-be-probed"
	RiskProbeGap       RiskName = "probe-port-gap"
	RiskDeadServed     RiskName = "dead-member-served"
	RiskUnknownAddress RiskName = "unknown-address"
	RiskBrieflyServed  RiskName = "briefly-served"
	RiskMonitorsRemade RiskName = "monitors-remade"
	RiskStillUsed      RiskName = "still-used"
	RiskStaysOut       RiskName = "member-stays-out"
)

// The risks of editing gateways.
const (
	RiskLastGateway        RiskName = "last-gateway"
	RiskLastWorkingGateway RiskName = "last-working-gateway"
	RiskStepOutage         RiskName = "outage-between-steps"
	RiskPinnedRouter       RiskName = "pinned-router"
	RiskGatewayAway        RiskName = "gateway-away"
	RiskGatewayUnhosted    RiskName = "gateway-unhosted"
	RiskAddressChanges     RiskName = "gateway-address-changes"
	RiskBFDRestarts        RiskName = "bfd-restarts"
	RiskBFDUnanswered      RiskName = "bfd-unanswered"
	RiskBFDHasty           RiskName = "bfd-hasty-timers"
	RiskECMPWithoutBFD     RiskName = "ecmp-without-bfd"
	RiskSNATSeveral        RiskName = "snat-several-gateways"
	RiskSNATOff            RiskName = "snat-off"
	RiskSNATUnknown        RiskName = "snat-unknown"
	RiskFloatingIPs        RiskName = "floating-ips"
	RiskBalancerGateways   RiskName = "lb-several-gateways"
)

// The risks of placing gateways.
const (
	RiskGatewayMoves    RiskName = "gateway-moves"
	RiskMoveUnproven    RiskName = "move-unproven"
	RiskUplinkDead      RiskName = "chassis-uplink-dead"
	RiskGatewayStuck    RiskName = "gateway-stuck"
	RiskNoStandby       RiskName = "gateway-no-standby"
	RiskSharedChassis   RiskName = "gateways-share-chassis"
	RiskUnsuitedChassis RiskName = "chassis-ineligible"
	RiskDrainedChassis  RiskName = "chassis-drained"
	RiskUnprovenChassis RiskName = "chassis-unproven"
	RiskStopHarms       RiskName = "stop-harms-services"
	RiskExternalMoves   RiskName = "external-ports-move"
)

// The risks of rows that are not OpenStack's.
const (
	RiskForeign      RiskName = "not-openstack"
	RiskForeignStays RiskName = "not-openstack-stays"
)
